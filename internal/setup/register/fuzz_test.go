package register

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
	codex "github.com/wakerelay/wakerelay/internal/program/codex/setup"
	gemini "github.com/wakerelay/wakerelay/internal/program/gemini/setup"
	opencode "github.com/wakerelay/wakerelay/internal/program/opencode/setup"
)

func targetFor(setup program.Setup) Target {
	return Target{hook, setup.Hooks(program.Version{}, program.Guarding{On: true})}
}

// theirParts lists what is the user's in a file: its comments, its other settings and its other hooks.
func theirParts(s *Settings) (parts []string) {
	for _, found := range stringOrComment.FindAllString(string(s.bytes()), -1) {
		if found[0] != '"' {
			parts = append(parts, strings.TrimRight(found, whiteSpace))
		}
	}
	for name, value := range decode[map[string]json.RawMessage](s.tree) {
		if name != "hooks" {
			parts = append(parts, name+string(value))
		}
	}
	for _, event := range s.eventNames() {
		for _, g := range s.groups(event) {
			for _, h := range g.Hooks {
				if h.ownArgv() == nil {
					parts = append(parts, strings.Join(append([]string{event, g.Matcher, h.Command}, h.Args...), " "))
				}
			}
		}
	}
	slices.Sort(parts)
	return parts
}

func FuzzTheUsersPartsOutlastRegisteringAndRemoving(f *testing.F) {
	setups := []program.Setup{claude, codex.Adapter().Setup, gemini.Adapter().Setup}
	const own = `{"command":"wakerelay-hook"}`
	for which := range setups {
		for _, text := range asSaved {
			f.Add(uint8(which), text)
		}
	}
	for _, text := range []string{
		"// mine\n{\n  \"url\": \"http://a/*b\" // why\n}\n",
		"{\r\n  /* first */ \"hooks\": {\r\n    // none\r\n  }\r\n}\r\n",
		`{"hooks":{"AfterAgent":[/*a*/{"hooks":[/*b*/` + own + `/*c*/,{"command":"lint"}/*d*/]}/*e*/,{"hooks":[]}]}}`,
		`{"hooks"/*a*/:/*b*/{"AfterAgent"/*c*/:/*d*/[{/*e*/"hooks":[` + own + `]}/*f*/]/*g*/}/*h*/,"a":1}`,
		`{"hooks":{"AfterAgent":[{"Hooks":[` + own + `]}],"Old":[{"hooks":[],"hooks":[` + own + `]}]}}`,
	} {
		f.Add(uint8(2), text)
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		setup := setups[int(which)%len(setups)]
		s, err := parse([]byte(text), setup.Format())
		if err != nil {
			return
		}
		before, target := theirParts(s), targetFor(setup)
		if _, err := s.Register(target); err != nil {
			return
		}
		reopen := func(programs ...string) {
			saved := s.bytes()
			if s, err = parse(saved, setup.Format()); err != nil || !slices.Equal(theirParts(s), before) || !slices.Equal(s.Programs(), programs) {
				t.Fatalf("%s\nbecame\n%s\n%v", text, saved, err)
			}
		}
		reopen(hook)
		if changes, _ := s.Register(target); !changes.None() {
			t.Errorf("a second run changed %+v", changes)
		}
		s.Remove()
		reopen()
	})
}

func FuzzOnlyItsOwnScriptIsReplaced(f *testing.F) {
	target := targetFor(opencode.Adapter().Setup)
	f.Add("export default mine")
	f.Add(byteOrderMark + strings.ReplaceAll(scriptHead, "\n", "\r\n") + `["/old/wakerelay-hook","--program","opencode","--language","pt\u2028"];`)
	f.Add(scriptHead + `["a","--program"]`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parseScript([]byte(text))
		if err != nil {
			return
		}
		if strings.TrimSpace(text) != "" && !strings.Contains(text, "Written by `wakerelay register-hooks`") {
			t.Fatalf("%q is taken for wakerelay's", text)
		}
		if _, err := s.Register(target); err != nil {
			t.Fatal(err)
		}
		again, err := parseScript(s.bytes())
		if err != nil || !slices.Equal(again.argv, s.argv) || again.argv[0] != hook || !strings.HasSuffix(string(s.bytes()), target.Script) {
			t.Errorf("%q became %s: %v", text, s.bytes(), err)
		}
	})
}
