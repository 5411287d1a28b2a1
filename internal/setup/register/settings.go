package register

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

const byteOrderMark = "\ufeff"

// Settings is a settings.json, which is edited without disturbing a byte of what is not wakerelay's.
type Settings struct {
	mark   []byte
	tree   hujson.Value
	root   *hujson.Object
	layout layout
}

// parse takes an empty file for an empty object, as the client does.
func parse(data []byte) (*Settings, error) {
	text := bytes.TrimPrefix(data, []byte(byteOrderMark))
	s := &Settings{mark: data[:len(data)-len(text)]}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	if !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8: save it as UTF-8")
	}
	// hujson would let comments and trailing commas pass.
	if invalid, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		line := 1 + bytes.Count(text[:max(invalid.Offset-1, 0)], []byte("\n"))
		return nil, fmt.Errorf("line %d is not valid JSON: %w", line, invalid)
	}
	var err error
	if s.tree, err = hujson.Parse(bytes.Clone(text)); err != nil {
		return nil, err
	}
	if s.root, _ = s.tree.Value.(*hujson.Object); s.root == nil {
		return nil, errors.New("it is not a JSON object")
	}
	if hooks := member(s.root, "hooks"); hooks != nil && hooks.Value.Kind() != '{' {
		return nil, errors.New(`"hooks" is not an object`)
	}
	s.layout = layoutOf(s.root, text)
	return s, nil
}

func (s *Settings) bytes() []byte { return slices.Concat(s.mark, s.tree.Pack()) }

// hooks is an empty object outside the file, if that has none.
func (s *Settings) hooks() *hujson.Object {
	if hooks := member(s.root, "hooks"); hooks != nil {
		return hooks.Value.(*hujson.Object)
	}
	return &hujson.Object{}
}

func (s *Settings) eventNames() []string {
	var names []string
	for _, each := range s.hooks().Members {
		if name := nameOf(each); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (s *Settings) groups(event string) []group {
	if list := member(s.hooks(), event); list != nil {
		return decode[[]group](*list)
	}
	return nil
}

// own is an event's entries for wakerelay-hook, each in a group of its own.
func (s *Settings) own(event string) []group {
	var own []group
	for _, g := range s.groups(event) {
		for _, h := range g.Hooks {
			if h.ownArgv() != nil {
				own = append(own, group{g.Matcher, []handler{h}})
			}
		}
	}
	return own
}

// Programs lists the paths by which the file names wakerelay-hook; none means that it is not registered.
func (s *Settings) Programs() []string {
	var programs []string
	for _, event := range s.eventNames() {
		for _, g := range s.own(event) {
			programs = append(programs, g.Hooks[0].ownArgv()[0])
		}
	}
	slices.Sort(programs)
	return slices.Compact(programs)
}

// Changes names the events that an edit touched.
type Changes struct{ Added, Updated, Removed []string }

// None is true when the file was already right.
func (c Changes) None() bool { return len(c.Added)+len(c.Updated)+len(c.Removed) == 0 }

// Register makes the file's entries for wakerelay-hook those of target. Flags that were added to one stay.
func (s *Settings) Register(target Target) (Changes, error) {
	var changes Changes
	var wanted []string
	for _, e := range events(target.Client, target.GuardTools) {
		wanted = append(wanted, e.name)
		own := s.own(e.name)
		var flags []string
		if len(own) > 0 {
			flags = own[0].Hooks[0].ownArgv()[1:]
		}
		entry := target.group(e, flags)
		if reflect.DeepEqual(own, []group{entry}) {
			continue
		}
		list, ok := s.ensureEvent(e.name).Value.(*hujson.Array)
		if !ok {
			return changes, fmt.Errorf(`"hooks.%s" is not a list`, e.name)
		}
		dropOwn(list)
		s.layout.addGroup(list, entry)
		if len(own) == 0 {
			changes.Added = append(changes.Added, e.name)
		} else {
			changes.Updated = append(changes.Updated, e.name)
		}
	}
	changes.Removed = s.removeExcept(wanted)
	return changes, nil
}

// Remove takes out every entry for wakerelay-hook, and whatever that leaves empty.
func (s *Settings) Remove() Changes { return Changes{Removed: s.removeExcept(nil)} }

func (s *Settings) ensureEvent(name string) *hujson.Value {
	if member(s.root, "hooks") == nil {
		s.layout.addMember(s.root, 1, "hooks", &hujson.Object{})
	}
	if list := member(s.hooks(), name); list != nil {
		return list
	}
	return s.layout.addMember(s.hooks(), 2, name, &hujson.Array{})
}

func (s *Settings) removeExcept(kept []string) (removed []string) {
	hooks := s.hooks()
	for _, event := range s.eventNames() {
		if slices.Contains(kept, event) || len(s.own(event)) == 0 {
			continue
		}
		removed = append(removed, event)
		if list := member(hooks, event); dropOwn(list.Value.(*hujson.Array)) {
			dropMember(hooks, list)
		}
	}
	if len(removed) > 0 && len(hooks.Members) == 0 {
		dropMember(s.root, member(s.root, "hooks"))
	}
	return removed
}

func dropOwn(groups *hujson.Array) (emptied bool) {
	return dropElements(groups, func(g hujson.Value) bool {
		handlers := g.Find("/hooks")
		if handlers == nil || handlers.Value.Kind() != '[' {
			return false
		}
		return dropElements(handlers.Value.(*hujson.Array), func(h hujson.Value) bool { return decode[handler](h).ownArgv() != nil })
	})
}
