package register

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/wakerelay/wakerelay/internal/program"
)

const byteOrderMark = "\ufeff"

// Settings is a JSON file with a list of hooks for each event, which is edited without disturbing a byte of what is not wakerelay's.
type Settings struct {
	mark   []byte
	tree   hujson.Value
	root   *hujson.Object
	layout layout
	// filled is what Remove must leave behind.
	filled filled
}

// filled holds the lists and objects that were in a file, empty, before the hook was put into them.
// The key is their path, and the value is the white space between their brackets.
type filled map[string]string

// The paths of the containers that can be filled.
const (
	rootPath  = ""
	hooksPath = "/hooks"
)

func eventPath(event string) string { return hooksPath + "/" + event }

// parse takes an empty file for an empty object, as the client does.
func parse(data []byte, format program.Format) (*Settings, error) {
	text := bytes.TrimPrefix(data, []byte(byteOrderMark))
	s := &Settings{mark: data[:len(data)-len(text)], filled: filled{}}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	if !utf8.Valid(text) {
		return nil, errors.New("it is not UTF-8: save it as UTF-8")
	}
	var err error
	s.tree, err = hujson.Parse(bytes.Clone(text))
	// hujson lets comments and trailing commas pass, so the text is checked as strictly as the client checks it.
	strict := text
	if format == program.CommentedSettings {
		strict = withoutComments(text)
	}
	if invalid, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(strict, new(json.RawMessage))); ok {
		line := 1 + bytes.Count(strict[:max(invalid.Offset-1, 0)], []byte("\n"))
		return nil, fmt.Errorf("line %d is not valid JSON: %w", line, invalid)
	}
	if err != nil {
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

func (s *Settings) emptied() filled { return s.filled }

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

func (s *Settings) groups(event string) (groups []group) {
	for _, element := range listIn(s.hooks(), event).Elements {
		groups = append(groups, groupOf(element))
	}
	return groups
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

// Review asks the program's adapter what else in the file bears on wakerelay.
func (s *Settings) Review(setup program.Setup) program.Review {
	var others []program.OtherHook
	for _, event := range s.eventNames() {
		for _, g := range s.groups(event) {
			for _, h := range g.Hooks {
				if h.ownArgv() == nil {
					others = append(others, program.OtherHook{Event: event, Command: h.Command + " " + strings.Join(h.Args, " ")})
				}
			}
		}
	}
	return setup.Review(withoutComments(s.tree.Pack()), others)
}

// Changes names the events that an edit touched.
type Changes struct {
	Added, Updated, Removed []string
	// Narrowed are those of Updated that were right, except that they matched everything.
	Narrowed []string
}

// OnlyNarrowed is true when the file worked as it was, and only ran the hook more often than it had to.
func (c Changes) OnlyNarrowed() bool {
	return !c.None() && len(c.Added)+len(c.Updated)+len(c.Removed) == len(c.Narrowed)
}

// None is true when the file was already right.
func (c Changes) None() bool { return len(c.Added)+len(c.Updated)+len(c.Removed) == 0 }

// Register makes the file's entries for wakerelay-hook those of target. Flags that were added to one stay.
func (s *Settings) Register(target Target) (Changes, error) {
	var changes Changes
	var wanted []string
	for _, e := range target.Entries {
		wanted = append(wanted, e.Event)
		own := s.own(e.Event)
		var flags []string
		if len(own) > 0 {
			flags = own[0].Hooks[0].ownArgv()[1:]
		}
		entry := target.group(e, target.flags(flags))
		if reflect.DeepEqual(own, []group{entry}) {
			continue
		}
		list, ok := s.ensureEvent(e.Event).Value.(*hujson.Array)
		if !ok {
			return changes, fmt.Errorf(`"hooks.%s" is not a list`, e.Event)
		}
		s.layout.putGroup(list, entry)
		if len(own) == 0 {
			changes.Added = append(changes.Added, e.Event)
		} else {
			changes.Updated = append(changes.Updated, e.Event)
		}
		if len(own) == 1 && (own[0].Matcher == "" || own[0].Matcher == "*") && reflect.DeepEqual(own[0].Hooks, entry.Hooks) {
			changes.Narrowed = append(changes.Narrowed, e.Event)
		}
	}
	changes.Removed = s.removeExcept(wanted)
	return changes, nil
}

// Remove takes out every entry for wakerelay-hook, and the lists and objects that were made to hold them.
func (s *Settings) Remove() Changes { return Changes{Removed: s.removeExcept(nil)} }

// ensureEvent finds or makes the list of an event, and notes the empty containers that are about to be filled.
func (s *Settings) ensureEvent(name string) *hujson.Value {
	if member(s.root, "hooks") == nil {
		if len(s.root.Members) == 0 && len(s.root.AfterExtra) > 0 {
			s.fill(rootPath, s.root.AfterExtra)
		} else {
			delete(s.filled, rootPath)
		}
		s.layout.addMember(s.root, 1, "hooks", &hujson.Object{})
		delete(s.filled, hooksPath)
	} else if hooks := s.hooks(); len(hooks.Members) == 0 {
		s.fill(hooksPath, hooks.AfterExtra)
	}
	value := member(s.hooks(), name)
	if value == nil {
		delete(s.filled, eventPath(name))
		return s.layout.addMember(s.hooks(), 2, name, &hujson.Array{})
	}
	if list, ok := value.Value.(*hujson.Array); ok && len(list.Elements) == 0 {
		s.fill(eventPath(name), list.AfterExtra)
	}
	return value
}

func (s *Settings) fill(path string, inside hujson.Extra) {
	_, space := splitComments(inside)
	s.filled[path] = string(space)
}

// restore gives an emptied container its white space back. It is false for one that the file did not have before, and that holds no comment.
func (s *Settings) restore(path string, inside *hujson.Extra) bool {
	space, wasThere := s.filled[path]
	comments, _ := splitComments(*inside)
	// The ledger could have been edited, and anything but white space would break the file.
	if wasThere && strings.Trim(space, whiteSpace) == "" {
		*inside = joinComments(comments, hujson.Extra(space))
	}
	return wasThere || len(comments) > 0
}

func (s *Settings) removeExcept(kept []string) (removed []string) {
	hooks := s.hooks()
	for _, event := range s.eventNames() {
		if slices.Contains(kept, event) || len(s.own(event)) == 0 {
			continue
		}
		removed = append(removed, event)
		value := member(hooks, event)
		if list := value.Value.(*hujson.Array); dropOwn(list) && !s.restore(eventPath(event), &list.AfterExtra) {
			dropMember(hooks, value)
		}
	}
	if len(removed) > 0 && len(hooks.Members) == 0 && !s.restore(hooksPath, &hooks.AfterExtra) {
		if dropMember(s.root, member(s.root, "hooks")); len(s.root.Members) == 0 {
			s.restore(rootPath, &s.root.AfterExtra)
		}
	}
	return removed
}

func dropOwn(groups *hujson.Array) (emptied bool) {
	return dropElements(groups, func(g hujson.Value) bool {
		return dropElements(listIn(g.Value, "hooks"), func(h hujson.Value) bool { return decode[handler](h).ownArgv() != nil })
	})
}
