package hooks_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

type fields = testrig.Payload

// session plays one agent's events to the built hook.
type session struct {
	*testrig.Home
	id, transcript string
	env            []string
	records        int
}

func newSession(t *testing.T) *session {
	t.Parallel()
	h := testrig.NewHome(t)
	return &session{Home: h, id: "one", transcript: h.Root + "/transcript.jsonl"}
}

func (s *session) payload(event string, more fields) string {
	all := fields{"transcript_path": s.transcript}
	for name, value := range more {
		all[name] = value
	}
	return s.Event(s.id, event, all)
}

func (s *session) fire(event string, more fields) string {
	s.T.Helper()
	return s.Hook(s.payload(event, more), s.env...)
}

func (s *session) fireAtOnce(times int, event string, more fields) {
	var hooks sync.WaitGroup
	for range times {
		hooks.Go(func() { s.fire(event, more) })
	}
	hooks.Wait()
}

// waiter is a hook of an interactive session, which may wait for an answer.
type waiter struct {
	*exec.Cmd
	output bytes.Buffer
	exited chan struct{}
}

func (s *session) start(event string, more fields) *waiter {
	w := &waiter{Cmd: s.Command("wakerelay-hook"), exited: make(chan struct{})}
	w.Env = append(append(w.Env, "CLAUDE_CODE_ENTRYPOINT=cli"), s.env...)
	w.Stdin, w.Stdout = strings.NewReader(s.payload(event, more)), &w.output
	if err := w.Start(); err != nil {
		s.T.Fatal(err)
	}
	go func() {
		_ = w.Wait()
		close(w.exited)
	}()
	return w
}

// end waits for the hook to exit, and returns what it printed.
func (s *session) end(w *waiter) string {
	s.T.Helper()
	testrig.Eventually(s.T, "the hook to exit", func() bool {
		select {
		case <-w.exited:
			return true
		default:
			return false
		}
	})
	equal(s.T, "exit code", w.ProcessState.ExitCode(), 0)
	return strings.TrimSpace(w.output.String())
}

func (s *session) record(kind, content, more string) {
	s.records++
	file, err := os.OpenFile(s.transcript, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		s.T.Fatal(err)
	}
	defer file.Close()
	usage := fmt.Sprintf(`"usage":{"input_tokens":%d}`, 20_000*s.records)
	fmt.Fprintf(file, `{"type":%q,"uuid":"u%d",%s"message":{"content":%s,%s}}`+"\n", kind, s.records, more, content, usage)
}

func (s *session) userSays(text string)  { s.record("user", strconv.Quote(text), "") }
func (s *session) agentSays(text string) { s.record("assistant", strconv.Quote(text), "") }
func (s *session) agentCalls(tool string) {
	s.record("assistant", fmt.Sprintf(`[{"type":"tool_use","id":"t","name":%q}]`, tool), "")
}

// expect checks the journal, each wake given as its trigger and state, and a response if it has one.
func (s *session) expect(want ...string) []wake.Wake {
	s.T.Helper()
	wakes := s.Wakes()
	var got []string
	for _, w := range wakes {
		got = append(got, strings.TrimSpace(fmt.Sprint(w.Trigger, " ", w.State, " ", w.Response)))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		s.T.Fatalf("the journal has %q, want %q", got, want)
	}
	return wakes
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func stop(turn, text string) fields {
	return fields{"prompt_id": turn, "last_assistant_message": text}
}

func bash(command string) fields {
	return fields{"tool_name": "Bash", "tool_input": fields{"command": command}}
}

func with(base, more fields) fields {
	all := fields{}
	for _, part := range []fields{base, more} {
		for name, value := range part {
			all[name] = value
		}
	}
	return all
}

var question = fields{"tool_name": "AskUserQuestion", "tool_input": fields{"questions": []fields{
	{"question": "Which?", "header": "Pick", "options": []fields{{"label": "A"}, {"label": "B"}}},
}}}
