//go:build linux

package hosts

import (
	"context"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestAHostThatIsCutOffDeliversLocallyAndCatchesUp(t *testing.T) {
	_, desk, farm := smallFleet(t)
	farm.Config("[relay]\nmax_wakes = 1\n" + noDesktop + farm.inbox.Table)
	farm.cable.Cut()
	taken := farm.ask("web")
	prompt := farm.inbox.Await(1)[0]
	farm.Must("answer", prompt.ID, "--reply", "2")
	equal(t, "the answer", taken(), "Blue")
	farm.finish("api", "one", "two", "three")
	equal(t, "local deliveries", len(responsesIn(farm.inbox.Await(5))), 3)
	if doctor := farm.Run("doctor"); doctor.Code != 1 || !strings.Contains(doctor.Stdout, "farm has no link to the hub") {
		t.Errorf("doctor: %+v", doctor)
	}
	farm.Must("stop") // A relay prunes when it stops.
	farm.cable.Mend()
	farm.Must("status")
	desk.expectJournal("one", "two", "three")
	equal(t, "the settled prompt's delivery", deliveryTo("boss", desk.Show(prompt.ID)), fleet.Withdrawn)
}

func TestKillsOfTheHubAndOfRelaysLoseAndDoubleNothing(t *testing.T) {
	hub, desk, farm := smallFleet(t)
	laptop := join(hub, "laptop", "--operator")
	farm.finish("api", "1", "2")
	hub.Kill()
	farm.finish("api", "3")
	farm.killRelay()
	hub.Start()
	farm.finish("api", "4")
	desk.killRelay()
	farm.finish("api", "5")
	desk.expectJournal("1", "2", "3", "4", "5")
	laptop.expectJournal("1", "2", "3", "4", "5")
}

func TestAHubThatLostItsStreamIsRefilled(t *testing.T) {
	hub, desk, farm := smallFleet(t)
	laptop := join(hub, "laptop", "--operator")
	farm.finish("api", "seen")
	desk.expectJournal("seen")
	desk.cable.Cut()
	farm.finish("api", "only the hub had it")
	laptop.expectJournal("seen", "only the hub had it")
	hub.Kill()
	check(t, os.RemoveAll(hub.Dirs.Hub()+"/jetstream"))
	hub.Start()
	desk.cable.Mend()
	desk.expectJournal("seen", "only the hub had it")
	farm.finish("api", "later")
	desk.expectJournal("seen", "only the hub had it", "later")
	laptop.expectJournal("seen", "only the hub had it", "later")
	equal(t, "deliveries", len(laptop.inbox.Await(3)), 3)
}

// A stream that has reached its limits drops its oldest messages, and looks like this to an operator that was away.
func TestAnOperatorAsksForWhatTheStreamLacks(t *testing.T) {
	_, desk, farm := smallFleet(t)
	farm.finish("api", "first")
	desk.expectJournal("first")
	farm.cable.Cut()
	farm.finish("api", "missing")
	farm.Must("status")
	farm.Must("stop")
	newest := newestChange(farm)
	farm.cable.Mend()
	conn := connectAs(farm)
	check(t, conn.Share(hub.News{After: newest - 1, Until: newest, Body: []byte("{}")}))
	conn.Close()
	farm.finish("api", "last")
	desk.expectJournal("first", "missing", "last")
}

func connectAs(h host) *hub.Conn {
	h.T.Helper()
	membership, err := hub.ReadMembership(h.Dirs)
	check(h.T, err)
	conn, err := membership.Connect(context.Background())
	check(h.T, err)
	h.T.Cleanup(conn.Close)
	return conn
}

func TestAResponseOfOneMiBCrossesWhole(t *testing.T) {
	_, desk, farm := smallFleet(t)
	response := strings.Repeat("<&>.", 1<<18)
	farm.Hook(`{"session_id":"s","hook_event_name":"Stop","last_assistant_message":"` + response + `"}`)
	if got := desk.Next(wake.TriggerResponseComplete).Response; got != response {
		t.Errorf("%d of %d bytes arrived", len(got), len(response))
	}
}

func TestACommandToAHostThatIsAwayFailsAndNeverRuns(t *testing.T) {
	hub, desk, farm := smallFleet(t)
	farm.finish("api", "Done.")
	desk.expectJournal("Done.")
	relay := farm.Status().RelayPID
	for _, away := range []struct {
		how          string
		begin, cease func()
	}{
		{"cut", farm.cable.Cut, farm.cable.Mend},
		{"stalled", farm.cable.Stall, farm.cable.Mend},
		{"the operator stalled", desk.cable.Stall, desk.cable.Mend},
		{"frozen", func() { check(t, syscall.Kill(relay, syscall.SIGSTOP)) }, func() { check(t, syscall.Kill(relay, syscall.SIGCONT)) }},
		{"the hub killed", hub.Kill, hub.Start},
	} {
		away.begin()
		desk.refuses("farm is unreachable", "mute", "api@farm")
		away.cease()
		testrig.Eventually(t, "a later command to run", func() bool { return desk.Run("name", "api@farm", "api").Code == 0 })
		equal(t, "muted after being "+away.how, farm.agent("api").Mute != nil, false)
	}
}

func TestASilentHostGivesOneWakeThatIsWithdrawnWhenItReturns(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out a silence of 30 seconds")
	}
	_, desk, farm := smallFleet(t)
	desk.Config(noDesktop + desk.inbox.Table + desk.NewInbox("phone").Table + "after = \"1h\"\n")
	farm.finish("api", "Done.")
	desk.expectJournal("Done.")
	farm.cable.Stall()
	lost := desk.Next(wake.TriggerHostLost)
	equal(t, "the host", lost.Session.Host, "farm")
	desk.killRelay()
	equal(t, "the agent", desk.agent("api").StateWord(), "unreachable")
	equal(t, "the host's link", desk.Hosts()[1].Connected, false)

	farm.cable.Mend()
	desk.awaitSettled(lost.ID)
	equal(t, "the alert", deliveryTo("phone", desk.Show(lost.ID)), fleet.Withdrawn)
	equal(t, "the agent", desk.agent("api").StateWord(), "done")
	others := slices.DeleteFunc(desk.Wakes(), func(w wake.Wake) bool { return w.ID == lost.ID || w.Response == "Done." })
	equal(t, "other wakes", len(others), 0)
}

func TestAJoinedRelayDoesNotLeaveForIdleness(t *testing.T) {
	t.Parallel()
	hub, farm := testrig.StartHub(t), newHost(t)
	farm.Config("[relay]\nidle_exit = \"1ms\"\n")
	farm.join(hub, "farm")
	relay := farm.Status().RelayPID
	// Nothing calls the relay while three of its beacons reach the hub.
	for range 3 {
		seen := hub.Hosts()[0].LastSeen
		testrig.Eventually(t, "a beacon", func() bool { return hub.Hosts()[0].LastSeen.After(seen) })
	}
	equal(t, "the relay", farm.Status().RelayPID, relay)
}
