package effective_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/delivery/command"
	"github.com/wakerelay/wakerelay/delivery/desktop"
	"github.com/wakerelay/wakerelay/delivery/webhook"
	"github.com/wakerelay/wakerelay/internal/setup/backup"
	"github.com/wakerelay/wakerelay/internal/setup/effective"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/registry"
)

var kinds = delivery.Kinds{command.Kind(), desktop.Kind(), webhook.Kind()}

var token = "ghp_" + strings.Repeat("aB3dE6", 6)

var layered = `language = "de"
[hook_settings]
pane_capture_lines = 1
min_context_lines = 2
dedup_mode = "lightweight"
[[agents]]
agent_id = "warden"
tmux_session_name = "warden-*"
hook_settings = { hook_mode = "bidirectional" }
[relay]
idle_exit = "5m"
[destinations]
boss = { type = "command", command = ["boss", "` + token + `"], enabled = false }
[destinations.team]
type = "webhook"
url = "http://127.0.0.1:9/private-path"
token = "env:TEAM"
headers = { X-Key = "private-header" }
`

func TestEachValueNamesItsSource(t *testing.T) {
	h := testrig.NewBareHome(t)
	h.Config(layered)
	h.Write(h.Project+"/.wakerelay.toml", "[hook_settings]\nmin_context_lines = 3\n")
	t.Setenv("WAKERELAY_PANE_CAPTURE_LINES", "4")
	t.Setenv("WAKERELAY_DEDUP_MODE", "sometimes")
	for _, agent := range []string{"warden", "warden-7"} {
		view := effective.Read(kinds, h.Dirs.ConfigFile(), h.Project, agent)
		got := map[string]string{}
		for _, value := range view.Values {
			got[value.Key] = string(value.Value) + " " + value.Source
		}
		for key, want := range map[string]string{
			"hook_settings.language":            `"de" user file`,
			"hook_settings.hook_mode":           `"bidirectional" agent warden`,
			"hook_settings.min_context_lines":   `3 project file`,
			"hook_settings.pane_capture_lines":  `4 environment`,
			"hook_settings.dedup_mode":          `"lightweight" user file`,
			"hook_settings.context_window_size": `200000 default`,
			"relay.idle_exit":                   `"5m0s" user file`,
			"guard.enabled":                     `false default`,
			"agents.0.hook_settings.hook_mode":  `"bidirectional" user file`,
			"destinations.boss.enabled":         `false user file`,
			"destinations.team.token":           `"env:TEAM" user file`,
			"destinations.team.headers.X-Key":   `"<hidden>" user file`,
			"destinations.desktop.type":         `"desktop" default`,
			"destinations.desktop.url":          "",
		} {
			if got[key] != want {
				t.Errorf("%s: %s is %q, want %q", agent, key, got[key], want)
			}
		}
		if len(view.Mistakes) != 1 || view.Mistakes[0].File != "environment" {
			t.Errorf("%v", view.Mistakes)
		}
	}
}

func TestShowMasksSecrets(t *testing.T) {
	h := testrig.NewHome(t)
	h.Config(layered)
	for _, shown := range []string{h.Must("config", "show"), h.Must("config", "show", "--json")} {
		if strings.Contains(shown, "private-") || strings.Contains(shown, token) || !strings.Contains(shown, "destinations.team.url") {
			t.Error(shown)
		}
	}
}

