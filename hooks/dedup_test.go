package hooks_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	sessions "github.com/wakerelay/wakerelay/internal/storage/session"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestOneEventFiredSeveralTimesIsOneWake(t *testing.T) {
	s := newSession(t)
	s.fireAtOnce(3, "SessionStart", fields{"source": "startup"})
	s.fireAtOnce(2, "UserPromptSubmit", fields{"prompt_id": "1", "prompt": "go"})
	s.fireAtOnce(4, "PermissionRequest", bash("ls"))
	s.fireAtOnce(3, "PostToolUse", with(bash("ls"), fields{"tool_use_id": "t1"}))
	s.fireAtOnce(4, "Stop", stop("1", "Done."))
	s.fireAtOnce(2, "Notification", fields{"notification_type": "idle_prompt"})
	s.fireAtOnce(2, "StopFailure", fields{"prompt_id": "2", "error": "rate_limit"})
	s.fireAtOnce(3, "SessionEnd", fields{"reason": "other"})
	wakes := s.expect("session_start idle", "permission_prompt permission_prompt", "tool_used working",
		"response_complete idle Done.", "idle_prompt idle", "api_error error", "session_end terminated")
	equal(t, "commands in the session", wakes[6].Activity.Commands, 1)
	left, _ := os.ReadDir(s.Dirs.Sessions())
	equal(t, "session files left", len(left), 0)
}

func TestAQuestionsThreeEventsAreOneWakeInAnyOrder(t *testing.T) {
	s := newSession(t)
	notice := fields{"notification_type": "permission_prompt"}
	answered := with(question, fields{"tool_response": fields{"answers": fields{"Which?": "B"}}})
	s.fire("PreToolUse", with(question, fields{"tool_use_id": "t1"}))
	s.fire("PermissionRequest", question)
	s.fire("Notification", notice)
	s.fire("PostToolUse", with(answered, fields{"tool_use_id": "t1"}))
	s.fire("Notification", notice)

	s.fire("PermissionRequest", question)
	s.fire("PreToolUse", with(question, fields{"tool_use_id": "t2"}))
	wakes := s.expect("ask_user_question awaiting_user_input", "ask_user_question_answered answer_submitted", "ask_user_question awaiting_user_input")
	equal(t, "answer", wakes[1].Answers[0].Answer, "B")
}

func TestRecurrencesAreNew(t *testing.T) {
	s := newSession(t)
	s.fire("Stop", stop("1", "Done."))
	s.fire("Stop", stop("2", "Done."))
	s.fire("Stop", with(stop("2", "Done."), fields{"stop_hook_active": true}))
	for range 2 {
		s.fire("PermissionRequest", bash("make"))
		s.fire("PostToolUse", bash("make"))
	}
	s.fire("Interrupt", fields{"prompt_id": "3"})
	s.fire("Interrupt", fields{"prompt_id": "4"})
	const done, asks, ran = "response_complete idle Done.", "permission_prompt permission_prompt", "tool_used working"
	s.expect(done, done, done, asks, ran, asks, ran, "interrupted idle", "interrupted idle")
}

func TestAQueuedPromptThatTheScreenDoesNotShowLeavesTheAgentIdle(t *testing.T) {
	s := newSession(t)
	s.fire("UserPromptSubmit", fields{"prompt_id": "1", "prompt": "go"})
	s.fire("UserPromptSubmit", fields{"prompt_id": "1", "prompt": "taken back"})
	s.fire("Stop", stop("1", "Done."))
	s.expect("response_complete idle Done.")
}

func TestIdleIsToldOncePerIdlePeriod(t *testing.T) {
	s := newSession(t)
	inbox := s.NewInbox("boss")
	s.Config(inbox.Table)
	idle := fields{"notification_type": "idle_prompt"}
	s.fire("Notification", idle)
	s.fire("Notification", idle)
	s.fire("Stop", stop("1", "Done."))
	s.fire("Notification", fields{"message": "Claude is waiting for your input"})
	s.fire("Notification", fields{"notification_type": "auth_success"})
	s.fire("PreCompact", fields{"trigger": "manual"})
	s.fire("Notification", idle)
	wakes := s.expect("idle_prompt idle", "response_complete idle Done.", "idle_prompt idle", "pre_compact working", "idle_prompt idle")
	equal(t, "the one after a compaction", inbox.Await(4)[3].ID, wakes[4].ID)
	equal(t, "what wait gives after the turn", testrig.Decode[wake.Wake](s.Home, s.Must("wait", "--json", "--after", wakes[1].ID)).ID, wakes[3].ID)
	equal(t, "the first, with no turn before it", inbox.Await(2)[0].ID, wakes[0].ID)
	equal(t, "the second", s.Show(wakes[2].ID).Deliveries[0].Detail, "it has this turn's wake")
}

func TestLightweightSendsRepeatsWithTheLeastContext(t *testing.T) {
	s := newSession(t)
	s.Config("[hook_settings]\ndedup_mode = \"lightweight\"\nmin_context_lines = 2\n")
	pane := s.StartPane("work", "sh", "-c", "seq 9; cat")
	pane.Await("9")
	s.env = pane.Env
	s.fire("Stop", stop("1", "Done."))
	s.fire("Stop", stop("1", "Done."))
	s.fire("PermissionRequest", bash("ls"))
	s.fire("PermissionRequest", bash("ls"))
	const done, asks = "response_complete idle Done.", "permission_prompt permission_prompt"
	wakes := s.expect(done, done, asks, asks)
	equal(t, "lines", [2]int{len(wakes[0].PaneDelta), len(wakes[1].PaneDelta)}, [2]int{9, 2})
	equal(t, "repeat", [2]bool{wakes[0].Repeat, wakes[1].Repeat}, [2]bool{false, true})
	equal(t, "a repeat's action", wakes[3].Actions[0], wakes[2].Actions[0])
	equal(t, "open prompts", len(s.Status().Agents[0].OpenPrompts), 1)
}

func TestSessionStateGoesAfterADay(t *testing.T) {
	s := newSession(t)
	for _, s.id = range []string{"gone", "living"} {
		s.fire("Stop", stop("1", "Done."))
	}
	files, _ := filepath.Glob(s.Dirs.Sessions() + "/*")
	for _, file := range files {
		if err := os.Chtimes(file, time.Time{}, time.Now().Add(-25*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	sessions.Sweep(s.Dirs, []string{"living"})
	left, _ := filepath.Glob(s.Dirs.Sessions() + "/*")
	equal(t, "files left", 2*len(left), len(files))
}
