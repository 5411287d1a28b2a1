package registry

import (
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Lines maps each dotted key of a file, in lower case, to the line that sets it.
type Lines map[string]int

// KeyLines finds the keys of a TOML file, as far as it parses.
func KeyLines(data []byte) Lines {
	lines := Lines{}
	entries := map[string]int{}
	var parser unstable.Parser
	parser.Reset(data)
	table := ""
	for parser.NextExpression() {
		node := parser.Expression()
		if node.Kind != unstable.KeyValue {
			table = ""
		}
		key, line := table, 0
		for parts := node.Key(); parts.Next(); {
			key += "." + strings.ToLower(string(parts.Node().Data))
			line = parser.Shape(parts.Node().Raw).Start.Line
			if node.Kind == unstable.ArrayTable && parts.IsLast() {
				entries[key]++
			}
			if count := entries[key]; count > 0 {
				key += "." + strconv.Itoa(count-1)
			}
		}
		if node.Kind != unstable.KeyValue {
			table = key
		}
		lines[key[1:]] = line
		if node.Kind == unstable.KeyValue {
			lines.addInline(&parser, key[1:], node.Value())
		}
	}
	return lines
}

// addInline adds the keys inside { braces }.
func (l Lines) addInline(parser *unstable.Parser, key string, value *unstable.Node) {
	for i, children := 0, value.Children(); children.Next(); i++ {
		child := children.Node()
		if child.Kind != unstable.KeyValue {
			l.addInline(parser, key+"."+strconv.Itoa(i), child)
			continue
		}
		inner := key
		for parts := child.Key(); parts.Next(); {
			inner += "." + strings.ToLower(string(parts.Node().Data))
			l[inner] = parser.Shape(parts.Node().Raw).Start.Line
		}
		l.addInline(parser, inner, child.Value())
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
