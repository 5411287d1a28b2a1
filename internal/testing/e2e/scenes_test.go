// Package e2e runs the built programs as users do, most of it with the real Claude Code in real tmux.
package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// stage is one real agent whose wakes go to an orchestrator command.
type stage struct {
	*testrig.Home
	pane  testrig.Pane
	inbox testrig.Inbox
	read  int
}

func newStage(t *testing.T, client testrig.Client, config string, args ...string) *stage {
	s := emptyStage(t, client, config)
	s.pane = s.StartClaude("warden-main", args...)
	return s
}

func emptyStage(t *testing.T, client testrig.Client, config string) *stage {
	t.Parallel()
	s := &stage{Home: testrig.NewHome(t)}
	s.InstallClaude(client)
	s.inbox = s.NewInbox("boss")
	s.Config(config + s.inbox.Table)
	s.Must("register-hooks")
	return s
}

func headline(w wake.Wake) string { return fmt.Sprint(w.Trigger, " ", w.Status, " ", w.State) }

// expect takes the orchestrator's next wake, which must have this trigger, status and state.
func (s *stage) expect(want string) wake.Wake {
	s.T.Helper()
	w := s.inbox.Await(s.read + 1)[s.read]
	s.read++
	if headline(w) != want {
		s.T.Fatalf("wake %d is %q, want %q:\n%s", s.read, headline(w), want, w.Text(wake.TextOptions{}))
	}
	return w
}

const (
	done       = "response_complete task_complete idle"
	question   = "ask_user_question question awaiting_user_input"
	answered   = "ask_user_question_answered answered answer_submitted"
	permission = "permission_prompt permission permission_prompt"
	plan       = "plan_ready plan_ready awaiting_user_input"
	ended      = "session_end session_end terminated"
)

func (s *stage) expectResponse(text string) wake.Wake {
	s.T.Helper()
	w := s.expect(done)
	if w.Response != text {
		s.T.Fatalf("the response is %q, want %q", w.Response, text)
	}
	return w
}

// play has the orchestrator type the prompt.
func (s *stage) play(scene string) {
	s.T.Helper()
	s.Must("send", "warden-main", "type", "play:"+scene)
}

// finish ends the session; its wake being the next one shows that no other came.
func (s *stage) finish() wake.Wake {
	s.T.Helper()
	s.pane.Say("/exit")
	return s.expect(ended)
}

func (s *stage) agent() fleet.Agent {
	s.T.Helper()
	agent, err := fleet.Find(s.Status().Agents, "warden-main")
	if err != nil {
		s.T.Fatal(err)
	}
	return agent
}

func (s *stage) awaitState(state wake.State) {
	s.T.Helper()
	testrig.Eventually(s.T, "state "+string(state), func() bool { return s.agent().State == state })
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func hasLine(lines []string, text string) bool {
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) })
}

const textScene = "## Result\n\nThe **cache** is already warm.\nNothing had to change.\n\n- 한글, 日本語 and émoji 🎉 stay whole"

func TestFinishedTurns(t *testing.T) {
	s := newStage(t, testrig.Current, "[[agents]]\nagent_id = \"warden\"\ntmux_session_name = \"warden-*\"\n")
	s.pane.Say("play:text")
	w := s.expectResponse(textScene)
	equal(t, "agent", w.Session.AgentID+" "+w.Session.TmuxSessionName+" "+w.Session.Pane, "warden warden-main "+s.pane.ID)
	equal(t, "pressure", *w.ContextPressure, wake.ContextPressure{Percent: 2, Level: wake.PressureOK})
	if !hasLine(w.PaneDelta, "play:text") || hasLine(w.PaneDelta, "────") || hasLine(w.PaneDelta, "\x1b") {
		t.Errorf("pane delta: %q", w.PaneDelta)
	}

	s.play("edit")
	s.Must("answer", s.expect(permission).ID, "--allow")
	activity := *s.expectResponse("Created notes.txt and checked it.").Activity
	equal(t, "activity", activity, wake.Activity{NewFiles: 1, Commands: 1, Tools: 2, DurationMS: max(activity.DurationMS, 1)})

	s.play("review")
	s.expect("response_complete review_complete idle")

	s.play("fail")
	s.Must("answer", s.expect(permission).ID, "--allow")
	s.expectResponse("That folder does not exist.")

	s.play("full")
	equal(t, "percent of a million", s.expectResponse("The context is filling up.").ContextPressure.Percent, 15)

	for range 2 {
		s.Must("send", "warden", "type", "Done.")
		s.expectResponse("Heard: Done.")
	}

	s.Must("send", "warden", "type", "/compact")
	s.expect("pre_compact compacting working")
	s.awaitState(wake.StateIdle)

	s.Must("send", "warden", "clear_then", "afresh")
	after := s.expect(done)
	if after.Session.Handle != w.Session.Handle || after.Session.SessionID == w.Session.SessionID {
		t.Errorf("/clear made %+v of %+v", after.Session, w.Session)
	}
	s.finish()
	equal(t, "agents", len(s.Status().Agents), 1)
}

