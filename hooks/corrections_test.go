package hooks_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// observedSession is a client in the middle of a turn, whose status file the test writes.
func observedSession(t *testing.T) *session {
	s := newSession(t).inClient()
	s.transcript = s.Write(s.Root+"/claude/projects/p/one.jsonl", "")
	s.reports("busy")
	s.fire("UserPromptSubmit", fields{"prompt": "go"})
	s.userSays("go")
	return s
}

func (s *session) reports(status string) {
	file := s.Root + "/claude/sessions/" + strings.TrimPrefix(s.env[0], "CLAUDE_PID=") + ".json"
	s.Write(file, fmt.Sprintf(`{"sessionId":%q,"status":%q,"statusUpdatedAt":%d}`, s.id, status, time.Now().UnixMilli()+1))
}

func (s *session) awaitState(want wake.State) {
	s.T.Helper()
	testrig.Eventually(s.T, "the state "+string(want), func() bool { return s.Status().Agents[0].State == want })
}

func TestATurnThatEndsWithNoEventMakesItsWake(t *testing.T) {
	s := observedSession(t)
	s.agentSays("Done.")
	s.reports("idle")
	s.awaitState(wake.StateIdle)

	// Work that no event announced is shown, and its end is no news.
	s.reports("busy")
	s.awaitState(wake.StateWorking)
	s.reports("idle")
	s.awaitState(wake.StateIdle)
	s.expect("response_complete idle Done.")
}

func TestAHeldEndIsRoutedWhenItsWorkEndsInSilence(t *testing.T) {
	s := observedSession(t)
	s.agentSays("Started.")
	s.fire("Stop", fields{"last_assistant_message": "Started.", "background_tasks": []fields{{"type": "teammate"}}})
	s.expect("response_complete working Started.")
	s.reports("idle")
	s.awaitState(wake.StateIdle)
	s.expect("response_complete working Started.", "response_complete idle Started.")
}

func TestAPromptDuringASlowStopHookLosesNoWake(t *testing.T) {
	s := observedSession(t)
	s.agentSays("Done.")
	s.fire("Stop", fields{"last_assistant_message": "Done."})
	held := s.expect("response_complete working Done.")[0]
	s.fire("UserPromptSubmit", fields{"prompt": "next"})
	equal(t, "the routed wake", testrig.Decode[wake.Wake](s.Home, s.Must("wait", "--json", "--from-start", "--cursor", "boss", "--timeout", testrig.Patience.String())).ID, held.ID)
}

func TestADialogWithNoPaneIsSettledWhenTheClientWorksOn(t *testing.T) {
	s := observedSession(t)
	s.fire("PermissionRequest", fields{"tool_name": "Bash", "tool_input": fields{"command": "make"}})
	s.reports("waiting")
	asked := s.Next(wake.TriggerPermission)
	testrig.Eventually(t, "a person's time to answer", func() bool { return time.Since(asked.Timestamp) > time.Second })
	s.reports("busy")
	s.awaitState(wake.StateWorking)
}
