package registry

import (
	"bytes"
	"maps"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// writtenKey is a key or a table's header in a file.
type writtenKey struct {
	// parts are as they were written, from the root of the file.
	parts []string
	// dotted is in lower case, and numbers the entries of arrays, as in "agents.0.agent_id". It is cut, since each key below it has a copy.
	dotted string
	line   int
}

// keyScanner visits the keys of a file in one pass. It counts lines itself, because the parser counts from the top for each key.
type keyScanner struct {
	parser       unstable.Parser
	offset, line int
	// entries counts the headers of each [[array]] so far. Without it, keys get no dotted form, which spares the hook.
	entries map[string]int
	// onKey must copy the key's parts to keep them. onText is given each string value, and may be nil.
	onKey  func(writtenKey)
	onText func(key writtenKey, text []byte)
}

// scan goes as far as the file parses.
func (s *keyScanner) scan(data []byte) {
	s.line = 1
	s.parser.Reset(data)
	table := writtenKey{parts: make([]string, 0, 8)}
	for s.parser.NextExpression() {
		if node := s.parser.Expression(); node.Kind == unstable.KeyValue {
			s.visitValue(s.visitKey(table, node), node.Value())
		} else {
			table = s.visitKey(writtenKey{parts: table.parts[:0]}, node)
		}
	}
}

func (s *keyScanner) visitKey(key writtenKey, node *unstable.Node) writtenKey {
	for parts := node.Key(); parts.Next(); {
		name, offset := string(parts.Node().Data), int(parts.Node().Raw.Offset)
		s.line, s.offset = s.line+bytes.Count(s.parser.Data()[s.offset:offset], []byte("\n")), offset
		key.parts, key.line = append(key.parts, name), s.line
		if s.entries == nil {
			continue
		}
		key.dotted = plain.Clip(strings.TrimPrefix(key.dotted+"."+strings.ToLower(name), "."), longestKey)
		if node.Kind == unstable.ArrayTable && parts.IsLast() {
			s.entries[key.dotted]++
		}
		if count := s.entries[key.dotted]; count > 0 {
			key.dotted += "." + strconv.Itoa(count-1)
		}
	}
	s.onKey(key)
	return key
}

// visitValue also finds the keys inside { braces }.
func (s *keyScanner) visitValue(key writtenKey, value *unstable.Node) {
	if value.Kind == unstable.String && s.onText != nil {
		s.onText(key, value.Data)
	}
	for i, children := 0, value.Children(); children.Next(); i++ {
		child, entry := children.Node(), key
		if child.Kind == unstable.KeyValue {
			s.visitValue(s.visitKey(key, child), child.Value())
			continue
		}
		if s.entries != nil {
			entry.dotted += "." + strconv.Itoa(i)
		}
		s.visitValue(entry, child)
	}
}

// hasMoreKeys counts a key once, however many entries of an array have it.
func hasMoreKeys(data []byte, limit int) bool {
	if len(data) <= limit {
		return false
	}
	const partsCompared = 8
	seen := map[[partsCompared]string]bool{}
	scanner := keyScanner{onKey: func(key writtenKey) {
		var name [partsCompared]string
		for i, part := range key.parts[max(len(key.parts)-partsCompared, 0):] {
			name[i] = part[:min(len(part), longestKey)]
		}
		if len(seen) <= limit {
			seen[name] = true
		}
	}}
	scanner.scan(data)
	return len(seen) > limit
}

// Lines maps each dotted key of a file, in lower case, to the line that sets it.
type Lines map[string]int

// KeyLines finds the keys of a TOML file, as far as it parses.
func KeyLines(data []byte) Lines {
	lines := Lines{}
	scanner := keyScanner{entries: map[string]int{}, onKey: func(key writtenKey) { lines[key.dotted] = key.line }}
	scanner.scan(mendUTF8(data))
	return lines
}

// withImplied also gives each table that has no header of its own the line of its first key.
func (l Lines) withImplied() Lines {
	all := maps.Clone(l)
	for key, line := range l {
		for i, r := range key {
			if table := key[:i]; r == '.' && l[table] == 0 && (all[table] == 0 || line < all[table]) {
				all[table] = line
			}
		}
	}
	return all
}

// Nearest is the line of key, else of the closest table around it, else 0.
func (l Lines) Nearest(key string) int {
	key = plain.Clip(strings.ToLower(key), longestKey)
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
