package registry

import (
	"bytes"
	"errors"
	"io/fs"
	"reflect"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"github.com/wakerelay/wakerelay/internal/system/files"
)

// maxFileSize keeps a stray file from slowing every hook.
const maxFileSize = 1 << 20

// Load reads the user's file; a missing one gives the defaults.
// With Mistakes it still returns all that could be read, which the hook carries on with.
func Load(file string) (*Config, error) {
	config := Defaults()
	err := loadFile(file, config)
	config.addDefaultDesktop()
	return config, err
}

// Parse is Load for text that is not in a file yet; name stands for the file in Mistakes.
func Parse(name string, data []byte) (*Config, error) {
	config := Defaults()
	err := parse(name, data, config)
	config.addDefaultDesktop()
	return config, err
}

// document is the root of a config file.
type document interface{ check(*Report) }

func loadFile(file string, into document) error {
	data, err := files.ReadText(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return Mistakes{{File: file, Problem: err.Error()}}
	}
	return parse(file, data, into)
}

func parse(file string, data []byte, into document) error {
	switch {
	case len(data) > maxFileSize:
		return Mistakes{{File: file, Problem: "the file is larger than 1 MiB"}}
	case !utf8.Valid(data):
		return Mistakes{{File: file, Problem: "the file is not UTF-8: save it as UTF-8"}}
	}

	found, complete := decode(data, into)
	if complete {
		into.check(&Report{found: &found})
	}
	if len(found) == 0 {
		return nil
	}
	lines := KeyLines(data)
	for i := range found {
		found[i].File = file
		if found[i].Line == 0 {
			found[i].Line = lines.Nearest(found[i].Key)
		} else if found[i].Key == "" {
			found[i].Key = lines.keyAt(found[i].Line)
		}
	}
	return found.orNil()
}

// decode is complete unless it stopped part of the way.
func decode(data []byte, into document) (found Mistakes, complete bool) {
	err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(into)
	if err == nil {
		return nil, true
	}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, each := range unknown.Errors {
			line, _ := each.Position()
			found = append(found, Mistake{
				Line: line, Key: strings.Join(each.Key(), "."),
				Problem: "unknown key" + suggestKey(reflect.TypeOf(into), each.Key()),
			})
		}
		return found, true
	}
	mistake := Mistake{Problem: strings.TrimPrefix(err.Error(), "toml: ")}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		mistake.Line, _ = malformed.Position()
		mistake.Key = strings.Join(malformed.Key(), ".")
	} else {
		mistake.Line = firstLineFailing(data, reflect.TypeOf(into).Elem(), err)
	}
	if strings.Contains(mistake.Problem, "U+00") {
		mistake.Problem = describeSyntax(mistake.Problem)
	}
	// "cannot decode TOML string into struct field registry.X.Y of type int" names our types.
	if written, rest, ok := strings.Cut(mistake.Problem, " into struct field "); ok {
		_, wanted, _ := strings.Cut(rest, " of type ")
		mistake.Problem = "expected " + describeType(wanted) + ", found a " + strings.TrimPrefix(written, "cannot decode ")
	}
	return Mistakes{mistake}, false
}

// describeSyntax names the usual causes. go-toml reports the first byte of a longer character as a character of its own.
func describeSyntax(problem string) string {
	switch {
	case strings.Contains(problem, "U+00E2"):
		return `a curly quote or dash, as word processors make them; use straight quotes (")`
	case strings.Contains(problem, "U+00C2"):
		return "a non-breaking space, as web pages have them; use an ordinary one"
	case strings.Contains(problem, "value"):
		return problem + `; text goes in quotes (")`
	}
	return problem
}

// firstLineFailing places an error that has no position, as go-toml's for an unquoted value,
// by finding the shortest start of the file that gives it.
func firstLineFailing(data []byte, root reflect.Type, want error) int {
	lines := bytes.SplitAfter(data, []byte("\n"))
	return sort.Search(len(lines), func(count int) bool {
		err := toml.Unmarshal(bytes.Join(lines[:count], nil), reflect.New(root).Interface())
		return err != nil && err.Error() == want.Error()
	})
}

func describeType(goType string) string {
	switch {
	case strings.HasPrefix(goType, "[]"):
		return "a list in [brackets]"
	case strings.Contains(goType, "bool"):
		return "true or false"
	case strings.Contains(goType, "int"), strings.Contains(goType, "float"):
		return "a number"
	case strings.Contains(goType, "string"), strings.HasSuffix(goType, "Secret"):
		return "text in quotes"
	}
	return "a table"
}

// suggestKey follows key through the config's types to the first part that they lack.
func suggestKey(at reflect.Type, key []string) string {
	for at.Kind() == reflect.Pointer || at.Kind() == reflect.Slice {
		at = at.Elem()
	}
	switch {
	case len(key) == 0:
		return ""
	case at.Kind() == reflect.Map:
		return suggestKey(at.Elem(), key[1:])
	case at.Kind() != reflect.Struct:
		return ""
	}
	var known []string
	for _, field := range reflect.VisibleFields(at) {
		name, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if name == "" {
			continue
		}
		if strings.EqualFold(name, key[0]) {
			return suggestKey(field.Type, key[1:])
		}
		known = append(known, name)
	}
	return Suggest(key[0], known)
}
