package steer

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/claude/screen"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// session is a real client whose hooks write their payloads to a file.
type session struct {
	testrig.Pane
	t     *testing.T
	home  *testrig.Home
	agent Agent
}

func bothClients(t *testing.T, test func(*session, testrig.Client)) {
	t.Parallel()
	for _, client := range []testrig.Client{testrig.Current, testrig.Old} {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			s := install(t, client)
			s.start("")
			test(s, client)
		})
	}
}

// start runs the client under a shell, as people do, so that it can be suspended and leave the pane behind.
func (s *session) start(flags string) {
	s.Pane = s.home.StartPane("warden", "bash", "--norc")
	s.Press("start-claude"+flags, "Enter")
	s.agent = Agent{Pane: tmuxRef(s.Pane), Process: s.process(), Terminal: screen.Terminal{}}
	s.idle()
	s.say("hello") // the first turn is slow
	s.Await("Heard: hello")
	s.idle()
}

func install(t *testing.T, client testrig.Client) *session {
	h := testrig.NewBareHome(t)
	h.InstallClaude(client)
	hook := `[{"hooks":[{"type":"command","command":"cat >>$HOME/events; echo >>$HOME/events"}]}]`
	h.Write(h.Dir+"/.claude/settings.json", `{"hooks":{"UserPromptSubmit":`+hook+`,"SessionStart":`+hook+`}}`)
	h.Script("start-claude", `echo $$ >"$HOME/pid"; exec claude --permission-mode default "$@"`)
	return &session{t: t, home: h}
}

func tmuxRef(p testrig.Pane) pane.Ref {
	fields := strings.Split(strings.TrimPrefix(p.Env[0], "TMUX="), ",")
	server, _ := strconv.Atoi(fields[1])
	return pane.Ref{Kind: pane.Tmux, Socket: fields[0], ServerPID: server, ID: p.ID}
}

func (s *session) process() proc.ID {
	var info proc.Info
	testrig.Eventually(s.t, "the client to start", func() (running bool) {
		pid, _ := strconv.Atoi(strings.TrimSpace(s.home.Read(s.home.Dir + "/pid")))
		info, running = proc.Lookup(pid)
		return running
	})
	return info.ID
}

// events lists a field of the payloads that have it.
func (s *session) events(field string) []string {
	var values []string
	for line := range strings.Lines(s.home.Read(s.home.Dir + "/events")) {
		if value := gjson.Get(line, field); value.Exists() && gjson.Valid(line) {
			values = append(values, value.Str)
		}
	}
	return values
}

func (s *session) lastPrompt() string {
	prompts := s.events("prompt")
	return strings.TrimSpace(prompts[len(prompts)-1])
}

type fileWitness struct {
	*session
	seen map[string]int
}

func (w fileWitness) Submitted(ctx context.Context) error { return w.next(ctx, "prompt") }
func (w fileWitness) Cleared(ctx context.Context) error   { return w.next(ctx, "source") }

func (w fileWitness) next(ctx context.Context, field string) error {
	for len(w.events(field)) == w.seen[field] {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

func (s *session) run(c Command) error {
	w := fileWitness{s, map[string]int{"prompt": len(s.events("prompt")), "source": len(s.events("source"))}}
	_, err := Run(s.t.Context(), s.agent, c, w)
	return err
}

func (s *session) must(c Command) {
	s.t.Helper()
	if err := s.run(c); err != nil {
		s.t.Fatalf("%s %.40q: %v", c.Verb, c.Text, err)
	}
}

func (s *session) say(text string) {
	s.t.Helper()
	s.must(Command{Verb: fleet.VerbType, Text: text})
}

func (s *session) refuses(c Command, kind error, says string) {
	s.t.Helper()
	wantError(s.t, s.run(c), kind, says)
}

// wantError checks that err wraps kind, which may be nil, and none of the other kinds.
func wantError(t *testing.T, err, kind error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Fatalf("got %v, want an error that says %q", err, says)
	}
	for _, other := range []error{fleet.ErrNotNow, fleet.ErrUnconfirmed, fleet.ErrSettled} {
		if errors.Is(err, other) != errors.Is(kind, other) {
			t.Fatalf("got %q, want it to wrap only %v", err, kind)
		}
	}
}

func (s *session) until(what string, holds func(program.Screen) bool) {
	s.t.Helper()
	testrig.Eventually(s.t, what, func() bool {
		capture, err := s.agent.Pane.Capture(s.t.Context(), 0)
		return err == nil && holds(s.agent.Terminal.Read(capture))
	})
}

func (s *session) idle() {
	s.t.Helper()
	s.until("an idle input", func(v program.Screen) bool { return v.Input && v.Dialog == nil && !v.Busy && v.Draft == "" })
}

func (s *session) dialog(p wake.Prompt) {
	s.t.Helper()
	s.until("the dialog", func(v program.Screen) bool { return v.Shows(p) && !v.Input })
}

func (s *session) heard(text string) {
	s.t.Helper()
	testrig.Eventually(s.t, "the model to hear "+text, func() bool { return s.home.Model().Heard(text) })
}

// beforePaste runs a script once, between the reading of the screen and the next paste.
func (s *session) beforePaste(script string) {
	s.agent.Pane.Program = s.home.Script("racing-tmux", fmt.Sprintf(`t() { %s -u -S %s "$@"; }
shown() { until t capture-pane -p -t %s | grep -q "$1"; do sleep 0.02; done; }
case "$*" in *load-buffer*) if rm %s 2>/dev/null; then { %s; } </dev/null; fi;; esac
t "$@"`, testrig.Need(s.t, "tmux"), s.agent.Pane.Socket, s.ID, s.home.Write(s.home.Root+"/armed", ""), script))
}

func bash(command, description string) wake.Prompt {
	input := fmt.Sprintf(`{"command":%q,"description":%q}`, command, description)
	return wake.Prompt{Kind: wake.PromptPermission, ToolName: "Bash", ToolInput: []byte(input)}
}

func buildPrompt() wake.Prompt {
	return bash("mkdir -p build && touch build/stamp", "Make the build folder")
}

func question(text string) wake.Prompt {
	return wake.Prompt{Kind: wake.PromptQuestion, Questions: []wake.Question{{Question: text}}}
}
