//go:build linux

package released

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// unfinished is what the release leaves to whichever programs carry on.
type unfinished struct {
	inbox              testrig.Inbox
	outage             string
	busy, asker, muted agent
	prompt             string
	decision           func() string
	wakes              []wake.Wake
}

// leaveUnfinished leaves undelivered wakes, a cursor among them, a mute, a turn in progress, and a prompt with its waiting hook.
func leaveUnfinished(h *testrig.Home) (u unfinished) {
	u.inbox, u.outage = h.NewInbox("boss"), h.Write(h.Root+"/outage", "")
	h.Script("inbox-boss", "test ! -e "+u.outage+" && cat >>"+h.Root+"/boss.jsonl")
	h.Config(noDesktop + u.inbox.Table + "triggers = [\"response_complete\"]\n")
	u.busy, u.asker, u.muted = startAgent(h, "busy"), startAgent(h, "asker"), startAgent(h, "muted")
	u.busy.finish(h, "first")
	u.busy.finish(h, "second")
	h.Must("wait", "--cursor", "boss")
	u.muted.begin(h, "unheard")
	h.Must("mute", "muted")
	u.busy.begin(h, "third")
	u.busy.useTool(h, "third", "before")
	u.prompt, u.decision = u.asker.ask(h, "make clean")
	u.wakes = h.Wakes()
	return u
}

func (a agent) useTool(h *testrig.Home, turn, id string) {
	a.fire(h, "PostToolUse", testrig.Payload{"prompt_id": turn, "tool_name": "Bash", "tool_use_id": id, "tool_input": testrig.Payload{"command": id}})
}

func (u unfinished) carryOn(t *testing.T, hooks, commands *testrig.Home) {
	for i, w := range commands.Wakes()[:len(u.wakes)] {
		if was := u.wakes[i]; w.ID != was.ID || w.Text(wake.TextOptions{}) != was.Text(wake.TextOptions{}) {
			t.Errorf("the wake %+v has become %+v", was, w)
		}
	}
	if state := agentCalled(commands, "busy").State; state != wake.StateWorking {
		t.Errorf("the agent in mid-turn is %s", state)
	}
	u.busy.useTool(hooks, "third", "before") // The session's state knows this as a twin.
	u.busy.useTool(hooks, "third", "after")
	u.muted.finish(hooks, "unheard")
	u.busy.finish(hooks, "third")
	commands.Must("answer", u.prompt, "--allow")
	if decision := u.decision(); !strings.Contains(decision, `"allow"`) {
		t.Errorf("the waiting hook said %s", decision)
	}
	id, decision := u.asker.ask(hooks, "make test")
	if commands.Must("answer", id, "--allow"); !strings.Contains(decision(), `"allow"`) {
		t.Errorf("the next hook said %s", decision())
	}

	var read []string
	for range 4 {
		w := testrig.Decode[wake.Wake](commands, commands.Must("wait", "--cursor", "boss", "--json", "--timeout", "30s"))
		read = append(read, w.Session.AgentID+" "+w.Response)
	}
	expect(t, "the cursor", read, "busy second", "asker ", "busy third", "asker ")
	check(t, os.Remove(u.outage))
	var delivered, used []string
	for _, w := range u.inbox.Await(3) {
		delivered = append(delivered, w.Response)
	}
	expect(t, "the orchestrator", slices.Compact(delivered), "first", "second", "third")
	for _, w := range commands.Wakes() {
		if w.Trigger == wake.TriggerToolUsed && w.Session.AgentID == "busy" {
			used = append(used, w.Session.Handle)
		}
	}
	expect(t, "tool use", used, u.wakes[0].Session.Handle, u.wakes[0].Session.Handle)
	if status := commands.Status(); len(status.Agents) != 3 || len(status.Problems) > 0 || agentCalled(commands, "muted").Mute == nil {
		t.Errorf("the status is %+v", status)
	}
}

func expect(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s has %q, want %q", what, got, want)
	}
}

func agentCalled(h *testrig.Home, name string) fleet.Agent {
	h.T.Helper()
	agent, err := fleet.Find(h.Status().Agents, name)
	check(h.T, err)
	return agent
}

// relayProgram is the file that the relay runs.
func relayProgram(h *testrig.Home) string {
	program, _ := os.Readlink("/proc/" + strconv.Itoa(h.Status().RelayPID) + "/exe")
	return program
}

func TestEachMixOfProgramsCarriesOnWhatTheReleaseLeft(t *testing.T) {
	for name, isOld := range map[string]struct{ relay, hooks, commands bool }{
		"nothing is old":         {},
		"old relay and hooks":    {relay: true, hooks: true},
		"old relay":              {relay: true},
		"old hooks and commands": {hooks: true, commands: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			release, current := builds(t)
			old, today := newUser(t)
			left, relay := leaveUnfinished(old), release
			if !isOld.relay {
				today.Must("stop")
				today.Must("status")
				relay = current
			}
			user := map[bool]*testrig.Home{true: old, false: today}
			left.carryOn(t, user[isOld.hooks], user[isOld.commands])
			if program := relayProgram(today); program != relay.bin+"/wakerelay" {
				t.Errorf("the relay runs %s", program)
			}
		})
	}
}

func TestInstallingOverTheReleaseCarriesOn(t *testing.T) {
	t.Parallel()
	release, current := builds(t)
	h := testrig.NewBareHome(t)
	install := func(b build) {
		for _, program := range []string{"wakerelay", "wakerelay-hook"} {
			check(t, h.Command("cp", b.bin+"/"+program, h.Path+"/incoming").Run())
			check(t, os.Rename(h.Path+"/incoming", h.Path+"/"+program))
		}
	}
	install(release)
	left := leaveUnfinished(h)
	install(current)
	h.Must("name", "busy", "busy") // The release has no such call.
	left.carryOn(t, h, h)
	if program := relayProgram(h); program != h.Path+"/wakerelay" {
		t.Errorf("the relay runs %s", program)
	}
}

func TestACommandReplacesARelayThatIsTooOldForIt(t *testing.T) {
	for name, try := range map[string]func(h *testrig.Home, id string) (done bool){
		"a new call": func(h *testrig.Home, _ string) bool {
			h.Must("name", "warden", "api")
			return agentCalled(h, "api").AgentID == "api"
		},
		"a mute for people": func(h *testrig.Home, _ string) bool {
			h.Must("mute", "warden", "--people")
			return agentCalled(h, "warden").Mute.People
		},
		"a note": func(h *testrig.Home, id string) bool {
			h.Must("answer", id, "--allow", "--note", "harmless")
			return h.Show(id).Settled.Note == "harmless"
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			old, today := newUser(t)
			old.Config(noDesktop)
			id, _ := startAgent(old, "warden").ask(old, "make")
			today.Must("report") // Reading needs no newer relay.
			if !try(today, id) {
				t.Error("the command succeeded, but was not carried out in full")
			}
		})
	}
}
