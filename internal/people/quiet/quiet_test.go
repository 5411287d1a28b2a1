package quiet

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.Local)

func load(t *testing.T, text string) *registry.Config {
	t.Helper()
	file := filepath.Join(t.TempDir(), "config.toml")
	_ = os.WriteFile(file, []byte(text), 0o600)
	config, err := registry.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func with(w wake.Wake, change func(*wake.Wake)) wake.Wake {
	change(&w)
	return w
}

func key(rule string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(rule, "quiet."), ":")
	return name
}

var (
	agent     = wake.Session{Handle: "a"}
	done      = wake.Wake{Session: agent, Status: wake.StatusTaskComplete, Response: "Done. One.", Activity: &wake.Activity{DurationMS: 4000}}
	attention = wake.Wake{Session: agent, Status: wake.StatusAttention}
	failure   = wake.Wake{Session: agent, Status: wake.StatusAPIError, Message: "401"}
	prompt    = wake.Wake{Session: agent, Status: wake.StatusPermission, Prompt: &wake.Prompt{Kind: wake.PromptPermission, ToolName: "Bash"}}
	subagent  = wake.Wake{Session: agent, Status: wake.StatusSubagentComplete, Subagent: &wake.Subagent{ID: "s"}}
)

func tool(name string) wake.Wake {
	return wake.Wake{Session: agent, Status: wake.StatusToolUsed, Tool: &wake.Tool{Name: name}}
}

func TestRepeats(t *testing.T) {
	const second = time.Second
	for _, test := range []struct {
		name, config string
		first, then  wake.Wake
		after        time.Duration
		want         string
	}{
		{"same text", "", done, done, 179 * second, "same_text"},
		{"same text later", "", done, done, 180 * second, ""},
		{"rule off", `same_text = "0s"`, done, done, 0, ""},
		{"another agent", "", done, with(done, func(w *wake.Wake) { w.Session.Handle = "b" }), second, ""},
		{"same opening only", "", done, with(done, func(w *wake.Wake) { w.Response = "Done. Two." }), second, ""},
		{"the same prompt asked anew", "", prompt, prompt, second, ""},
		{"a second firing of one prompt", "", prompt, with(prompt, func(w *wake.Wake) { w.Repeat = true }), second, "same_text"},
		{"attention after completion", "", done, attention, 11 * second, "attention_after_completion"},
		{"attention after a question in prose", "", wake.Wake{Session: done.Session, Trigger: wake.TriggerResponseComplete, Status: wake.StatusQuestion}, attention, 11 * second, "attention_after_completion"},
		{"attention later", "", done, attention, 12 * second, ""},
		{"attention after any alert", `attention_after_alert = "30s"`, failure, attention, 29 * second, "attention_after_alert"},
		{"a prompt after completion", "", done, prompt, 0, ""},
		{"an undescribed dialog", "", done, with(attention, func(w *wake.Wake) { w.Prompt = &wake.Prompt{} }), 0, ""},
		{"tools in one second", "", tool("Read"), tool("Bash"), second - 1, "tool_used_interval"},
		{"tools a second apart", "", tool("Read"), tool("Bash"), second, ""},
	} {
		rules, config := New(), load(t, "[quiet]\n"+test.config)
		rules.Sent("desktop", delivery.Message{Wake: test.first}, noon)
		then := delivery.Message{Wake: test.then}
		if got := rules.Hold(t.Context(), config, "desktop", then, noon.Add(test.after)); key(got) != test.want {
			t.Errorf("%s: %q", test.name, got)
		}
		if got := rules.Hold(t.Context(), config, "phone", then, noon.Add(test.after)); got != "" {
			t.Errorf("%s, at another destination: %q", test.name, got)
		}
	}
}

