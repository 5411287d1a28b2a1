package hooks_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestWithoutAnAnswerInThePayloadAnEarlierOneIsNeverUsed(t *testing.T) {
	s := newSession(t)
	s.fire("UserPromptSubmit", fields{"prompt": "go"})
	s.userSays("go")
	s.agentSays("First.")
	s.fireAtOnce(3, "Stop", nil)

	s.fire("UserPromptSubmit", fields{"prompt": "go"})
	s.fire("Stop", nil) // not even the prompt is written

	s.fire("UserPromptSubmit", fields{"prompt": "go"})
	s.userSays("go")
	s.record("assistant", `"Second, written late."`, `"timestamp":"2026-01-01T00:00:00Z",`)
	s.fire("Stop", nil)

	s.userSays("go")
	s.agentSays("Third, written late.")
	s.fire("UserPromptSubmit", fields{"prompt": "last"})
	s.userSays("last")
	s.agentSays("Let me look.")
	s.agentCalls("Read")
	s.fire("Stop", nil)
	const silent = "response_complete idle"
	s.expect(silent+" First.", silent, silent, silent)
}

func TestAnAnsweredQuestionThatIsNotYetWrittenIsNotOpen(t *testing.T) {
	s := newSession(t)
	s.fire("UserPromptSubmit", fields{"prompt": "go"})
	s.userSays("go")
	s.agentSays("One choice is needed.")
	s.agentCalls("AskUserQuestion")
	s.fire("PermissionRequest", question)
	s.fire("PostToolUse", question)
	s.fire("Stop", nil)
	w := s.Next(wake.TriggerResponseComplete)
	equal(t, "status and response", string(w.Status)+w.Response, "task_complete")
}

func TestTheRelayFinishesAWakeWhoseTranscriptWasBehind(t *testing.T) {
	s := newSession(t)
	s.fire("UserPromptSubmit", fields{"prompt_id": "1", "prompt": "go"})
	s.record("user", `"go"`, `"promptId":"1",`)
	s.agentCalls("Read")
	review := strings.Repeat("It reads well. ", 20) + "End."
	release := s.HoldRelay()
	s.fire("Stop", stop("1", review))
	s.record("user", `[{"type":"tool_result","tool_use_id":"t"}]`, `"promptId":"1",`)
	s.agentSays(review)
	release()
	w := s.Next(wake.TriggerResponseComplete)
	equal(t, "status", w.Status, wake.StatusReviewComplete)
	equal(t, "pressure", *w.ContextPressure, wake.ContextPressure{Percent: 40, Level: wake.PressureOK})
}

func TestTheRelayFindsAnOldClientsLateAnswerAndNoOther(t *testing.T) {
	s := newSession(t)
	now := func() string {
		return `"timestamp":"` + time.Now().UTC().Format(time.RFC3339Nano) + `",`
	}
	for _, want := range []string{"Late.", ""} {
		release := s.HoldRelay()
		s.fire("UserPromptSubmit", fields{"prompt": "go"})
		made := now()
		s.fire("Stop", nil)
		s.record("user", `"go"`, made)
		s.record("assistant", `"Late."`, made)
		if want == "" {
			s.record("user", `"next"`, now())
			s.record("assistant", `"The next turn's."`, now())
		}
		release()
		equal(t, "response", s.Next(wake.TriggerResponseComplete).Response, want)
	}
}

func TestStatusOfAStop(t *testing.T) {
	s := newSession(t)
	for want, play := range map[wake.Status]func(){
		wake.StatusPlanReady:    func() { s.agentCalls("ExitPlanMode") },
		wake.StatusQuestion:     func() { s.agentCalls("AskUserQuestion") },
		wake.StatusTaskComplete: func() { s.agentSays("Allow? Session limit reached, says the log. API Error: 401.") },
		wake.StatusLimitReached: func() { s.record("assistant", `"Session limit reached ∙ resets 3pm"`, `"isApiErrorMessage":true,`) },
	} {
		s.userSays("go")
		play()
		s.fire("Stop", nil)
		wakes := s.Wakes()
		equal(t, "status", wakes[len(wakes)-1].Status, want)
	}
}

