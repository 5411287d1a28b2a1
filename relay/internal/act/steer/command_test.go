package steer

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program/claude/screen"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

func TestMistakesTouchNoPane(t *testing.T) {
	for says, commands := range map[string][]Command{
		"unknown verb":  {{}, {Verb: "press"}},
		"needs text":    {{Verb: fleet.VerbType}, {Verb: fleet.VerbClearThen, Text: " \x1b[0m\n"}},
		"takes no text": {{Verb: fleet.VerbEnter, Text: "x"}, {Verb: fleet.VerbSnapshot, Text: "x"}},
		"number":        {{Verb: fleet.VerbChoose}, {Verb: fleet.VerbChoose, Text: "0"}, {Verb: fleet.VerbChoose, Text: "1,2"}},
		"the limit":     {{Verb: fleet.VerbType, Text: strings.Repeat("x", fleet.MaxTyped+1)}},
		"--raw": {
			{Verb: fleet.VerbType, Text: "!ls"},
			{Verb: fleet.VerbType, Text: " \n\t!ls"},
			{Verb: fleet.VerbType, Text: "\x00\x1b[1m!ls"},
			{Verb: fleet.VerbType, Text: "\ufeff\u200b!ls"},
			{Verb: fleet.VerbClearThen, Text: "!ls"},
		},
	} {
		for _, c := range commands {
			_, err := Run(t.Context(), Agent{Terminal: screen.Terminal{}}, c, nil)
			if wantError(t, err, nil, says); (fleet.CheckSend(c.Verb, c.Text) == nil) != (says == "--raw") {
				t.Errorf("%.20q: Check gives %v", c.Text, fleet.CheckSend(c.Verb, c.Text))
			}
		}
	}
}

// frozen shows a recorded screen, and keeps what is typed.
func frozen(t *testing.T, recording string) *session {
	t.Parallel()
	h := testrig.NewBareHome(t)
	path := filepath.Join(testrig.Root(), "internal/program/claude/screen/testdata", recording+".txt")
	p := h.StartPane("frozen", "sh", "-c", "cat "+plain.Quote(path)+`; stty raw -echo; exec cat >"$HOME/typed"`)
	var info proc.Info
	testrig.Eventually(t, "the screen", func() bool { info, _ = proc.Lookup(p.PID); return info.Name == "cat" })
	t.Cleanup(func() {
		if typed := h.Read(h.Dir + "/typed"); typed != "" {
			t.Errorf("a refusal typed %q", typed)
		}
	})
	return &session{Pane: p, t: t, home: h, agent: Agent{Pane: tmuxRef(p), Process: info.ID, Terminal: screen.Terminal{}}}
}

func TestRefusalsTypeNothing(t *testing.T) {
	p := buildPrompt()
	for _, c := range []struct {
		screen  string
		command Command
		kind    error
		says    string
	}{
		{"current/busy", Command{Verb: fleet.VerbClearThen, Text: "next"}, fleet.ErrNotNow, "is working"},
		{"current/ask-other", Command{Verb: fleet.VerbChoose, Text: "1"}, fleet.ErrNotNow, "text field"},
		{"current/held-ask", Command{Verb: fleet.VerbEnter}, fleet.ErrNotNow, "behind the draft"},
		{"current/model", Command{Verb: fleet.VerbEnter, Awaited: &p}, fleet.ErrNotNow, "which the open menu may be"},
		{"current/shell", Command{Verb: fleet.VerbSubmit}, nil, "--raw"},
		{"old/fresh", Command{Verb: fleet.VerbEnter}, nil, "nothing to submit"},
		{"old/search", Command{Verb: fleet.VerbType, Text: "next"}, fleet.ErrNotNow, "menu"},
		{"current/teammate-view", Command{Verb: fleet.VerbClearThen, Text: "next"}, fleet.ErrNotNow, "subagent or teammate"},
		{"current/subagent-draft", Command{Verb: fleet.VerbEnter}, fleet.ErrNotNow, "subagent or teammate"},
		{"current/agents-list", Command{Verb: fleet.VerbType, Text: "next"}, fleet.ErrNotNow, "background sessions"},
		{"current/side-question", Command{Verb: fleet.VerbType, Text: "next"}, fleet.ErrNotNow, "menu"},
		{"current/network", Command{Verb: fleet.VerbType, Text: "next"}, fleet.ErrNotNow, "in the sandbox?"},
		{"none", Command{Verb: fleet.VerbType, Text: "next"}, fleet.ErrNotNow, "neither an input box nor a dialog"},
	} {
		t.Run(c.screen, func(t *testing.T) { frozen(t, c.screen).refuses(c.command, c.kind, c.says) })
	}
	t.Run("input off", func(t *testing.T) {
		s := frozen(t, "current/idle")
		s.home.Tmux("select-pane", "-d", "-t", s.ID)
		s.refuses(Command{Verb: fleet.VerbType, Text: "next"}, nil, "is off")
	})
	t.Run("caller gone", func(t *testing.T) {
		s := frozen(t, "current/idle")
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := Run(ctx, s.agent, Command{Verb: fleet.VerbType, Text: "next"}, nil)
		wantError(t, err, nil, "canceled")
	})
}

func TestAnswerDialogRefusals(t *testing.T) {
	for _, c := range []struct {
		screen   string
		prompt   wake.Prompt
		decision fleet.Decision
		kind     error
		says     string
	}{
		{"current/idle", buildPrompt(), fleet.Allow, fleet.ErrSettled, "not on the screen"},
		{"current/wrap", buildPrompt(), fleet.Allow, fleet.ErrNotNow, "not the one"},
		{"current/amend-written", buildPrompt(), fleet.Allow, fleet.ErrNotNow, "a person is typing"},
		{"current/permission", buildPrompt(), fleet.Respond, nil, "no option for --reply"},
		{"old/permission", wake.Prompt{Kind: wake.PromptPermission}, fleet.Allow, nil, "names its tool"},
	} {
		t.Run(c.screen, func(t *testing.T) {
			s := frozen(t, c.screen)
			wantError(t, AnswerDialog(t.Context(), s.agent, c.prompt, fleet.Reply{Decision: c.decision}, nil), c.kind, c.says)
		})
	}
}
