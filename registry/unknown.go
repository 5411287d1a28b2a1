package registry

import (
	"reflect"
	"slices"
	"strings"
)

// checkAsWritten finds what decoding passes over: keys for which the type root has no field, and, as warnings, garbled paths.
// go-toml's strict mode goes through the whole file again for each unknown key, and cannot leave a destination's keys to its kind.
func checkAsWritten(root reflect.Type, data []byte) (unknown, warnings Mistakes) {
	var last []string
	known := schema{}
	at := func(key writtenKey, problem string) Mistake {
		return Mistake{Line: key.line, Key: strings.Join(key.parts, "."), Problem: problem}
	}
	scanner := keyScanner{
		onKey: func(key writtenKey) {
			if last != nil && len(key.parts) > len(last) && slices.Equal(key.parts[:len(last)], last) {
				return // it is inside a table that has just been reported
			}
			if problem := known.unknownPart(root, key.parts); problem != "" {
				unknown, last = append(unknown, at(key, problem)), slices.Clone(key.parts)
			}
		},
		onText: func(key writtenKey, text []byte) {
			if isGarbledPath(text) {
				warnings = append(warnings, at(key, backslashAdvice))
			}
		},
	}
	scanner.scan(data)
	return unknown, warnings
}

// unknownPart follows a key through the config's types, and describes the first part that they lack.
func (s schema) unknownPart(at reflect.Type, parts []string) (problem string) {
	for at.Kind() == reflect.Pointer || at.Kind() == reflect.Slice {
		at = at.Elem()
	}
	switch {
	case len(parts) == 0, at == reflect.TypeFor[Destination]():
		return ""
	case at.Kind() == reflect.Map:
		return s.unknownPart(at.Elem(), parts[1:])
	case at.Kind() != reflect.Struct:
		return ""
	}
	if field := s.typeOfKey(at, parts[0]); field != nil {
		return s.unknownPart(field, parts[1:])
	}
	return "unknown key" + Suggest(parts[0], s.keyNames(at))
}

// schema remembers the keys of each struct that it was asked about, because reflection is slow and the hook waits for it.
type schema map[reflect.Type][]schemaKey

type schemaKey struct {
	name  string
	value reflect.Type
}

// keysOf lists the keys of a struct, those of embedded structs included.
func (s schema) keysOf(table reflect.Type) []schemaKey {
	keys, known := s[table]
	if known {
		return keys
	}
	keys = make([]schemaKey, 0, table.NumField())
	for field := range table.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); {
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			keys = append(keys, s.keysOf(field.Type)...)
		case name != "" && name != "-":
			keys = append(keys, schemaKey{name, field.Type})
		}
	}
	s[table] = keys
	return keys
}

// typeOfKey is nil for a key that the struct lacks. Letter case does not count.
func (s schema) typeOfKey(table reflect.Type, name string) reflect.Type {
	for _, key := range s.keysOf(table) {
		if len(key.name) == len(name) && strings.EqualFold(key.name, name) {
			return key.value
		}
	}
	return nil
}

func (s schema) keyNames(table reflect.Type) (names []string) {
	for _, key := range s.keysOf(table) {
		names = append(names, key.name)
	}
	return names
}
