package importer

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"

	"golang.org/x/text/encoding/unicode"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/delivery/desktop"
	"github.com/wakerelay/wakerelay/delivery/openclaw"
	"github.com/wakerelay/wakerelay/delivery/webhook"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var kinds = delivery.Kinds{openclaw.Kind(), desktop.Kind(), webhook.Kind()}

func importText(t *testing.T, source, existing string) (Result, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "in.json")
	if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return Import(kinds, file, "config.toml", []byte(existing))
}

func imported(t *testing.T, source, existing string) (Result, *registry.Config) {
	t.Helper()
	result, err := importText(t, source, existing)
	if err != nil {
		t.Fatal(err)
	}
	config, err := kinds.Parse("config.toml", result.Config)
	if err != nil {
		t.Fatal(err)
	}
	return result, config
}

func expectLeft(t *testing.T, result Result, starts ...string) {
	t.Helper()
	if !slices.EqualFunc(result.Left, starts, strings.HasPrefix) {
		t.Errorf("not carried over:\n%s", strings.Join(result.Left, "\n"))
	}
}

func TestRecoveryRegistry(t *testing.T) {
	result, config := imported(t, sample(t, "recovery-registry.json"), "")
	for session, want := range map[string]string{
		"api-7": "api s-1", "api-v2-old": "api s-1", "api-v2-main": "api-v2 s-2", "api-v2-9": "api-v2 s-2",
		"builds": "forge ", "forge-1": "forge ", "apiary": "apiary ",
	} {
		if agent := config.AgentFor(wake.Session{TmuxSessionName: session}); agent.AgentID+" "+agent.OpenClawSessionID != want || agent.Off() != (agent.AgentID == "forge") {
			t.Errorf("%s: %+v", session, agent)
		}
	}
	settings, _ := registry.Resolve(config.Layers(config.AgentFor(wake.Session{TmuxSessionName: "api-v2-9"}), &registry.Project{})...)
	if settings.PaneCaptureLines != 120 || settings.HookMode != registry.HookBidirectional {
		t.Errorf("%+v", settings)
	}
	if openclaw := config.Destinations["openclaw"]; openclaw.Type != "openclaw" || len(openclaw.Agents) != 3 {
		t.Errorf("%+v", openclaw)
	}
	expectLeft(t, result, "agents.3: it has no agent_id", "global_status_openclaw_session_id:", "hook_settings.autocompact:",
		"agents.0.system_prompt:", `hook_settings: min_context_lines: "-1" is not`)
	if len(result.Notes) != 1 || !strings.Contains(result.Notes[0], "forge has no openclaw_session_id") {
		t.Errorf("%q", result.Notes)
	}
}

func TestNotifications(t *testing.T) {
	result, config := imported(t, sample(t, "notifications.json"), "")
	var written struct {
		Destinations map[string]struct {
			registry.Destination
			Sound, Bell  *bool
			ClickToFocus *bool `toml:"click_to_focus"`
			Volume       *float64
			AudioDevice  string `toml:"audio_device"`
			Preset, URL  string
			ChatID       registry.Scalar `toml:"chat_id"`
			Headers      map[string]string
		}
	}
	if err := toml.Unmarshal(result.Config, &written); err != nil {
		t.Fatal(err)
	}
	desktop, webhook, quiet := written.Destinations["desktop"], written.Destinations["webhook"], config.Quiet
	if desktop.Off() || *desktop.Sound || *desktop.Bell || *desktop.ClickToFocus || *desktop.Volume != 1 ||
		desktop.AudioDevice != `Desk "left"` || config.Focus.BundleID != "net.example.term" {
		t.Errorf("desktop in\n%s", result.Config)
	}
	if webhook.Preset != "telegram" || !strings.Contains(webhook.URL, "bot-private") || webhook.ChatID.Text != "-100" ||
		*webhook.RateLimit != 6 || webhook.Headers["X-Key"] != "env:TEAM_KEY" || webhook.Headers["X-Team"] != "private-header" {
		t.Errorf("webhook in\n%s", result.Config)
	}
	if quiet.AttentionAfterCompletion.Duration != 20*time.Second || quiet.AttentionAfterAlert.Duration != 0 || !quiet.TextOnly || quiet.Subagents {
		t.Errorf("%+v", quiet)
	}
	if done := config.Statuses["task_complete"]; *done.Enabled || done.Title != "끝 ✅" || done.Sound != "" || config.Statuses["question"].Sound != "~/ask.wav" {
		t.Errorf("%+v", config.Statuses)
	}
	expectLeft(t, result, "notifications.suppressFilters:", "statuses.task_complete.sound:", "statuses.task_complete.keywords:",
		"notifications.webhook.headers.Authorization:", "notifications.webhook.retry:", "notifications.desktop.appIcon:", "statuses.coffee:")
	if shown := result.Added + strings.Join(result.Left, ""); strings.Contains(shown, "private") {
		t.Errorf("a secret is shown:\n%s", shown)
	}
}