func TestInitCheckImportAndRestore(t *testing.T) {
	h := testrig.NewHome(t)
	file := strings.TrimSpace(h.Must("config", "path"))
	if got := h.Must("config", "check"); file != h.Dirs.ConfigFile() || !strings.Contains(got, "defaults") {
		t.Errorf("%s: %s", file, got)
	}
	h.Must("config", "init")
	starter := h.Read(file)

	// Each example in the starter works once its comment marks are gone.
	examples := regexp.MustCompile(`(?m)^# (\[|\w+ = )`).ReplaceAllString(starter, "$1")
	if config, err := kinds.Parse("starter", []byte(examples)); err != nil || len(config.Destinations) != 3 {
		t.Errorf("%v in\n%s", err, examples)
	}

	source := h.Write(h.Root+"/registry.json", `{"agents":[{"agent_id":"a","openclaw_session_id":"s","topic_id":4}]}`)
	if got := h.Run("config", "import", "--dry-run", source); !strings.Contains(got.Stdout, `"a-*"`) || !strings.Contains(got.Stderr, "topic_id") || h.Read(file) != starter {
		t.Errorf("%+v", got)
	}
	h.Must("config", "import", source)
	if got := h.Run("config", "init"); got.Code != 1 || !strings.HasPrefix(h.Read(file), starter+"\n[[agents]]") {
		t.Errorf("%+v\n%s", got, h.Read(file))
	}
	backups := testrig.Decode[[]backup.Backup](h, h.Must("backup", "list", "--json"))
	if len(backups) != 1 || !strings.Contains(h.Must("backup", "list"), backups[0].ID) {
		t.Fatalf("%+v", backups)
	}
	if h.Must("backup", "restore", backups[0].ID); h.Read(file) != starter {
		t.Error(h.Read(file))
	}

	h.Config("[relay]\nidle_exti = \"1m\"\n")
	if got := h.Run("config", "check"); got.Code != 1 || !strings.Contains(got.Stderr, file+`:2: relay.idle_exti: unknown key; did you mean "idle_exit"?`) {
		t.Errorf("%+v", got)
	}
	if got := h.Run("config", "check", "--json"); got.Code != 1 || testrig.Decode[registry.Mistakes](h, got.Stdout)[0].Line != 2 {
		t.Errorf("%+v", got)
	}
	h.Must("config", "init", "--force")
	h.Must("config", "check")
}

func TestLikelySlipsAreOnlyWarnings(t *testing.T) {
	h := testrig.NewHome(t)
	h.Config(`language = "korean"
agents = [{ agent_id = "a", tmux_session_name = "a, b", hook_settings = { language = "xx" } }, { agent_id = "b", hook_settings = { language = "DE-at" } }]
relay.blocking_errors = ["fatal, crash"]
templates.de.allow = "Ja"
[destinations.boss]
type = "command"
command = ["true", "a, b"]
agents = ["a, b", "[,x]*"]
`)
	h.Write(h.Project+"/.wakerelay.toml", "[hook_settings]\nlanguage = 'yy'")
	h.Setenv("WAKERELAY_LANGUAGE", "zz")
	got := h.Run("config", "check")
	wanted := []string{
		`:1: language: alerts have no wording in "korean"`, ":2: agents.0.tmux_session_name", ":2: agents.0.hook_settings.language", ":3: relay.blocking_errors",
		`:8: destinations.boss.agents: "a, b" is one entry; for several, write ["a", "b"]`, ".wakerelay.toml:2: hook_settings.language", "environment: language",
	}
	for _, want := range wanted {
		if !strings.Contains(got.Stderr, want) {
			t.Errorf("no %q", want)
		}
	}
	if t.Failed() || got.Code != 0 || !strings.Contains(got.Stdout, "is valid") || strings.Count(got.Stderr, "Warning:") != len(wanted) {
		t.Errorf("%+v", got)
	}
}

func BenchmarkCheckOf11000Agents(b *testing.B) {
	for _, key := range []string{"tmux_session_name", "tmux_sesion_name"} {
		b.Run(key, func(b *testing.B) {
			h := testrig.NewBareHome(b)
			h.Config(strings.Repeat("[[agents]]\nagent_id = 'warden'\n"+key+" = 'warden-*'\n", 11_000))
			for b.Loop() {
				effective.Read(kinds, h.Dirs.ConfigFile(), h.Project, "")
			}
		})
	}
}
