package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// night is three real agents with nobody at the keyboard.
type night struct{ *testrig.Home }

func (n night) agent(name string) fleet.Agent {
	agent, _ := fleet.Find(n.Status().Agents, name)
	return agent
}

// wakeOf waits for the named agent's first wake with this trigger and this text, as its response or in its message.
func (n night) wakeOf(name string, trigger wake.Trigger, text string) wake.Wake {
	n.T.Helper()
	const patience = 4 * testrig.Patience // A client goes on by itself some 70 seconds after a reset.
	for {
		w := testrig.Decode[wake.Wake](n.Home, n.Must("wait", "--agent", name, "--cursor", name, "--from-start", "--json", "--timeout", patience.String()))
		if w.Trigger == trigger && strings.Contains(w.Response+w.Message, text) {
			return w
		}
	}
}

func TestThreeAgentsSurviveTheNight(t *testing.T) {
	const config = "[recovery]\nafter_limit = true\nafter_error = 3\nfirst_wait = \"5s\"\n"
	n := night{emptyStage(t, testrig.Current, config).Home}
	n.Subscribe()
	model := n.Model()
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}, {"-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Begin"}} {
		equal(t, "git's exit status", n.Exec(n.Command("git", args...)).Code, 0)
	}
	// The client of "patient" goes on by itself after a limit. That of "limited" opens a menu instead, which Esc closes.
	manual := n.Write(n.Root+"/manual.json", `{"autoContinueAtUsageLimit":false}`)
	before := map[string]fleet.Agent{}
	for name, args := range map[string][]string{"limited": {"--", "--settings", manual}, "patient": nil, "overloaded": nil} {
		n.Must(append([]string{"start", name, "--worktree", name, "--prompt", "My word is " + name + "-word."}, args...)...)
		n.wakeOf(name, wake.TriggerResponseComplete, name+"-word")
		before[name] = n.agent(name)
	}

	server, _ := strconv.Atoi(n.Tmux("display-message", "-p", "#{pid}"))
	testrig.Kill(n.Status().RelayPID)
	testrig.Kill(server)
	testrig.Eventually(t, "the clients to end", func() bool {
		return !slices.ContainsFunc(n.Processes(), func(pid int) bool {
			info, _ := proc.Lookup(pid)
			return strings.HasPrefix(info.Name, "claude")
		})
	})
	n.Must("restart", "--lost")
	for name, was := range before {
		now := n.agent(name)
		if now.Handle != was.Handle || now.SessionID != was.SessionID || now.Folder != was.Folder || now.GitBranch != name || now.State != wake.StateIdle {
			t.Errorf("%s was %+v, and is %+v", name, was, now)
		}
		if screen := n.Must("send", name, "snapshot"); !strings.Contains(screen, name+"-word") {
			t.Errorf("%s has lost its conversation:\n%s", name, screen)
		}
	}

	meetTrouble := func(name string, status wake.Status) wake.Wake {
		n.Must("send", name, "type", "play:"+name)
		w := n.wakeOf(name, wake.TriggerAPIError, "")
		if w.Status != status || !w.Recovery.InHand() {
			t.Fatalf("%s: %s, with the recovery %+v", name, w.Status, w.Recovery)
		}
		return w
	}
	resets := time.Now().Add(30 * time.Second).Truncate(time.Second).UTC()
	for _, name := range []string{"patient", "limited"} {
		model.UsageLimit(name, resets)
		equal(t, "resets_at", meetTrouble(name, wake.StatusLimitReached).ResetsAt, resets)
		model.Scene(name, backToWork)
	}
	model.Scene("overloaded", `[{"status":529,"error":{"type":"overloaded_error","message":"Overloaded"}}]`)
	meetTrouble("overloaded", wake.StatusAPIOverloaded)
	equal(t, "the try after the first has failed", n.wakeOf("overloaded", wake.TriggerAPIError, "").Recovery.Try, 2)
	model.Scene("overloaded", backToWork)
	n.wakeOf("overloaded", wake.TriggerResponseComplete, "")
	equal(t, "it went on before the reset", n.wakeOf("limited", wake.TriggerResponseComplete, "").Timestamp.Before(resets), false)

	// A crash in the middle of a turn.
	n.Config(config + "after_crash = 1\n")
	model.Hold("crash", "Never said.")
	n.Must("send", "overloaded", "type", "play:crash")
	pid, _ := strconv.Atoi(n.Tmux("display-message", "-p", "-t", n.agent("overloaded").Pane, "#{pane_pid}"))
	testrig.Kill(pid)
	equal(t, "after the crash", n.wakeOf("overloaded", wake.TriggerSessionLost, "").Recovery.Next, wake.RecoveryRestart)
	model.Scene("crash", backToWork)
	n.wakeOf("overloaded", wake.TriggerResponseComplete, "")

	n.wakeOf("patient", wake.TriggerResponseComplete, "")
	for name, want := range map[string]string{"limited": "esc, type Go on.", "patient": "", "overloaded": "type Go on., type Go on., restart, type Go on."} {
		equal(t, "recovery's tries for "+name, tries(n.Home, before[name].Handle), want)
		equal(t, "the plan for "+name, n.agent(name).Recovery, nil)
	}
}
