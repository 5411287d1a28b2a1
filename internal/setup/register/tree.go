package register

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// layout is how a file is indented; what is added to it follows suit. Both fields are empty for a file on one line.
type layout struct{ newline, indent string }

func layoutOf(root *hujson.Object, text []byte) layout {
	l := layout{"\n", "  "}
	if bytes.Contains(text, []byte("\r\n")) {
		l.newline = "\r\n"
	}
	if len(root.Members) > 0 {
		before := root.Members[0].Name.BeforeExtra
		end := bytes.LastIndexByte(before, '\n')
		if end < 0 {
			return layout{}
		}
		l.indent = string(before[end+1:])
	}
	return l
}

func (l layout) line(depth int) hujson.Extra {
	return hujson.Extra(l.newline + strings.Repeat(l.indent, depth))
}

// addMember appends to an object whose members are at depth.
func (l layout) addMember(object *hujson.Object, depth int, name string, value hujson.ValueTrimmed) *hujson.Value {
	if len(object.Members) == 0 {
		object.AfterExtra = l.line(depth - 1)
	}
	added := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: l.line(depth), Value: hujson.String(name)},
		Value: hujson.Value{Value: value},
	}
	if l.newline != "" {
		added.Value.BeforeExtra = hujson.Extra(" ")
	}
	object.Members = append(object.Members, added)
	return &object.Members[len(object.Members)-1].Value
}

// addGroup appends to the list of an event.
func (l layout) addGroup(list *hujson.Array, g group) {
	const depth = 3
	if len(list.Elements) == 0 {
		list.AfterExtra = l.line(depth - 1)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(strings.Repeat(l.indent, depth), l.indent)
	_ = encoder.Encode(g) // strings and numbers always encode
	value, _ := hujson.Parse(bytes.ReplaceAll(bytes.TrimSpace(text.Bytes()), []byte("\n"), []byte(l.newline)))
	value.BeforeExtra = l.line(depth)
	list.Elements = append(list.Elements, value)
}

// member finds the last member of that name, which is the one that the client reads.
func member(object *hujson.Object, name string) *hujson.Value {
	for i, each := range slices.Backward(object.Members) {
		if nameOf(each) == name {
			return &object.Members[i].Value
		}
	}
	return nil
}

func nameOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

func dropMember(object *hujson.Object, value *hujson.Value) {
	for i := range object.Members {
		if &object.Members[i].Value == value {
			object.Members = slices.Delete(object.Members, i, i+1)
			break
		}
	}
	if last := len(object.Members) - 1; last >= 0 {
		object.Members[last].Value.AfterExtra = nil // hujson would write a trailing comma
	} else {
		object.AfterExtra = nil
	}
}

// dropElements is true if it dropped the last that were left.
func dropElements(list *hujson.Array, drop func(hujson.Value) bool) (emptied bool) {
	before := len(list.Elements)
	list.Elements = slices.DeleteFunc(list.Elements, drop)
	if last := len(list.Elements) - 1; last >= 0 {
		list.Elements[last].AfterExtra = nil
		return false
	}
	return before > 0
}

// decode is the zero value, or part of one, where the file has another shape: that is for the client to refuse.
func decode[T any](value hujson.Value) T {
	var decoded T
	_ = json.Unmarshal(value.Pack(), &decoded)
	return decoded
}
