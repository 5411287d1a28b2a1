package register

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/claude/setup"
)

const hook = "/opt/my tools/wakerelay-hook"

var (
	claude  = setup.Adapter().Setup
	current = Target{hook, claude.Hooks(program.Version{2, 1, 358}, program.Guarding{})}
	old     = Target{hook, claude.Hooks(program.Version{2, 1, 45}, program.Guarding{})}
)

const theirs = `{
    "model": "opus",
    "env": {"A": "\u00e9 <&>", "N": 1.50},
    "hooks": {
        "Stop": [
            {"hooks": [{"type": "command", "command": "make lint && wakerelay-hook"}]}
        ],
        "Setup": []
    },
    "zeta": [1,2]
}
`

var asSaved = map[string]string{
	"others' hooks": theirs,
	"BOM and CRLF":  byteOrderMark + strings.ReplaceAll(theirs, "\n", "\r\n"),
	"tabs":          strings.ReplaceAll(theirs, "    ", "\t"),
	"one line":      `{"a":1,"hooks":{"Stop":[{"hooks":[{"type":"prompt","prompt":"x"}]}]}}`,
	"no hooks":      "\n{\n  \"a\": 1\n}\n\n",
	"nothing":       "{}\n",
	"odd entries":   `{"hooks":{"Stop":[1,{"hooks":2},{"hooks":[null,{"command":3}]}]}}`,
}

func mustParse(t *testing.T, text string) *Settings {
	t.Helper()
	settings, err := parse([]byte(text), program.JSONSettings)
	if err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return settings
}

func registered(t *testing.T, text string, target Target) (string, Changes) {
	t.Helper()
	settings := mustParse(t, text)
	changes, err := settings.Register(target)
	if err != nil {
		t.Fatal(err)
	}
	return string(settings.bytes()), changes
}

func removed(t *testing.T, text string) string {
	t.Helper()
	settings := mustParse(t, text)
	settings.Remove()
	return string(settings.bytes())
}

func TestRegisterIsIdempotentAndRemoveRestoresEveryByte(t *testing.T) {
	for name, text := range asSaved {
		for _, target := range []Target{current, old} {
			once, _ := registered(t, text, target)
			if twice, changes := registered(t, once, target); twice != once || !changes.None() {
				t.Errorf("%s: a second run changed %+v", name, changes)
			}
			if got := mustParse(t, once).Programs(); !slices.Equal(got, []string{target.Hook}) {
				t.Errorf("%s: programs %q", name, got)
			}
			if strings.Contains(text, "\r") && strings.Count(once, "\n") != strings.Count(once, "\r\n") {
				t.Errorf("%s: mixed line ends", name)
			}
			if back := removed(t, once); back != text {
				t.Errorf("%s: came back as\n%s", name, back)
			}
		}
	}
}

func TestAdditionsFollowTheFilesIndent(t *testing.T) {
	got, _ := registered(t, "{\n\t\"a\": 1\n}", current)
	var want strings.Builder
	encoder := json.NewEncoder(&want)
	encoder.SetIndent("", "\t")
	if err := encoder.Encode(json.RawMessage(got)); err != nil || got+"\n" != want.String() {
		t.Errorf("%v\n%s", err, got)
	}
}

func TestEachVersionGetsWhatItAccepts(t *testing.T) {
	for client, want := range map[program.Version]string{
		{}:          "",
		{2, 0, 76}:  "",
		{2, 1, 76}:  "PostCompact",
		{2, 1, 88}:  "StopFailure PostCompact",
		{2, 1, 138}: "PermissionDenied StopFailure PostCompact",
		{2, 1, 139}: "PermissionDenied StopFailure PostCompact args",
		{3, 0, 0}:   "PermissionDenied StopFailure Interrupt PostCompact args",
	} {
		text, changes := registered(t, "", Target{hook, claude.Hooks(client, program.Guarding{})})
		var got []string
		for _, word := range []string{"PermissionDenied", "StopFailure", "Interrupt", "PostCompact", "args"} {
			if strings.Contains(text, `"`+word+`"`) {
				got = append(got, word)
			}
		}
		if strings.Join(got, " ") != want || len(changes.Added) < 11 {
			t.Errorf("%s: %q, %+v", client, got, changes)
		}
		if quoted := strings.Contains(text, `"'/opt/my tools/wakerelay-hook'"`); quoted == slices.Contains(got, "args") {
			t.Errorf("%s: a path is quoted for the shell, and only for it:\n%s", client, text)
		}
	}
}

