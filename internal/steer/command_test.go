package steer

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/plain"
	"github.com/wakerelay/wakerelay/internal/proc"
	"github.com/wakerelay/wakerelay/internal/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestMistakesTouchNoPane(t *testing.T) {
	for says, commands := range map[string][]Command{
		"unknown verb":  {{}, {Verb: "press"}},
		"needs text":    {{Verb: Type}, {Verb: ClearThen, Text: " \x1b[0m\n"}},
		"takes no text": {{Verb: Enter, Text: "x"}, {Verb: Snapshot, Text: "x"}},
		"number":        {{Verb: Choose}, {Verb: Choose, Text: "0"}, {Verb: Choose, Text: "1,2"}},
		"the limit":     {{Verb: Type, Text: strings.Repeat("x", MaxText+1)}},
		"--raw": {
			{Verb: Type, Text: "!ls"},
			{Verb: Type, Text: " \n\t!ls"},
			{Verb: Type, Text: "\x00\x1b[1m!ls"},
			{Verb: Type, Text: "\ufeff\u200b!ls"},
			{Verb: ClearThen, Text: "!ls"},
		},
	} {
		for _, c := range commands {
			_, err := Run(t.Context(), Agent{}, c, nil)
			if wantError(t, err, nil, says); (c.Check() == nil) != (says == "--raw") {
				t.Errorf("%.20q: Check gives %v", c.Text, c.Check())
			}
		}
	}
}

// frozen shows a recorded screen, and keeps what is typed.
func frozen(t *testing.T, recording string) *session {
	t.Parallel()
	h := testrig.NewBareHome(t)
	path := filepath.Join(testrig.Root(), "internal/claude/screen/testdata", recording+".txt")
	p := h.StartPane("frozen", "sh", "-c", "cat "+plain.Quote(path)+`; stty raw -echo; exec cat >"$HOME/typed"`)
	var info proc.Info
	testrig.Eventually(t, "the screen", func() bool { info, _ = proc.Lookup(p.PID); return info.Name == "cat" })
	t.Cleanup(func() {
		if typed := h.Read(h.Dir + "/typed"); typed != "" {
			t.Errorf("a refusal typed %q", typed)
		}
	})
	return &session{Pane: p, t: t, home: h, agent: Agent{Pane: tmuxRef(p), Process: info.ID}}
}

func TestRefusalsTypeNothing(t *testing.T) {
	p := buildPrompt()
	for _, c := range []struct {
		screen  string
		command Command
		kind    error
		says    string
	}{
		{"current/busy", Command{Verb: ClearThen, Text: "next"}, ErrNotNow, "is working"},
		{"current/ask-other", Command{Verb: Choose, Text: "1"}, ErrNotNow, "text field"},
		{"current/held-ask", Command{Verb: Enter}, ErrNotNow, "behind the draft"},
		{"current/model", Command{Verb: Enter, Awaited: &p}, ErrNotNow, "which the open menu may be"},
		{"current/shell", Command{Verb: Submit}, nil, "--raw"},
		{"old/fresh", Command{Verb: Enter}, nil, "nothing to submit"},
		{"old/search", Command{Verb: Type, Text: "next"}, ErrNotNow, "menu"},
		{"none", Command{Verb: Type, Text: "next"}, ErrNotNow, "neither an input box nor a dialog"},
	} {
		t.Run(c.screen, func(t *testing.T) { frozen(t, c.screen).refuses(c.command, c.kind, c.says) })
	}
	t.Run("input off", func(t *testing.T) {
		s := frozen(t, "current/idle")
		s.home.Tmux("select-pane", "-d", "-t", s.ID)
		s.refuses(Command{Verb: Type, Text: "next"}, nil, "is off")
	})
	t.Run("caller gone", func(t *testing.T) {
		s := frozen(t, "current/idle")
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := Run(ctx, s.agent, Command{Verb: Type, Text: "next"}, nil)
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
		{"current/wrap", buildPrompt(), fleet.Allow, ErrNotNow, "not the one"},
		{"current/amend-written", buildPrompt(), fleet.Allow, ErrNotNow, "a person is typing"},
		{"current/permission", buildPrompt(), fleet.Respond, nil, "no option for --reply"},
		{"old/permission", wake.Prompt{Kind: wake.PromptPermission}, fleet.Allow, nil, "names its tool"},
	} {
		t.Run(c.screen, func(t *testing.T) {
			s := frozen(t, c.screen)
			wantError(t, AnswerDialog(t.Context(), s.agent, c.prompt, fleet.Reply{Decision: c.decision}), c.kind, c.says)
		})
	}
}
