//go:build linux

package hosts

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

const noDesktop = "[destinations.desktop]\ntype = \"desktop\"\nenabled = false\n"

// host is a user with one orchestrator, whose link to the hub goes through a cable.
type host struct {
	*testrig.Home
	inbox testrig.Inbox
	cable *testrig.Cable
}

func newHost(t testing.TB) host {
	h := host{Home: testrig.NewHome(t)}
	h.inbox = h.NewInbox("boss")
	h.Config(noDesktop + h.inbox.Table)
	return h
}

// join takes the flags of both `hub invite` and `join`.
func join(hub *testrig.Hub, name string, flags ...string) host {
	hub.T.Helper()
	h := newHost(hub.T)
	h.join(hub, name, flags...)
	return h
}

func (h *host) join(hub *testrig.Hub, name string, flags ...string) {
	h.T.Helper()
	h.cable = testrig.NewCable(h.T, hub.Address)
	var token string
	if slices.Contains(flags, "--operator") {
		token, flags = hub.Invite(name, "--operator"), flags[1:]
	} else {
		token = hub.Invite(name)
	}
	h.Must(append([]string{"join", hub.Through(h.cable.Address, token)}, flags...)...)
}

// smallFleet is a hub, the operator desk and the host farm.
func smallFleet(t *testing.T) (hub *testrig.Hub, desk, farm host) {
	t.Parallel()
	hub = testrig.StartHub(t)
	desk, farm = join(hub, "desk", "--operator"), join(hub, "farm")
	desk.AwaitHosts("farm")
	return hub, desk, farm
}

func agentEnv(agent string) []string { return []string{"WAKERELAY_AGENT=" + agent} }

// finish ends one turn of an agent for each response.
func (h host) finish(agent string, responses ...string) {
	h.T.Helper()
	for _, response := range responses {
		h.Hook(h.Event(agent, "Stop", testrig.Payload{"prompt_id": response[:min(len(response), 50)], "last_assistant_message": response}), agentEnv(agent)...)
	}
}

// ask raises a question whose hook waits, and plays the agent that takes the answer. taken returns that.
func (h host) ask(agent string) (taken func() string) {
	h.T.Helper()
	env := append(agentEnv(agent), "CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_PID="+strconv.Itoa(os.Getpid()))
	input := testrig.Payload{"questions": []testrig.Payload{{"question": "Which", "options": []testrig.Payload{{"label": "Red"}, {"label": "Blue"}}}}}
	call := testrig.Payload{"tool_name": "AskUserQuestion", "tool_use_id": "ask", "tool_input": input}
	h.Hook(h.Event(agent, "PreToolUse", call), env...)
	cmd, answer := h.Command("wakerelay-hook"), make(chan string, 1)
	cmd.Env = append(cmd.Env, env...)
	cmd.Stdin = strings.NewReader(h.Event(agent, "PermissionRequest", testrig.Payload{"tool_name": "AskUserQuestion", "tool_input": input}))
	go func() {
		output, _ := cmd.Output() // A hook that nobody answers is killed when the test ends.
		reply := gjson.GetBytes(output, "hookSpecificOutput.decision.updatedInput.answers.Which").Str
		if input["answers"] = (testrig.Payload{"Which": reply}); reply != "" {
			h.Hook(h.Event(agent, "PostToolUse", call), env...)
		}
		answer <- reply
	}()
	return func() string { return <-answer }
}

func responsesIn(wakes []wake.Wake) (responses []string) {
	for _, w := range wakes {
		if w.Trigger == wake.TriggerResponseComplete {
			responses = append(responses, w.Response)
		}
	}
	return responses
}

// expectJournal waits for the last of these responses, and requires that the journal has them all, once and in order.
func (h host) expectJournal(want ...string) {
	h.T.Helper()
	testrig.Eventually(h.T, want[len(want)-1], func() bool { return slices.Contains(responsesIn(h.Wakes()), want[len(want)-1]) })
	if got := responsesIn(h.Wakes()); !slices.Equal(got, want) {
		h.T.Fatalf("the journal has %q, want %q", got, want)
	}
}

// agent is zero unless the host lists one agent that name fits.
func (h host) agent(name string) fleet.Agent {
	found, _ := fleet.Find(h.Status().Agents, name)
	return found
}

func deliveryTo(destination string, record fleet.Record) fleet.DeliveryState {
	for _, delivery := range record.Deliveries {
		if delivery.Destination == destination {
			return delivery.State
		}
	}
	return ""
}

func (h host) awaitSettled(id string) (settled *fleet.Settlement) {
	h.T.Helper()
	testrig.Eventually(h.T, id+" to be settled", func() bool { settled = h.Show(id).Settled; return settled != nil })
	return settled
}

func (h host) killRelay() {
	relay, _ := proc.Lookup(h.Status().RelayPID)
	testrig.Kill(relay.PID)
	testrig.Eventually(h.T, "the relay to end", relay.Gone)
}

// refuses runs a command that has to exit 1, and to say why.
func (h host) refuses(why string, args ...string) {
	h.T.Helper()
	if result := h.Run(args...); result.Code != 1 || !strings.Contains(result.Stderr, why) {
		h.T.Fatalf("wakerelay %.200q: %+v, want exit 1 with %q", args, result, why)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func newestChange(h host) int64 {
	reader, err := journal.Open(h.Dirs.Journal())
	check(h.T, err)
	defer reader.Close()
	newest, err := reader.NewestChange()
	check(h.T, err)
	return newest
}
