package hooks_test

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// answer runs `wakerelay answer` beside the test, which then plays what follows.
func (s *session) answer(args ...string) <-chan testrig.Result {
	result := make(chan testrig.Result, 1)
	go func() { result <- s.Run(append([]string{"answer"}, args...)...) }()
	return result
}

func (s *session) ends(result testrig.Result, code int, saying string) {
	s.T.Helper()
	if result.Code != code || !strings.Contains(result.Stderr, saying) {
		s.T.Errorf("got %+v, want exit %d and %q", result, code, saying)
	}
}

func TestAnAnswerBeforeTheHookWaitsIsKept(t *testing.T) {
	s := newSession(t)
	s.end(s.start("PreToolUse", with(question, fields{"tool_use_id": "t1"})))
	id := s.Next(wake.TriggerQuestion).ID
	first := s.answer(id, "--reply", "2")
	testrig.Eventually(t, "the answer to be posted", func() bool { return s.Read(s.Dirs.Mailboxes()+"/"+id+".answer") != "" })
	s.ends(s.Run("answer", id, "--reply", "1"), 1, "already settled")
	if output := s.end(s.start("PermissionRequest", question)); !strings.Contains(output, `"answers":{"Which?":"B"}`) {
		t.Errorf("the hook printed %s", output)
	}
	s.fire("PostToolUse", with(question, fields{"tool_use_id": "t1", "tool_response": fields{"answers": fields{"Which?": "B"}}}))
	s.ends(<-first, 0, "")
	settled := s.Show(id).Settled
	equal(t, "journal", settled.By+" "+settled.Reply.String(), "cli reply 2")
}

func TestADenyNeverSucceedsWhileTheToolRuns(t *testing.T) {
	s := newSession(t)
	hook := s.start("PermissionRequest", bash("rm -r x"))
	id := s.Next(wake.TriggerPermission).ID
	deny := s.answer(id, "--deny", "No")
	s.end(hook)
	s.fire("PostToolUse", fields{"tool_name": "Bash", "tool_input": fields{"command": "rm -r x", "amended": true}})
	s.fire("Stop", stop("1", "Removed."))
	s.ends(<-deny, 1, "approved first")
	equal(t, "journal", s.Show(id).Settled.By, "the keyboard (approved first, so the tool ran)")

	hook = s.start("PermissionRequest", bash("sleep 600"))
	deny = s.answer(s.Next(wake.TriggerPermission).ID, "--deny", "No")
	s.end(hook)
	s.fire("UserPromptSubmit", fields{"prompt": "typed while it runs"})
	s.ends(<-deny, 3, "unconfirmed")

	hook = s.start("PermissionRequest", bash("ls"))
	deny = s.answer(s.Next(wake.TriggerPermission).ID, "--deny", "Use find")
	equal(t, "output", s.end(hook), `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"deny","message":"Use find"}}}`)
	s.record("user", `[{"type":"tool_result","tool_use_id":"t","is_error":true,"content":"Use find"}]`, "")
	s.ends(<-deny, 0, "")
}

func TestNoHookOutlivesItsPromptOrItsAgent(t *testing.T) {
	s := newSession(t)
	agent := s.Command("sleep", "600")
	if err := agent.Start(); err != nil {
		t.Fatal(err)
	}
	s.env = []string{"CLAUDE_PID=" + strconv.Itoa(agent.Process.Pid)}
	for _, c := range []struct {
		by  string
		end func(*waiter)
	}{
		{"the keyboard (answered)", func(*waiter) { s.fire("PostToolUse", bash("ls")) }},
		{"the keyboard (dismissed)", func(*waiter) { s.fire("Interrupt", nil) }},
		{"the keyboard (dismissed)", func(w *waiter) { _ = w.Process.Signal(syscall.SIGTERM) }},
		{"the end of the session", func(*waiter) { s.fire("SessionEnd", fields{"reason": "other"}) }},
		{"the agent's death", func(*waiter) { _, _ = agent.Process.Kill(), agent.Wait() }},
	} {
		hook := s.start("PermissionRequest", bash("ls"))
		id := s.Next(wake.TriggerPermission).ID
		c.end(hook)
		equal(t, "output", s.end(hook), "")
		s.Status()
		s.ends(s.Run("answer", id, "--allow"), 1, "already settled by "+c.by)
	}
}