func TestPaneDeltaAndPressureFromTheStatusLine(t *testing.T) {
	s := newSession(t)
	s.Config("[[agents]]\nagent_id = \"warden\"\ntmux_session_name = \"w *\"\nhook_settings = { min_context_lines = 2, pane_capture_lines = 150 }\n")
	pane := s.StartPane("w é'$(x)", "sh", "-c", "stty -echo; seq 200; cat")
	pane.Await("200")
	s.env = pane.Env
	s.fire("Stop", stop("1", "One."))
	s.fire("Stop", stop("2", "Two."))
	pane.Press("a", "Enter", "b", "Enter", "c", "Enter")
	pane.Await("c")
	s.fire("Stop", stop("3", "Three."))
	wakes := s.Wakes()
	equal(t, "agent", wakes[0].Session.AgentID, "warden")
	equal(t, "first delta", len(wakes[0].PaneDelta), 150)
	equal(t, "delta with no change", strings.Join(wakes[1].PaneDelta, " "), "199 200")
	equal(t, "delta", strings.Join(wakes[2].PaneDelta, " "), "a b c")

	rule := strings.Repeat("─", 120)
	s.id, pane = "two", s.StartPane("status", "sh", "-c", `printf '%s\n❯\302\240\n%s\n  Opus | context 85%%\n' "$0" "$0"; cat`, rule)
	pane.Await("85%")
	s.env = pane.Env
	s.fire("Stop", stop("1", "Full."))
	if pressure := s.Wakes()[3].ContextPressure; pressure == nil || *pressure != (wake.ContextPressure{Percent: 85, Level: wake.PressureCritical}) {
		t.Errorf("pressure = %+v", pressure)
	}
}

func TestAHeadlessRunOwnsNoPane(t *testing.T) {
	s := newSession(t)
	s.env = append(s.StartPane("work", "cat").Env, "CLAUDE_CODE_ENTRYPOINT=sdk-cli")
	s.fire("PermissionRequest", bash("ls")) // it would hang here if it waited
	w := s.Wakes()[0]
	equal(t, "session", [3]string{w.Session.AgentID, w.Session.Pane, w.Session.Multiplexer}, [3]string{"project"})
	equal(t, "answer", strings.Contains(s.Run("answer", w.ID, "--allow").Stderr, "headless"), true)
}

func TestOffSwitchesAndSettingLayers(t *testing.T) {
	s := newSession(t)
	for _, env := range [][]string{{"WAKERELAY_OFF=1"}, {"CLAUDE_HOOK_JUDGE_MODE=true"}, {"WAKERELAY_CHILD=1", "CLAUDE_CODE_ENTRYPOINT=sdk-cli"}} {
		s.Hook(s.payload("Stop", stop("0", "Silent.")), env...)
	}
	s.userSays("go")
	s.agentSays("Heard.")
	cmd := s.Command("wakerelay-hook", "--context-window-size=50000", "--no-such-flag")
	cmd.Env = append(cmd.Env, "WAKERELAY_CHILD=1", "WAKERELAY_OFF=0", "WAKERELAY_CONTEXT_WINDOW_SIZE=1000")
	cmd.Stdin = strings.NewReader(s.payload("Stop", nil))
	equal(t, "result", s.Exec(cmd), testrig.Result{})
	equal(t, "percent", s.expect("response_complete idle Heard.")[0].ContextPressure.Percent, 80)
	equal(t, "help", strings.Contains(s.Exec(s.Command("wakerelay-hook", "-h")).Stdout, "--dedup-mode"), true)
	equal(t, "version", strings.HasPrefix(s.Exec(s.Command("wakerelay-hook", "--version")).Stdout, "wakerelay-hook version"), true)
}