func TestWebhooks(t *testing.T) {
	for webhook, want := range map[string]string{
		`{"enabled":false,"preset":"slack","url":"","retry":{"maxAttempts":3}}`: "",
		`{"preset":"slack","url":"$SLACK"}`:                                     "url = \"env:SLACK\"\nenabled = false\n",
		`{"enabled":true,"url":"${A}","rateLimit":{"enabled":false}}`:           "format = \"json\"\nrate_limit = 0\n",
	} {
		result, _ := imported(t, `{"notifications":{"webhook":`+webhook+`}}`, "")
		if !strings.HasSuffix(result.Added, want) || (want == "") != (result.Added == "") || len(result.Left) > 0 {
			t.Errorf("%s: %+v", webhook, result)
		}
	}
	result, _ := imported(t, `{"notifications":{"webhook":{"enabled":true,"preset":"teams","url":"$A"}}}`, "")
	expectLeft(t, result, `destinations.webhook: "teams" is not one of`)
}

func TestWhatTheConfigSaysStays(t *testing.T) {
	const existing = "# mine\r\n[hook_settings] # sizes\r\npane_capture_lines = 7\r\n\r\n[[agents]]\r\nagent_id = \"forge\""
	result, config := imported(t, sample(t, "recovery-registry.json"), existing)
	if want := strings.Replace(existing, "sizes\r\n", "sizes\r\nhook_mode = \"async\"\r\n", 1); !strings.HasPrefix(string(result.Config), want+"\r\n") {
		t.Errorf("%q", result.Config)
	}
	if config.AgentFor(wake.Session{TmuxSessionName: "builds"}).AgentID != "builds" || !slices.Contains(result.Left, "hook_settings.pane_capture_lines: the config already has it") {
		t.Errorf("%q", result.Left)
	}
	for _, closed := range []string{"hook_settings = { dedup_mode = \"skip\" }", "hook_settings.dedup_mode = \"skip\"", "destinations = {}", "agents = []"} {
		result, _ := imported(t, sample(t, "recovery-registry.json"), closed)
		if !strings.Contains(strings.Join(result.Left, "\n"), "already has it") {
			t.Errorf("%s: %q", closed, result.Left)
		}
	}
}

func TestImportingTwiceAddsNothing(t *testing.T) {
	var config string
	for i, name := range []string{"recovery-registry.json", "notifications.json", "recovery-registry.json", "notifications.json"} {
		result, _ := imported(t, sample(t, name), config)
		if again := i >= 2; again != (result.Added == "") || again != (string(result.Config) == config) {
			t.Errorf("import %d added\n%s", i, result.Added)
		}
		config = string(result.Config)
	}
}

func TestAFileAsWindowsSavesIt(t *testing.T) {
	clean := sample(t, "notifications.json")
	want, _ := imported(t, clean, "")
	got, _ := imported(t, "\ufeff\r\n"+strings.NewReplacer("\n", "\r\n", "audioDevice", "AudioDevice").Replace(clean), "")
	if string(got.Config) != string(want.Config) {
		t.Errorf("%s", got.Config)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ source, existing, want string }{
		{"{\n\"agents\": [,]}", "", "line 2 is not valid JSON"},
		{"caf\xe9", "", "not UTF-8"},
		{`{"model":"opus"}`, "", "neither"},
		{strings.Repeat(" ", maxSize+1), "", "larger than 1 MiB"},
		{`{"agents":[]}`, "languag = 1", "mend the config first"},
	} {
		if _, err := importText(t, c.source, c.existing); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}

// Whatever a source holds stays a value: it can neither break the config nor add a command to it.
func FuzzTranslate(f *testing.F) {
	f.Add(sample(f, "recovery-registry.json"))
	f.Add(sample(f, "notifications.json"))
	f.Add(`{"agents":[{"agent_id":"a\"\n[destinations.x]\ntype=\"command\"\ncommand=[\"x\"]\n#"}]}`)
	f.Add(`{"statuses":{"question":{"title":"a"},"Question":{"title":"b"}}}`)
	f.Fuzz(func(t *testing.T, source string) {
		translated, err := translate([]byte(source))
		if err != nil {
			return
		}
		translated.merge(kinds, nil, registry.Defaults())
		config, err := kinds.Parse("", translated.Config)
		if err != nil || config.Destinations["x"].Type != "" {
			t.Errorf("%v in\n%s", err, translated.Config)
		}
	})
}

func TestANewerRegistryNamesItsSession(t *testing.T) {
	result, config := imported(t, `{"agents":[{"agent_id":"warden","session_name":"shop","openclaw_session_id":"s-1"}]}`, "")
	if agent := config.AgentFor(wake.Session{TmuxSessionName: "shop"}); agent.AgentID != "warden" || agent.OpenClawSessionID != "s-1" || len(result.Left) > 0 {
		t.Errorf("%+v, and left %q", agent, result.Left)
	}
}

func TestOtherEncodings(t *testing.T) {
	source := sample(t, "notifications.json")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(source)
	want, _ := imported(t, source, "")
	if got, _ := imported(t, wide, ""); got.Added != want.Added {
		t.Errorf("UTF-16 gave\n%s", got.Added)
	}
	if _, err := importText(t, "{\n\"_comment\": \"caf\xe9\"}", ""); err == nil || !strings.Contains(err.Error(), "line 2 is not UTF-8") {
		t.Error(err)
	}
}
