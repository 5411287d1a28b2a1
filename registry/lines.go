package registry

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// writtenKey is a key or a table's header in a file.
type writtenKey struct {
	// parts are as they were written, from the root of the file.
	parts []string
	// dotted is in lower case, and numbers the entries of arrays, as in "agents.0.agent_id".
	dotted string
	line   int
	// garbledPath is true for a value such as "C:\tools", in which TOML has read a backslash as an escape.
	garbledPath bool
}

// keyScanner lists the keys of a file in one pass. It counts lines itself, because the parser counts from the top for each key.
type keyScanner struct {
	parser       unstable.Parser
	offset, line int
	// entries counts the headers of each [[array]] so far.
	entries map[string]int
	keys    []writtenKey
}

// writtenKeys lists the keys of a TOML file in order, as far as it parses.
func writtenKeys(data []byte) []writtenKey {
	s := keyScanner{line: 1, entries: map[string]int{}}
	s.parser.Reset(data)
	var table writtenKey
	for s.parser.NextExpression() {
		if node := s.parser.Expression(); node.Kind == unstable.KeyValue {
			s.addInline(s.add(table, node), node.Value())
		} else {
			table = s.add(writtenKey{}, node)
		}
	}
	return s.keys
}

func (s *keyScanner) add(table writtenKey, node *unstable.Node) writtenKey {
	key := writtenKey{parts: slices.Clip(table.parts), dotted: table.dotted}
	for parts := node.Key(); parts.Next(); {
		name, offset := string(parts.Node().Data), int(parts.Node().Raw.Offset)
		s.line, s.offset = s.line+bytes.Count(s.parser.Data()[s.offset:offset], []byte("\n")), offset
		key.parts, key.line = append(key.parts, name), s.line
		key.dotted = strings.TrimPrefix(key.dotted+"."+strings.ToLower(name), ".")
		if node.Kind == unstable.ArrayTable && parts.IsLast() {
			s.entries[key.dotted]++
		}
		if count := s.entries[key.dotted]; count > 0 {
			key.dotted += "." + strconv.Itoa(count-1)
		}
	}
	s.keys = append(s.keys, key)
	return key
}

// addInline adds the keys inside { braces }.
func (s *keyScanner) addInline(key writtenKey, value *unstable.Node) {
	s.noteGarbledPath(value)
	for i, children := 0, value.Children(); children.Next(); i++ {
		switch child := children.Node(); child.Kind {
		case unstable.String:
			s.noteGarbledPath(child)
		case unstable.KeyValue:
			s.addInline(s.add(key, child), child.Value())
		case unstable.InlineTable, unstable.Array:
			s.addInline(writtenKey{parts: key.parts, dotted: key.dotted + "." + strconv.Itoa(i)}, child)
		}
	}
}

func (s *keyScanner) noteGarbledPath(value *unstable.Node) {
	if value.Kind == unstable.String && isGarbledPath(string(value.Data)) {
		s.keys[len(s.keys)-1].garbledPath = true
	}
}

// Lines maps each dotted key of a file, in lower case, to the line that sets it.
type Lines map[string]int

// KeyLines finds the keys of a TOML file, as far as it parses.
func KeyLines(data []byte) Lines {
	lines := Lines{}
	for _, key := range writtenKeys(mendUTF8(data)) {
		lines[key.dotted] = key.line
	}
	return lines
}

// addImplied gives each table that has no header of its own the line of its first key.
func (l Lines) addImplied(keys []writtenKey) {
	for _, key := range keys {
		for i, r := range key.dotted {
			if r == '.' && l[key.dotted[:i]] == 0 {
				l[key.dotted[:i]] = key.line
			}
		}
	}
}

// Nearest is the line of key, else of the closest table around it, else 0.
func (l Lines) Nearest(key string) int {
	key = strings.ToLower(key)
	for {
		if line, ok := l[key]; ok {
			return line
		}
		dot := strings.LastIndexByte(key, '.')
		if dot < 0 {
			return 0
		}
		key = key[:dot]
	}
}

// keyAt is the outermost key on a line.
func (l Lines) keyAt(line int) string {
	found := ""
	for key, at := range l {
		if at == line && (found == "" || key < found) {
			found = key
		}
	}
	return found
}