func TestDialogs(t *testing.T) {
	s := newStage(t, testrig.Current, "")
	s.play("ask")
	w := s.expect(question)
	equal(t, "option", w.Prompt.Questions[0].Options[1], wake.Option{Label: "SQLite", Description: "One file, no server"})
	s.pane.Choose("One file, no server", "2")
	equal(t, "answer", s.expect(answered).Answers[0].Answer, "SQLite")
	s.expectResponse("Going with your choice.")
	s.refused("already settled by the keyboard", "answer", w.ID, "--reply", "1")

	s.play("ask-two")
	w = s.expect(question)
	s.refused("no bare allow", "answer", w.ID, "--allow")
	s.refused("no option 4", "answer", w.ID, "--reply", "1", "--reply", "1,4")
	s.refused("one --reply for each", "answer", w.ID, "--reply", "1")
	s.refused("dialog", "send", "warden-main", "type", "hurry up")
	s.Must("stop") // the waiting prompt outlives the relay
	s.Must("answer", w.ID, "--reply", `Plain "files" & $(more)`, "--reply", "1,3")
	equal(t, "answers", fmt.Sprint(s.expect(answered).Answers), `[{Which database should the service use? Plain "files" & $(more)} {Which checks should run before a merge? Lint, E2E}]`)
	s.expectResponse("Both answers are noted.")
	s.refused("already settled by cli", "answer", w.ID, "--reply", "1", "--reply", "1")

	s.play("permission")
	w = s.expect(permission)
	contains(t, s.Must("show", w.ID), "mkdir -p build && touch")
	s.refused("--prompt", "send", "warden-main", "enter")
	s.refused("--prompt", "send", "warden-main", "choose", "1")
	s.Must("answer", w.ID, "--deny", "Use the out folder")
	s.expectResponse("The build step is over.")
	equal(t, "the model heard the reason", s.Model().Heard("Use the out folder"), true)
	equal(t, "the denied tool ran", s.exists("build"), false)

	s.play("permission")
	s.expect(permission)
	s.pane.Choose("Do you want to proceed?", "Escape")
	s.expect("interrupted interrupted idle")

	s.play("permission")
	s.Must("answer", s.expect(permission).ID, "--always")
	s.expectResponse("The build step is over.")
	equal(t, "the allowed tool ran", s.exists("build/stamp"), true)
	s.play("permission")
	s.expectResponse("The build step is over.")

	s.play("plan")
	w = s.expect(plan)
	equal(t, "plan", w.Prompt.Plan, "# Split the parser\n\n1. Move the lexer\n2. Add tests\n")
	s.Must("answer", w.ID, "--deny", "Add a step for docs")
	s.expectResponse("The plan step is over.")
	equal(t, "the model heard the feedback", s.Model().Heard("Add a step for docs"), true)
	s.finish()
}

func (s *stage) refused(because string, args ...string) {
	s.T.Helper()
	if result := s.Run(args...); result.Code != 1 || !strings.Contains(result.Stderr, because) {
		s.T.Fatalf("wakerelay %q: %+v, want a refusal with %q", args, result, because)
	}
}

func (s *stage) exists(path string) bool {
	return s.Exec(s.Command("test", "-e", path)).Code == 0
}

