package registry

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/wakerelay/wakerelay/wake"
)

const sample = `language = "ko"

[hook_settings]
pane_capture_lines = 50
min_context_lines = 0
context_window_size = 1_000_000

[[agents]]
agent_id = "warden"
tmux_session_name = "warden-*"
hook_settings = { hook_mode = "bidirectional", pane_capture_lines = 60 }

[[agents]]
agent_id = "special"
tmux_session_name = "warden-special"

[destinations.boss]
type = "command"
command = ["my-orchestrator"]
format = "json"
triggers = ["response_complete"]
after = "2m"
`

type commandKeys struct {
	Command []string `toml:"command"`
}

func (c *commandKeys) Check(report *Report) {
	if len(c.Command) == 0 {
		report.Add("command", "name the program")
	}
}

func commandKind() Kind {
	return Kind{Type: "command", NewKeys: func() Keys { return new(commandKeys) }, Advice: map[string]string{"slack": `write type = "webhook" and preset = "slack"`}}
}

func saved(t *testing.T, name, content string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func loaded(t *testing.T, content string) *Config {
	t.Helper()
	config, err := Load(saved(t, "config.toml", content), commandKind())
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func utf16(order unicode.Endianness, text string) string {
	wide, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return wide
}

func TestFilesAsPeopleSaveThemGiveTheSameConfig(t *testing.T) {
	want := loaded(t, sample)
	if boss := want.Destinations["boss"]; boss.After.Duration != 2*time.Minute || boss.Format != FormatJSON {
		t.Fatalf("boss = %+v", boss)
	}
	capitals := strings.NewReplacer(`"command"`, `"Command"`, `"json"`, `"JSON"`, "response_complete", "Response_Complete", "format", "Format")
	for name, content := range map[string]string{
		"BOM":         "\ufeff" + sample,
		"CRLF":        strings.ReplaceAll(sample, "\n", "\r\n"),
		"blank lines": strings.ReplaceAll(sample, "\n", "\n\n"),
		"UTF-16LE":    utf16(unicode.LittleEndian, strings.ReplaceAll(sample, "\n", "\r\n")),
		"UTF-16BE":    utf16(unicode.BigEndian, sample),
		"letter case": capitals.Replace(sample),
	} {
		got := loaded(t, content)
		boss := got.Destinations["boss"]
		boss.fingerprint = want.Destinations["boss"].fingerprint // it follows the values as they are written
		if got.Destinations["boss"] = boss; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestMistakesNameFileLineAndKey(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"format =", "fromat =", `config.toml:20: destinations.boss.fromat: unknown key; did you mean "format"?`},
		{`"json"`, `"jsno"`, `config.toml:20: destinations.boss.format: "jsno" is not one of text, json, brief; did you mean "json"?`},
		{`"2m"`, `120`, `config.toml:22: destinations.boss.after: "120" is not a duration`},
		{`"2m"`, `"soon"`, `config.toml:22: destinations.boss.after: "soon" is not a duration`},
		{`["my-orchestrator"]`, `"my-orchestrator"`, `config.toml:19: destinations.boss.command: expected a list in [brackets], found a TOML string`},
		{"command = [\"my-orchestrator\"]\n", "", `config.toml:17: destinations.boss.command: name the program`},
		{"= 50", "= -1", `config.toml:4: hook_settings.pane_capture_lines: "-1" is not a whole number from 0 to 10000`},
		{"min_context_lines", "min_context_line", `config.toml:5: hook_settings.min_context_line: unknown key; did you mean "min_context_lines"?`},
		{"bidirectional", "both", `config.toml:11: agents.0.hook_settings.hook_mode: "both" is not one of`},
		{`agent_id = "special"`, "", `config.toml:13: agents.1.agent_id: every agent needs one`},
		{`"ko"`, `“ko”`, `config.toml:1: a curly quote`},
		{`= "ko"`, "=\u00a0'ko'", `config.toml:1: a non-breaking space`},
		{`format =`, "\u00a0format =", `config.toml:20: a non-breaking space`},
		{`"command"`, `command`, `text goes in quotes`},
		{`"command"`, `"Slack"`, `config.toml:18: destinations.boss.type: write type = "webhook" and preset = "slack"`},
		{`"ko"`, `"ko`, `config.toml:1: `},
		{`language = "ko"`, "version = 2", `config.toml:1: version: format 2 is newer`},
		{"language", "l\x00a\x00", `config.toml:1: the file is not UTF-8`},
		{"format =", "# caf\xe9\nformat =", `config.toml:20: the file is not UTF-8`},
		{"format =", "enabled = True\nformat =", `config.toml:20: true and false are written in lower case`},
		{"format =", "enabled = FALSE # for now\nformat =", `config.toml:20: true and false are written in lower case`},
		{"\n\n", "\r\r", `config.toml:1: a line ends in CR alone`},
		{"language", "```toml\nlanguage", `config.toml:1: a Markdown code fence`},
		{"format =", "enabled = no\nformat =", `config.toml:20: a switch is written true or false`},
		{"my-orchestrator", `C:\Users\me\boss.exe`, `config.toml:19: a backslash`},
		{"my-orchestrator", `D:\work\`, `config.toml:19: a backslash`},
		{`"my-orchestrator"`, "\n" + `"C:\Users\me",` + "\n", `config.toml:20: a backslash`},
		{`"response_complete"`, `"idle, question"`, `config.toml:21: destinations.boss.triggers: "idle, question" is one entry`},
		{"[hook_settings]", "[hook_setings]", `config.toml:3: hook_setings: unknown key; did you mean "hook_settings"?`},
	} {
		_, err := Load(saved(t, "config.toml", strings.Replace(sample, c.from, c.to, 1)), commandKind())
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s -> %s:\n got %v\nwant %s", c.from, c.to, err, c.want)
		}
	}
}

func TestAgentForPrefersAnExactName(t *testing.T) {
	config := loaded(t, sample)
	for _, c := range []struct{ session, want string }{
		{"warden-main", "warden"}, {"warden-special", "special"}, {"other", "other"}, {"Warden-Main", "warden"}, {"WARDEN-SPECIAL", "special"}, {"", "shop"},
	} {
		if got := config.AgentFor(wake.Session{TmuxSessionName: c.session, Folder: "/src/shop"}).AgentID; got != c.want {
			t.Errorf("session %q is agent %q, want %q", c.session, got, c.want)
		}
	}
}

func TestLaterLayersWin(t *testing.T) {
	config := loaded(t, sample)
	root := filepath.Dir(saved(t, ProjectFile, "language = \"ja\"\n[hook_settings]\nmin_context_lines = 3\ntranscript_extract_chars = 7\n"))
	project, err := LoadProject(filepath.Join(root, "deep", "inside"))
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("WAKERELAY_TRANSCRIPT_EXTRACT_CHARS", "9")
	got, err := Resolve(config.Layers(config.AgentFor(wake.Session{TmuxSessionName: "warden-1"}), project)...)

	want := DefaultSettings()
	want.ContextWindowSize, want.PaneCaptureLines, want.HookMode = 1_000_000, 60, HookBidirectional
	want.Language, want.MinContextLines, want.TranscriptExtractChars = "ja", 3, 9
	if err != nil || got != want {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestProjectFileCannotChangeBehaviour(t *testing.T) {
	file := saved(t, ProjectFile, "[hook_settings]\nhook_mode = \"bidirectional\"\npane_capture_lines = 5\n[destinations.x]\ntype = \"command\"\n")
	project, err := LoadProject(filepath.Dir(file))
	if err == nil || !strings.Contains(err.Error(), ":2: hook_settings.hook_mode: a project file may set only") || !strings.Contains(err.Error(), ":4: destinations") {
		t.Errorf("err = %v", err)
	}
	if want := (Overrides{"pane_capture_lines": {"5"}}); !reflect.DeepEqual(project.HookSettings, want) {
		t.Errorf("kept %v, want %v", project.HookSettings, want)
	}
}

func TestSecretsAreReadLateAndNeverPrinted(t *testing.T) {
	t.Setenv("TEAM_URL", "from-env")
	for secret, want := range map[Secret]string{
		"literal": "literal", "env:TEAM_URL": "from-env", Secret("file:" + saved(t, "url", "\ufefffrom-file\r\n")): "from-file",
	} {
		if got, err := secret.Reveal(); got != want || err != nil || strings.Contains(secret.String(), want) {
			t.Errorf("%s reveals %q, %v; want %q", secret, got, err, want)
		}
	}
	if _, err := Secret("env:NOT_SET_ANYWHERE").Reveal(); err == nil || !strings.Contains(err.Error(), "NOT_SET_ANYWHERE") {
		t.Errorf("a missing variable gives %v", err)
	}
}

func TestKeyLinesLooksInsideBraces(t *testing.T) {
	lines := KeyLines([]byte("agents = [\n  { agent_id = 'a' },\n  { hook_settings = { Hook_Mode = 'async' } },\n]\n"))
	if lines["agents.0.agent_id"] != 2 || lines["agents.1.hook_settings.hook_mode"] != 3 || lines.keyAt(3) != "agents.1.hook_settings" {
		t.Errorf("%v", lines)
	}
}

func TestAConfigOfFormat1Opens(t *testing.T) {
	config, err := Load("testdata/v1/config.toml")
	if err != nil {
		t.Fatal(err)
	}
	settings, _ := Resolve(config.Layers(config.AgentFor(wake.Session{TmuxSessionName: "warden-1"}), &Project{})...)
	if len(config.Destinations) != 10 || config.Destinations["boss"].Timeout.Duration != 5*time.Minute || config.Relay.Retention.Hours() != 7*24 ||
		settings.HookMode != HookBidirectional || settings.ContextWindowSize != 1_000_000 || config.Guard.Rules[0].Code != "GENERATED" {
		t.Errorf("got %+v", config)
	}
}

func TestAPathWhoseBackslashesAreEscapesIsWarnedOf(t *testing.T) {
	for written, warnings := range map[string]int{`"C:\tools\new.exe"`: 1, `".\bin\run"`: 1, `"C:\\tools\\new.exe"`: 0, `'C:\tools'`: 0, `"a\nb"`: 0} {
		config := loaded(t, strings.Replace(sample, `"my-orchestrator"`, written, 1))
		if got := config.Warnings; len(got) != warnings || warnings > 0 && !strings.Contains(got.Error(), ":19: destinations.boss.command: a backslash") {
			t.Errorf("%s: %v", written, got)
		}
	}
}

func TestAByteThatIsNotUTF8CostsNoGuardRule(t *testing.T) {
	config, err := Load(saved(t, "config.toml", "[guard]\nenabled = true\n[[guard.rules]]\ncode = 'MINE'\n# caf\xe9\nmessage = 'No.'\nwhen.command = ['make']\n"))
	if err == nil || !config.Guard.Enabled || len(config.Guard.Rules) != 1 {
		t.Errorf("%v with %+v", err, config.Guard)
	}
}

func TestWhyDroppedNamesTheFilter(t *testing.T) {
	w := &wake.Wake{Session: wake.Session{AgentID: "warden"}, Trigger: wake.TriggerQuestion, Status: wake.StatusQuestion}
	for filter, want := range map[string]string{
		`agents = ["Warden"]`: "", `agents = ["WARD*"]`: "",
		`agents = ["a", "b*"]`:      `the filter agents = ["a", "b*"] leaves out "warden"`,
		`statuses = ["permission"]`: `the filter statuses = ["permission"] leaves out "question"`,
	} {
		if got := loaded(t, "[destinations.it]\ntype = 'command'\ncommand = ['a']\n"+filter).Destinations["it"].WhyDropped(w); got != want {
			t.Errorf("%s: %q", filter, got)
		}
	}
}

func TestAFingerprintFollowsOnlyItsOwnTable(t *testing.T) {
	before := loaded(t, sample).Destinations["boss"].Fingerprint()
	for _, c := range []struct {
		from, to string
		changes  bool
	}{
		{"my-orchestrator", "another", true},
		{"2m", "3m", true},
		{`"ko"`, `"ja"`, false},
		{`format = "json"`, "# why\nformat='json'", false},
	} {
		if after := loaded(t, strings.Replace(sample, c.from, c.to, 1)).Destinations["boss"].Fingerprint(); (after != before) != c.changes {
			t.Errorf("%+v gave %s after %s", c, after, before)
		}
	}
}

func TestTooManyDifferentKeysAreRefused(t *testing.T) {
	for line, refused := range map[string]bool{"key%d = 1\n": true, "[table%d]\n": true, "[[agents]]\nagent_id = \"a%d\"\n": false} {
		var text strings.Builder
		for i := range maxKeys + 1 {
			fmt.Fprintf(&text, line, i)
		}
		_, err := Parse("config.toml", []byte(text.String()))
		if refused != (err != nil) || refused && !strings.HasSuffix(err.Error(), "more than 10,000 different keys") {
			t.Errorf("%q: %.200v", line, err)
		}
	}
}