func TestRulesOnTheWakeAlone(t *testing.T) {
	headless := with(done, func(w *wake.Wake) { w.Session.Headless = true })
	for _, test := range []struct {
		config string
		wake   wake.Wake
		want   string
	}{
		{"", headless, ""},
		{"headless = true", headless, "headless"},
		{"text_only = true", done, "text_only"},
		{"text_only = true", with(done, func(w *wake.Wake) { w.Activity = &wake.Activity{Tools: 1} }), ""},
		{"text_only = true", with(done, func(w *wake.Wake) { w.Activity = nil }), ""},
		{`short_turn = "5s"`, done, "short_turn"},
		{`short_turn = "4s"`, done, ""},
		{`short_turn = "5s"`, with(failure, func(w *wake.Wake) { w.Activity = done.Activity }), ""},
		{"", subagent, "subagents"},
		{"subagents = false", subagent, ""},
		{"[statuses.subagent_complete]\nenabled = true", subagent, ""},
		{"[destinations.desktop]\ntype = 'desktop'\nstatuses = ['subagent_complete']", subagent, ""},
		{"", with(prompt, func(w *wake.Wake) { w.Subagent = subagent.Subagent }), ""},
		{`hours = "11:00-12:01"`, prompt, "hours"},
		{`hours = "22:00-12:00"`, prompt, ""},
	} {
		rules, config := New(), load(t, "[quiet]\n"+test.config)
		if got := rules.Hold(t.Context(), config, "desktop", delivery.Message{Wake: test.wake}, noon.UTC()); key(got) != test.want {
			t.Errorf("%q on %s: %q", test.config, test.wake.Status, got)
		}
		if got := rules.Hold(t.Context(), config, "desktop", delivery.Message{Wake: test.wake, Test: true}, noon); got != "" {
			t.Errorf("%q holds a test: %q", test.config, got)
		}
	}
}

func TestDigestPassesIfAnyOfItWould(t *testing.T) {
	rules, config := New(), load(t, "")
	rules.Sent("desktop", delivery.Message{Wake: failure, Earlier: []wake.Wake{done}}, noon)
	if got := rules.Hold(t.Context(), config, "desktop", delivery.Message{Wake: done, Earlier: []wake.Wake{prompt}}, noon); got != "" {
		t.Error(got)
	}
	if got := rules.Hold(t.Context(), config, "desktop", delivery.Message{Wake: done, Earlier: []wake.Wake{failure}}, noon); key(got) != "same_text" {
		t.Errorf("%q", got)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	rules := New()
	for i := range 1000 {
		rules.Sent("desktop", delivery.Message{Wake: tool(fmt.Sprint(i))}, noon)
	}
	if texts := rules.history[audience{"desktop", "a"}].texts; len(texts) != rememberedTexts {
		t.Errorf("%d texts", len(texts))
	}
	rules.Sent("phone", delivery.Message{Wake: done}, noon.Add(2*memory))
	if len(rules.history) != 1 {
		t.Errorf("%d audiences", len(rules.history))
	}
}

func TestLookingNeedsEvidence(t *testing.T) {
	h := testrig.NewBareHome(t)
	agentPane := h.StartPane("work", "cat")
	m := delivery.Message{Wake: prompt, Origin: spool.Origin{Pane: agentPane.Ref()}}
	config := load(t, "[quiet]\nlooking = '10m'\n[destinations.phone]\ntype = 'desktop'\nafter = '2m'")
	hold := func(destination string, now time.Time) string {
		return key(New().Hold(t.Context(), config, destination, m, now))
	}
	if got := hold("desktop", time.Now()); got != "" {
		t.Errorf("with nobody attached: %q", got)
	}
	h.Attach("work")
	testrig.Eventually(t, "the rule to hold", func() bool { return hold("desktop", time.Now()) == "looking" })
	if got := hold("desktop", time.Now().Add(11*time.Minute)); got != "" {
		t.Errorf("after the person walked away: %q", got)
	}
	if got := hold("phone", time.Now()); got != "" {
		t.Errorf("an escalation: %q", got)
	}
	h.Tmux("new-window", "-t", "work", "cat")
	if got := hold("desktop", time.Now()); got != "" {
		t.Errorf("in another window: %q", got)
	}
}