func TestNoiseStaysInTheJournal(t *testing.T) {
	s := newSession(t)
	inbox := s.NewInbox("boss")
	s.Config(inbox.Table)
	secret := with(bash("cat secret-input"), fields{"tool_response": fields{"stdout": "secret-output"}})
	s.fire("SessionStart", fields{"source": "startup"})
	s.fire("PostToolUse", secret)
	s.fire("PermissionDenied", bash("rm x"))
	s.fire("PostToolUseFailure", with(bash("a"), fields{"error": "No such file"}))
	s.fire("PostToolUseFailure", with(bash("b"), fields{"error": "fatal", "is_interrupt": true}))
	s.fire("SubagentStop", fields{"agent_id": "a1", "agent_type": "Plan"})
	s.fire("SubagentStop", fields{"agent_id": "a2", "agent_type": ""})
	s.fire("Stop", with(stop("1", "Started."), fields{"background_tasks": []fields{{"id": "a3", "type": "subagent"}}}))
	s.fire("PostToolUseFailure", with(bash("c"), fields{"error": strings.Repeat("x", 9000) + "Connection Refused"}))
	s.fire("Stop", with(stop("2", "Done."), fields{"background_tasks": []fields{{"id": "b1", "type": "shell"}}}))
	const used, failed = "tool_used working", "tool_failure working"
	s.expect("session_start idle", used, used, failed, failed, "subagent_complete working",
		"response_complete working Started.", failed, "response_complete idle Done.")
	routed := inbox.Await(2)
	equal(t, "routed", routed[0].Message[len(routed[0].Message)-7:]+" "+routed[1].Response, "Refused Done.")
	equal(t, "a tool's input or output is kept", strings.Contains(s.Must("log", "--json"), "secret-"), false)
}

func TestARepeatedDenialIsRoutedAndOffDoesNotStopTheGuard(t *testing.T) {
	s := newSession(t)
	s.Config("[guard]\nenabled = true\n")
	skip := func(id string) fields { return with(bash("git commit --no-verify -m x"), fields{"tool_use_id": id}) }
	equal(t, "a pass", s.fire("PreToolUse", bash("git status")), "")
	equal(t, "denied while off", strings.Contains(s.Hook(s.payload("PreToolUse", skip("0")), "WAKERELAY_OFF=1"), `"permissionDecision":"deny"`), true)
	s.fireAtOnce(2, "PreToolUse", skip("1"))
	s.fire("PreToolUse", skip("2"))
	s.fire("UserPromptSubmit", fields{"prompt": "again"})
	s.fire("PreToolUse", skip("3"))
	const denied = "guard_denied working"
	for i, w := range s.expect(denied, denied, denied) {
		equal(t, "routed", s.Show(w.ID).NotRouted == "", i == 1)
	}
}

func TestGitBranch(t *testing.T) {
	s := newSession(t)
	s.Write(s.Root+"/repo/.git/HEAD", "ref: refs/heads/feature/é\r\n")
	s.Write(s.Root+"/tree/.git", "gitdir: ../repo/.git/worktrees/tree\n")
	s.Write(s.Root+"/repo/.git/worktrees/tree/HEAD", strings.Repeat("abc1", 10)+"\n")
	for dir, want := range map[string]string{"/repo/deep/er": "feature/é", "/tree": "abc1abc", "/project": ""} {
		s.fire("Stop", with(stop(dir, "Done."), fields{"cwd": s.Root + dir}))
		equal(t, dir, s.Next(wake.TriggerResponseComplete).Session.GitBranch, want)
	}
}

func TestCuttingAToolsErrorLeavesNoHalfOfAColourCode(t *testing.T) {
	s := newSession(t)
	end := strings.Repeat("y", 996)
	s.fire("PostToolUseFailure", with(bash("a"), fields{"error": strings.Repeat("x", 3000) + "\x1b[32m" + end}))
	equal(t, "the end is clean", strings.HasSuffix(s.Next(wake.TriggerToolFailure).Message, "xxxx"+end), true)
}