func TestADowngradeDropsWhatWouldVoidTheFile(t *testing.T) {
	newer, _ := registered(t, theirs, current)
	got, changes := registered(t, newer, old)
	if want, _ := registered(t, theirs, old); got != want || len(changes.Removed) != 4 || len(changes.Updated) != 11 {
		t.Errorf("%+v\n%s", changes, got)
	}
}

func TestPreToolUseMatchesOnlyTheToolsNeeded(t *testing.T) {
	for want, tools := range map[string]program.Guarding{
		"AskUserQuestion|ExitPlanMode": {RuleTools: []string{"Read"}},
		"AskUserQuestion|ExitPlanMode|Bash|PowerShell|Write|Edit|MultiEdit|NotebookEdit|Read": {On: true, RuleTools: []string{"Bash", "Read"}},
		"*": {On: true, RuleTools: []string{"Bash", "*"}},
	} {
		text, _ := registered(t, "", Target{hook, claude.Hooks(program.Version{}, tools)})
		if got := mustParse(t, text).own("PreToolUse"); len(got) != 1 || got[0].Matcher != want {
			t.Errorf("%+v: %+v", tools, got)
		}
	}
}

func TestAnEntryMadeByHandKeepsItsFlagsAndItsNeighbour(t *testing.T) {
	const byHand = `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"say done"} ,
{"type":"command","command":"\"$HOME/bin/wakerelay-hook\" --language 'pt BR'"}]}]}}`
	for _, target := range []Target{current, old} {
		text, _ := registered(t, byHand, target)
		groups := mustParse(t, text).groups("Stop")
		if len(groups) != 2 || len(groups[0].Hooks) != 1 || groups[0].Hooks[0].Command != "say done" ||
			!slices.Equal(groups[1].Hooks[0].ownArgv(), []string{target.Hook, "--language", "pt BR"}) {
			t.Errorf("%+v", groups)
		}
	}
}

func TestFilesThatCannotBeEditedNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": 1,\n}":       "line 3 is not valid JSON",
		"{\n// note\n}":         "line 2 is not valid JSON",
		`{"a":`:                 "line 1 is not valid JSON",
		"\xff\xfe{\x00}\x00":    "not UTF-8",
		`[]`:                    "not a JSON object",
		`{"hooks":[]}`:          `"hooks" is not an object`,
		`{"hooks":{"Stop":{}}}`: `"hooks.Stop" is not a list`,
	} {
		settings, err := parse([]byte(text), program.JSONSettings)
		if err == nil {
			_, err = settings.Register(current)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestOtherAlertsAreNamedWithoutTheirArguments(t *testing.T) {
	text, _ := registered(t, `{"enabledPlugins":{"claude-notifications-go@m":true,"tocsin@m":false,"lsp@m":true},"hooks":{
"Stop":[{"hooks":[{"command":"gofmt -w ."},{"command":"curl -d done https://ntfy.example/private-topic"}]}],
"Notification":[{"hooks":[{"command":"~/bin/beep"}]}]}}`, current)
	want := []string{"another Notification hook", "ntfy.example (a Stop hook)", `the plugin "claude-notifications-go@m"`}
	if got := mustParse(t, text).Review(claude).OtherAlerts; !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func FuzzRegister(f *testing.F) {
	for _, text := range asSaved {
		f.Add(text)
	}
	f.Add(`{"hooks":{"Stop":[{"hooks":[{"command":"~/wakerelay-hook $A"}]}],"Stop":[]},"hooks":{}}`)
	f.Fuzz(func(t *testing.T, text string) {
		settings, err := parse([]byte(text), program.JSONSettings)
		if err != nil {
			return
		}
		before := decode[map[string]json.RawMessage](settings.tree)
		if _, err := settings.Register(current); err != nil {
			return
		}
		after := mustParse(t, removed(t, string(settings.bytes())))
		kept := decode[map[string]json.RawMessage](after.tree)
		delete(before, "hooks")
		delete(kept, "hooks")
		if !reflect.DeepEqual(before, kept) {
			t.Errorf("%s became %s", text, after.bytes())
		}
	})
}
