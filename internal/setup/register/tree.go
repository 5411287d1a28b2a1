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
		row := before[end+1:]
		l.indent = string(row[:len(row)-len(bytes.TrimLeft(row, whiteSpace))])
	}
	return l
}

func (l layout) line(depth int) hujson.Extra {
	return hujson.Extra(l.newline + strings.Repeat(l.indent, depth))
}

// makeRoom returns what goes before a new last child at depth. The comments at the container's end stay with the line that they were on.
func (l layout) makeRoom(end *hujson.Extra, wasEmpty bool, depth int) hujson.Extra {
	comments, space := splitComments(*end)
	if *end = space; wasEmpty {
		*end = l.line(depth - 1)
	}
	return joinComments(comments, l.line(depth))
}

// addMember appends to an object whose members are at depth.
func (l layout) addMember(object *hujson.Object, depth int, name string, value hujson.ValueTrimmed) *hujson.Value {
	added := hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: l.makeRoom(&object.AfterExtra, len(object.Members) == 0, depth), Value: hujson.String(name)},
		Value: hujson.Value{Value: value},
	}
	if l.newline != "" {
		added.Value.BeforeExtra = hujson.Extra(" ")
	}
	object.Members = append(object.Members, added)
	return &object.Members[len(object.Members)-1].Value
}

// putGroup makes g the only entry for wakerelay-hook in the list of an event. It moves no other entry if it can help it,
// because a program may tie the user's trust in a hook to its position.
func (l layout) putGroup(list *hujson.Array, g group) {
	const depth = 3
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(strings.Repeat(l.indent, depth), l.indent)
	_ = encoder.Encode(g) // strings and numbers always encode
	value, _ := hujson.Parse(bytes.ReplaceAll(bytes.TrimSpace(text.Bytes()), []byte("\n"), []byte(l.newline)))
	at := slices.IndexFunc(list.Elements, func(old hujson.Value) bool {
		handlers := groupOf(old).Hooks
		return len(handlers) == 1 && handlers[0].ownArgv() != nil
	})
	if at < 0 {
		dropOwn(list)
		value.BeforeExtra = l.makeRoom(&list.AfterExtra, len(list.Elements) == 0, depth)
		list.Elements = append(list.Elements, value)
		return
	}
	place := &hujson.Object{} // holds the position while any further entries for the hook are dropped
	keepInnerComments(hujson.Value{Value: list.Elements[at].Value}, &list.Elements[at].BeforeExtra)
	list.Elements[at].Value = place
	dropOwn(list)
	*place = *value.Value.(*hujson.Object)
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

// listIn is an object's member of that name. Where the file has another shape, it is an empty list outside the file.
func listIn(parent hujson.ValueTrimmed, name string) *hujson.Array {
	if object, isObject := parent.(*hujson.Object); isObject {
		if value := member(object, name); value != nil && value.Value.Kind() == '[' {
			return value.Value.(*hujson.Array)
		}
	}
	return &hujson.Array{}
}

// groupOf finds the handlers where the client does, and where an edit does. encoding/json would ignore letter case, and merge repeated members.
func groupOf(value hujson.Value) group {
	g := group{Matcher: decode[group](value).Matcher}
	for _, element := range listIn(value.Value, "hooks").Elements {
		g.Hooks = append(g.Hooks, decode[handler](element))
	}
	return g
}

func nameOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

func dropMember(object *hujson.Object, value *hujson.Value) {
	for i := range object.Members {
		if &object.Members[i].Value != value {
			continue
		}
		next := &object.AfterExtra
		if i+1 < len(object.Members) {
			next = &object.Members[i+1].Name.BeforeExtra
		}
		keepInnerComments(*value, next)
		keepComments(value.BeforeExtra, next)
		keepInnerComments(object.Members[i].Name, next)
		keepComments(object.Members[i].Name.BeforeExtra, next)
		object.Members = slices.Delete(object.Members, i, i+1)
		break
	}
	if last := len(object.Members) - 1; last >= 0 {
		dropComma(&object.Members[last].Value, &object.AfterExtra)
	} else if comments, _ := splitComments(object.AfterExtra); len(comments) == 0 {
		object.AfterExtra = nil
	}
}

// dropElements is true if it dropped the last that were left.
func dropElements(list *hujson.Array, drop func(hujson.Value) bool) (emptied bool) {
	before := len(list.Elements)
	for i, element := range slices.Backward(list.Elements) {
		if !drop(element) {
			continue
		}
		next := &list.AfterExtra
		if i+1 < len(list.Elements) {
			next = &list.Elements[i+1].BeforeExtra
		}
		keepInnerComments(element, next)
		keepComments(element.BeforeExtra, next)
		list.Elements = slices.Delete(list.Elements, i, i+1)
	}
	if last := len(list.Elements) - 1; last >= 0 {
		dropComma(&list.Elements[last], &list.AfterExtra)
		return false
	}
	return before > 0
}

// dropComma keeps hujson from writing a comma after a value that has become the last of its container.
func dropComma(last *hujson.Value, end *hujson.Extra) {
	keepComments(last.AfterExtra, end)
	last.AfterExtra = nil
}

// decode is the zero value, or part of one, where the file has another shape: that is for the client to refuse.
func decode[T any](value hujson.Value) T {
	var decoded T
	_ = json.Unmarshal(withoutComments(value.Pack()), &decoded)
	return decoded
}
