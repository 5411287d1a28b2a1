package registry

import (
	"iter"
	"reflect"
	"slices"
	"strings"
)

// unknownKeys finds the keys for which the type root has no field. go-toml's strict mode would too,
// but it goes through the whole file again for each, and cannot leave a destination's own keys to its kind.
func unknownKeys(root reflect.Type, keys []writtenKey) (found Mistakes) {
	var last []string
	for _, key := range keys {
		if last != nil && len(key.parts) > len(last) && slices.Equal(key.parts[:len(last)], last) {
			continue // it is inside a table that has just been reported
		}
		if problem := unknownPart(root, key.parts); problem != "" {
			found, last = append(found, Mistake{Line: key.line, Key: strings.Join(key.parts, "."), Problem: problem}), key.parts
		}
	}
	return found
}

// unknownPart follows a key through the config's types, and describes the first part that they lack.
func unknownPart(at reflect.Type, parts []string) (problem string) {
	for at.Kind() == reflect.Pointer || at.Kind() == reflect.Slice {
		at = at.Elem()
	}
	switch {
	case len(parts) == 0:
		return ""
	case at.Kind() == reflect.Map:
		return unknownPart(at.Elem(), parts[1:])
	case at.Kind() != reflect.Struct:
		return ""
	}
	if field := typeOfKey(at, parts[0]); field != nil {
		return unknownPart(field, parts[1:])
	}
	if at == reflect.TypeFor[Destination]() {
		return ""
	}
	return "unknown key" + Suggest(parts[0], keyNames(at))
}

// tableKeys yields the name and type of each key of a struct, those of embedded structs included.
func tableKeys(table reflect.Type) iter.Seq2[string, reflect.Type] {
	return func(yield func(string, reflect.Type) bool) {
		for field := range table.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
			if name != "" && name != "-" && !yield(name, field.Type) {
				return
			}
			if name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct {
				for name, inner := range tableKeys(field.Type) {
					if !yield(name, inner) {
						return
					}
				}
			}
		}
	}
}

// typeOfKey is nil for a key that the struct lacks. Letter case does not count.
func typeOfKey(table reflect.Type, key string) reflect.Type {
	for name, field := range tableKeys(table) {
		if strings.EqualFold(name, key) {
			return field
		}
	}
	return nil
}

func keyNames(table reflect.Type) (names []string) {
	for name := range tableKeys(table) {
		names = append(names, name)
	}
	return names
}
