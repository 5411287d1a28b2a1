package registry

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"github.com/wakerelay/wakerelay/internal/system/files"
)

// mendUTF8 replaces the bytes that are not UTF-8, so that the rest of the file can be read.
func mendUTF8(data []byte) []byte {
	if utf8.Valid(data) {
		return data
	}
	return bytes.ToValidUTF8(data, []byte("\ufffd"))
}

// encodingMistakes names the first line that is not UTF-8, if there is one.
func encodingMistakes(data []byte) Mistakes {
	if line := files.FirstLineNotUTF8(data); line > 0 {
		return Mistakes{{Line: line, Problem: notUTF8}}
	}
	return nil
}

const notUTF8 = "the file is not UTF-8, first on this line: save it as UTF-8"

// decodingMistake says in a user's words why go-toml could not decode data into a value of type root.
func decodingMistake(data []byte, root reflect.Type, err error) Mistake {
	mistake := Mistake{Problem: strings.TrimPrefix(err.Error(), "toml: ")}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		mistake.Line, _ = malformed.Position()
		mistake.Key = strings.Join(malformed.Key(), ".")
	} else {
		mistake.Line = firstLineFailing(data, root, err)
	}
	// "cannot decode TOML string into struct field registry.X.Y of type int" names our types.
	if written, wanted, ok := strings.Cut(mistake.Problem, " into "); ok && strings.HasPrefix(written, "cannot decode ") {
		wanted = wanted[strings.LastIndex(wanted, " ")+1:]
		mistake.Problem = "expected " + describeType(wanted) + ", found a " + strings.TrimPrefix(written, "cannot decode ")
	} else if lines := bytes.Split(data, []byte("\n")); mistake.Line > 0 && mistake.Line <= len(lines) {
		mistake.Problem = describeSyntax(mistake.Problem, string(lines[mistake.Line-1]))
	}
	return mistake
}

// describeSyntax names the usual causes of a problem on a line. It repeats no value, since that may be a secret.
// go-toml reports the first byte of a longer character as a character of its own.
func describeSyntax(problem, line string) string {
	switch {
	case strings.Contains(problem, "U+00E2"):
		return `a curly quote or dash, as word processors make them; use straight quotes (")`
	case strings.Contains(problem, "U+00C2"):
		return "a non-breaking space, as web pages have them; use an ordinary one"
	case strings.Contains(strings.TrimSuffix(line, "\r"), "\r"):
		return "a line ends in CR alone; save the file with LF or CRLF line endings"
	case strings.HasPrefix(strings.TrimSpace(line), "```"):
		return "a Markdown code fence was copied with the text; remove the lines that start with ```"
	case strings.Contains(line, `\`) && !parses(line) && parses(strings.ReplaceAll(line, `\`, "/")):
		return backslashAdvice
	case !parses(line) && parses(strings.ToLower(line)):
		return "true and false are written in lower case"
	case !parses(line) && parses(otherSwitchWords(line)):
		return `a switch is written true or false, and text goes in quotes (")`
	case strings.Contains(problem, "escape"):
		return backslashAdvice
	case strings.Contains(problem, "U+00") && strings.Contains(problem, "value"):
		return problem + `; text goes in quotes (")`
	}
	return problem
}

const backslashAdvice = `a backslash between "double quotes" starts an escape; write a path or a pattern between 'single quotes', or double each backslash`

// isGarbledPath is true for text that starts as a Windows path does, and has a control character where a backslash and a letter were.
func isGarbledPath(text []byte) bool {
	at := slices.IndexFunc(text, func(b byte) bool { return b < ' ' })
	if at < 0 {
		return false
	}
	start, _, _ := strings.Cut(strings.TrimPrefix(string(text[:at]), "file:"), `\`)
	return len(start) == 2 && start[1] == ':' || start == "." || start == ".." || start == "~"
}

func otherSwitchWords(line string) string {
	return strings.NewReplacer("yes", "true", "no", "false", "on", "true", "off", "false").Replace(strings.ToLower(line))
}

// parses is true for a line that is valid TOML by itself.
func parses(line string) bool { return toml.Unmarshal([]byte(line+"\n"), &struct{}{}) == nil }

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