func TestErrorsAndInterruption(t *testing.T) {
	s := newStage(t, testrig.Current, "")
	for _, c := range []struct{ scene, status, message string }{
		{"auth-error", "api_error", "Invalid API key"},
		{"overloaded", "api_error_overloaded", "529"},
		{"rate-limit", "api_error_overloaded", "429"},
	} {
		s.play(c.scene)
		if w := s.expect("api_error " + c.status + " error"); !strings.Contains(w.Message, c.message) || w.Response != "" {
			t.Errorf("%s: message %q, response %q", c.scene, w.Message, w.Response)
		}
	}
	s.play("slow")
	equal(t, "state", s.agent().State, wake.StateWorking)
	s.Must("send", "warden-main", "esc")
	s.expect("interrupted interrupted idle")

	s.play("slow")
	testrig.Kill(s.pane.PID)
	s.expect("session_lost session_lost terminated")
	s.refused("has ended", "send", "warden-main", "type", "hello")
	equal(t, "wakes", len(s.inbox.Wakes()), s.read)
}

func TestBackgroundWork(t *testing.T) {
	s := newStage(t, testrig.Current, "")
	s.Model().Scene("review", `[{"delay":2,"blocks":[{"type":"text","text":"Looked around."}]}]`)
	s.play("subagent")
	s.expect(done) // after the subagent, and not when it was started
	equal(t, "the Stop while it ran", slices.ContainsFunc(s.Wakes(), func(w wake.Wake) bool {
		return w.Response == "The helper was started." && w.State == wake.StateWorking
	}), true)

	s.play("subagent-permission")
	w := s.expect(permission)
	equal(t, "subagent", w.Subagent.Type, "general-purpose")
	s.Must("answer", w.ID, "--allow")
	s.expect(done)
	equal(t, "the subagent's tool ran", s.exists("build/stamp"), true)

	s.play("background")
	equal(t, "background task", s.expectResponse("The build runs in the background.").BackgroundTasks[0].Type, "shell")
	s.expect(done)
	s.finish()
}

func TestAQueuedPromptAndTheIdleNotice(t *testing.T) {
	s := emptyStage(t, testrig.Current, "")
	s.Write(s.Dir+"/.claude.json", strings.Replace(s.Read(s.Dir+"/.claude.json"), "{", `{"messageIdleNotifThresholdMs":1000,`, 1))
	s.pane = s.StartClaude("warden-main")
	release := s.Model().Hold("held", "Done.")
	s.play("held")
	s.Must("send", "warden-main", "type", "then play:held")
	release()
	s.expect("response_complete task_complete working")
	equal(t, "state", s.agent().State, wake.StateWorking)
	release()
	s.expectResponse("Done.")
	idle := s.Next(wake.TriggerIdle)
	equal(t, "the idle notice", s.Show(idle.ID).Deliveries[0].Detail, "it has this turn's wake")

	s.play("held")
	s.Must("send", "warden-main", "type", "then play:held")
	s.pane.Press("Escape")
	s.expect("interrupted interrupted working")

	// With its pane killed the client has no terminal, and is the same agent still.
	s.Tmux("kill-session", "-t", "warden-main")
	last := s.inbox.Await(s.read + 1)[s.read]
	equal(t, "its last wake", fmt.Sprint(last.State, " ", last.Session.AgentID, " ", last.Session.Headless), "terminated warden-main false")
}

func TestOldClient(t *testing.T) {
	s := newStage(t, testrig.Old, "")
	s.pane.Say("play:text")
	equal(t, "percent of 200,000", s.expectResponse(textScene).ContextPressure.Percent, 10)
	for range 2 {
		s.Must("send", "warden-main", "type", "Done.")
		s.expectResponse("Heard: Done.")
	}
	s.play("full")
	equal(t, "pressure", *s.expectResponse("The context is filling up.").ContextPressure, wake.ContextPressure{Percent: 75, Level: wake.PressureWarning})

	s.play("ask")
	s.Must("answer", s.expect(question).ID, "--reply", "sqlite")
	equal(t, "answer", s.expect(answered).Answers[0].Answer, "SQLite")
	s.expectResponse("Going with your choice.")

	s.play("permission")
	s.Must("answer", s.expect(permission).ID, "--deny", "Not now")
	s.expectResponse("The build step is over.")

	s.play("auth-error")
	s.expect("api_error api_error error")
	s.play("rate-limit")
	s.expect("api_error api_error_overloaded error")

	// This version has no Interrupt event.
	s.play("permission")
	s.expect(permission)
	s.pane.Choose("Do you want to proceed?", "Escape")
	s.expect("interrupted interrupted idle")
	s.play("slow")
	s.Must("send", "warden-main", "esc")
	s.expect("interrupted interrupted idle")

	testrig.Kill(s.pane.PID)
	s.expect("session_lost session_lost terminated")
}
