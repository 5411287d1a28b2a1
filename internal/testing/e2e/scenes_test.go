// Package e2e runs the built programs as users do, most of it with the real Claude Code in real tmux.
package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/conformance"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// stage is a real Claude Code, for what is peculiar to it. Package conformance has the scenes that fit every program.
type stage struct{ *conformance.Stage }

func newStage(t *testing.T, client testrig.Client, config string, args ...string) stage {
	s := emptyStage(t, client, config)
	s.Pane = s.StartClaude(conformance.Session, args...)
	return s
}

func emptyStage(t *testing.T, client testrig.Client, config string) stage {
	t.Parallel()
	s := stage{conformance.NewStage(t, config)}
	s.InstallClaude(client)
	s.Must("register-hooks")
	return s
}

// finish ends the session. Its wake must be the next one, which shows that no other came.
func (s stage) finish() {
	s.T.Helper()
	s.Pane.Say("/exit")
	s.Expect(conformance.Ended)
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func TestBackgroundWork(t *testing.T) {
	s := newStage(t, testrig.Current, "")
	s.Model().Scene("review", `[{"delay":2,"blocks":[{"type":"text","text":"Looked around."}]}]`)
	s.Play("subagent")
	s.Expect(conformance.Done) // after the subagent, and not when it was started
	equal(t, "the Stop while it ran", slices.ContainsFunc(s.Wakes(), func(w wake.Wake) bool {
		return w.Response == "The helper was started." && w.State == wake.StateWorking
	}), true)

	s.Play("subagent-permission")
	w := s.Expect(conformance.Permission)
	equal(t, "subagent", w.Subagent.Type, "general-purpose")
	s.Must("answer", w.ID, "--allow")
	s.Expect(conformance.Done)
	equal(t, "the subagent's tool ran", s.Exists("build/stamp"), true)

	s.Play("background")
	equal(t, "background task", s.ExpectResponse("The build runs in the background.").BackgroundTasks[0].Type, "shell")
	s.Expect(conformance.Done)
	s.finish()
}

func TestAQueuedPromptAndTheIdleNotice(t *testing.T) {
	s := emptyStage(t, testrig.Current, "")
	s.Write(s.Dir+"/.claude.json", strings.Replace(s.Read(s.Dir+"/.claude.json"), "{", `{"messageIdleNotifThresholdMs":1000,`, 1))
	s.Pane = s.StartClaude("warden-main")
	release := s.Model().Hold("held", "Done.")
	s.Play("held")
	s.Must("send", "warden-main", "type", "then play:held")
	release()
	s.Expect("response_complete task_complete working")
	equal(t, "state", s.Agent().State, wake.StateWorking)
	release()
	s.ExpectResponse("Done.")
	idle := s.Next(wake.TriggerIdle)
	equal(t, "the idle notice", s.Show(idle.ID).Deliveries[0].Detail, "it has this turn's wake")

	s.Play("held")
	s.Must("send", "warden-main", "type", "then play:held")
	s.Pane.Press("Escape")
	s.Expect("interrupted interrupted working")

	// With its pane killed the client has no terminal, and is the same agent still.
	s.Tmux("kill-session", "-t", "warden-main")
	last := s.Take()
	equal(t, "its last wake", fmt.Sprint(last.State, " ", last.Session.AgentID, " ", last.Session.Headless), "terminated warden-main false")
}