func TestAToolThatEndsClosesOnlyItsOwnPrompt(t *testing.T) {
	s := newSession(t)
	s.fire("PermissionRequest", bash("first"))
	s.fire("PermissionRequest", bash("second"))
	s.end(s.start("PermissionRequest", with(bash("third"), fields{"agent_id": "a1", "agent_type": "Plan"})))
	s.fire("PostToolUse", bash("unasked"))
	s.fire("PostToolUse", bash("first"))
	wakes := s.Wakes()
	equal(t, "open", strings.Join(s.Status().Agents[0].OpenPrompts, " "), wakes[1].ID+" "+wakes[2].ID)
	s.fire("Stop", stop("1", "Done."))
	equal(t, "open after the main thread's Stop", strings.Join(s.Status().Agents[0].OpenPrompts, " "), wakes[2].ID)
	equal(t, "that Stop's state", s.Wakes()[5].State, wake.StatePermission)
}

func TestADialogThatOnlyANoticeTellsOfWakes(t *testing.T) {
	s := newSession(t)
	s.fire("Notification", fields{"notification_type": "permission_prompt", "message": "Claude needs your permission"})
	s.fire("PostToolUse", bash("ls"))
	s.fire("PermissionRequest", fields{"tool_name": "mcp__shop__order"})
	s.fire("Notification", fields{"notification_type": "elicitation_dialog"})
	wakes := s.expect("permission_prompt permission_prompt", "tool_used working", "permission_prompt permission_prompt", "permission_prompt menu")
	s.ends(s.Run("answer", wakes[3].ID, "--allow"), 1, "no hook waits")
	s.ends(s.Run("answer", wakes[1].ID, "--allow"), 1, "not a prompt")
}

func TestAnAgentCannotAnswerItself(t *testing.T) {
	s := newSession(t)
	s.start("PermissionRequest", bash("ls"))
	cmd := s.Command("wakerelay", "answer", s.Next(wake.TriggerPermission).ID, "--allow")
	cmd.Env = append(cmd.Env, "CLAUDE_CODE_SESSION_ID="+s.id)
	s.ends(s.Exec(cmd), 1, "its own prompt")
}

func TestBidirectionalStop(t *testing.T) {
	s := newSession(t)
	boss := s.Script("boss", `wake=$(cat); echo "$wake" >>`+s.Root+`/heard
case $wake in
*Block*) echo thinking; echo '{"decision":"block","reason":"Run the tests"}' ;;
*Fail*) exit 1 ;;
*Hang*) sleep 600 ;;
*) echo '{"decision":' ;;
esac`)
	s.Config("[hook_settings]\nhook_mode = \"bidirectional\"\n[destinations.boss]\ntype = \"command\"\ngive_up_after = \"1ms\"\ncommand = [\"" + boss + "\"]\n")
	equal(t, "a block", s.fire("Stop", stop("1", "Block")), `{"decision":"block","reason":"Run the tests"}`+"\n")
	equal(t, "state", s.Status().Agents[0].State, wake.StateWorking)
	equal(t, "a second in a row", s.fire("Stop", with(stop("1", "Block again"), fields{"stop_hook_active": true})), "")
	equal(t, "garbage", s.fire("Stop", stop("2", "Garbage")), "")
	equal(t, "a failure", s.fire("Stop", stop("3", "Fail")), "")
	s.env = []string{"WAKERELAY_DECISION_TIMEOUT=100ms"}
	equal(t, "a timeout", s.fire("Stop", stop("4", "Hang")), "")
	testrig.Eventually(t, "all five wakes", func() bool { return strings.Count(s.Read(s.Root+"/heard"), "[TRIGGER]") == 5 })
}
