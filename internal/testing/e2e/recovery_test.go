package e2e

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

const recoveryConfig = "[recovery]\nafter_limit = true\nafter_error = 3\nafter_crash = 2\nfirst_wait = \"3s\"\n"

const backToWork = `[[{"type":"text","text":"Back to work."}]]`

// tries are the journal's entries of what recovery did to an agent.
func tries(h *testrig.Home, handle string) string {
	var done []string
	for _, w := range h.Wakes() {
		if w.Actor != nil && w.Actor.By == "recovery" && w.Session.Handle == handle {
			if done = append(done, cmp.Or(w.Actor.Verb, string(w.Trigger))); w.Actor.Verb == "type" {
				done[len(done)-1] += " " + w.Message
			}
		}
	}
	return strings.Join(done, ", ")
}

func TestTheOldClientGoesOnAfterAUsageLimit(t *testing.T) {
	s := emptyStage(t, testrig.Old, recoveryConfig)
	s.Subscribe()
	s.Pane = s.StartClaude("old")
	resets := time.Now().Add(10 * time.Second)
	s.Model().UsageLimit("limit", resets)
	s.Pane.Say("play:limit")
	limit := s.Next(wake.TriggerAPIError)
	s.Model().Scene("limit", backToWork)
	// It tells only the minute.
	equal(t, "resets_at", limit.ResetsAt, resets.Truncate(time.Minute).UTC())
	s.Next(wake.TriggerResponseComplete)
	equal(t, "tries", tries(s.Home, limit.Session.Handle), "esc, type Go on.") // Esc closes its menu about the limit.
}

func TestEscAtTheClientsOwnWaitCancelsRecovery(t *testing.T) {
	s := emptyStage(t, testrig.Current, recoveryConfig)
	s.Subscribe()
	s.Pane = s.StartClaude("esc")
	s.Model().UsageLimit("limit", time.Now().Add(time.Hour))
	s.Pane.Say("play:limit")
	s.Next(wake.TriggerAPIError)
	if status := s.Must("status"); !strings.Contains(status, "recovery: goes on at") {
		t.Errorf("status:\n%s", status)
	}
	s.Pane.Await("Continuing automatically")
	s.Pane.Press("Escape")
	equal(t, "recovery", s.Next(wake.TriggerAPIError).Recovery.Next, wake.RecoveryGaveUp)
	equal(t, "the plan", s.Status().Agents[0].Recovery, nil)
}

func TestALoopAndWhatAStallWaitsFor(t *testing.T) {
	s := newStage(t, testrig.Current, "[hook_settings]\nstall_after = \"5s\"\n", "--permission-mode", "bypassPermissions")
	run := func(command, description string) string {
		return `[{"type":"tool_use","name":"Bash","input":{"command":"` + command + `","description":"` + description + `"}}],`
	}
	var steps string
	for _, description := range []string{"List", "List again", "Once more", "Retry", "Try again", "Last try"} {
		steps += run("ls /no/such/place", description)
	}
	s.Model().Scene("loop", "["+steps+run("until test -e go-on; do sleep 0.1; done", "Wait for the build")+`{"delay":600,"blocks":[]}]`)
	s.Pane.Say("play:loop")
	loop := s.Next(wake.TriggerLooping)
	equal(t, "not routed", s.Show(loop.ID).NotRouted, "")
	for stall := (wake.Wake{}); stall.Tool == nil || stall.Tool.Summary != "Wait for the build"; { // A busy machine may stall it earlier.
		stall = s.Next(wake.TriggerStalled)
	}
	s.Write(s.Project+"/go-on", "")
	equal(t, "the second stall", strings.HasSuffix(s.Next(wake.TriggerStalled).Message, "It waits for the model."), true)
	equal(t, "loops", len(slices.DeleteFunc(s.Wakes(), func(w wake.Wake) bool { return w.Trigger != wake.TriggerLooping })), 1)
}
