package registry

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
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
		{`"json"`, `"jsno"`, `config.toml:20: destinations.boss.format: "jsno" is not one of text, json; did you mean "json"?`},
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
		{"language", "\xff\xfel\x00", `config.toml:1: the file is not UTF-8`},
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
		{"warden-main", "warden"}, {"warden-special", "special"}, {"other", "other"}, {"", "shop"},
	} {
		if got := config.AgentFor(c.session, "/src/shop").AgentID; got != c.want {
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
	got, err := Resolve(config.Layers(config.AgentFor("warden-1", ""), project)...)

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
	settings, _ := Resolve(config.Layers(config.AgentFor("warden-1", ""), &Project{})...)
	if len(config.Destinations) != 10 || config.Destinations["boss"].Timeout.Duration != 5*time.Minute || config.Relay.Retention.Hours() != 7*24 ||
		settings.HookMode != HookBidirectional || settings.ContextWindowSize != 1_000_000 || config.Guard.Rules[0].Code != "GENERATED" {
		t.Errorf("got %+v", config)
	}
}
