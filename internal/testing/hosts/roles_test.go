//go:build linux

package hosts

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestAnOperatorCoversTheFleetAndOtherHostsOnlyThemselves(t *testing.T) {
	hub, desk, farm := smallFleet(t)
	desk.finish("api", "At the desk.")
	desk.inbox.Await(1)
	farm.finish("api", "On the farm.")
	local, remote := farm.inbox.Await(1)[0], desk.inbox.Await(2)[1]
	equal(t, "the id", remote.ID, local.ID)
	equal(t, "the hosts", desk.inbox.Wakes()[0].Session.Host+" "+local.Session.Host+" "+remote.Session.Host, "desk farm farm")
	equal(t, "the handle", remote.Session.Handle, local.Session.Handle+"@farm")
	equal(t, "wait", testrig.Decode[wake.Wake](desk.Home, desk.Must("wait", "--json", "--agent", "api@farm", "--cursor", "c")).ID, remote.ID)
	equal(t, "the report's mention", strings.Contains(desk.Must("report", "--json"), remote.Session.Handle), true)

	desk.refuses("fits 2 agents", "mute", "api")
	desk.refuses("no host is called", "mute", "api@barn")
	desk.Must("name", "api@farm", "shop")
	desk.Must("mute", "shop")
	equal(t, "muted on the farm", farm.agent("shop").Mute != nil, true)
	equal(t, "muted at the desk", desk.agent("api@desk").Mute != nil, false)
	desk.Must("ack", remote.ID)
	equal(t, "who acknowledged", farm.Show(local.ID).Settled.By, "cli on desk (ack)")
	equal(t, "settled at the desk", desk.Show(remote.ID).Settled != nil, true)

	farm.expectJournal("On the farm.")
	farm.refuses("no operator", "mute", "api@desk")
	equal(t, "the hosts that the farm sees", len(farm.Hosts()), 1)
	hub.AwaitHosts("desk", "farm")
	if table := desk.Must("hosts"); !strings.Contains(strings.Join(strings.Fields(table), " "), "farm host connected dev 0s") {
		t.Errorf("hosts:\n%s", table)
	}
	equal(t, "doctor's word", strings.Contains(desk.Run("doctor").Stdout, "desk (operator) is connected"), true)
}

func TestTheOwnerDecidesBetweenOperatorsAndAlertsAreWithdrawnEverywhere(t *testing.T) {
	hub, desk, farm := smallFleet(t)
	laptop := join(hub, "laptop", "--operator")
	for _, h := range []host{desk, laptop, farm} {
		h.Config(noDesktop + h.inbox.Table + h.NewInbox("phone").Table + "after = \"1h\"\n")
	}
	taken := farm.ask("api")
	prompt := desk.Next(wake.TriggerQuestion)
	laptop.Next(wake.TriggerQuestion)
	equal(t, "the first action", prompt.Actions[0], "wakerelay answer "+prompt.ID+" --reply 1")
	equal(t, "the state", desk.agent("api").State, wake.StateAwaitingInput)

	var red, blue testrig.Result
	var both sync.WaitGroup
	both.Go(func() { red = desk.Run("answer", prompt.ID, "--reply", "1") })
	both.Go(func() { blue = laptop.Run("answer", prompt.ID, "--reply", "2") })
	both.Wait()
	winner, loser := "cli on desk", blue
	if taken() == "Blue" {
		winner, loser = "cli on laptop", red
	}
	if loser.Code != 1 || !strings.Contains(loser.Stderr, fleet.ErrSettled.Error()) {
		t.Errorf("%s won, and the other got %+v", winner, loser)
	}
	for _, h := range []host{desk, laptop, farm} {
		testrig.Eventually(t, "the winner's name and the alert's withdrawal", func() bool {
			record := h.Show(prompt.ID)
			return record.Settled != nil && record.Settled.By == winner && deliveryTo("phone", record) == fleet.Withdrawn
		})
	}
}

func TestARemotePaneIsNeverUsedHere(t *testing.T) {
	_, desk, farm := smallFleet(t)
	here, there := desk.StartPane("api", "cat"), farm.StartPane("api", "sh", "-c", "echo The farm screen; exec cat")
	there.Await("The farm screen")
	equal(t, "the two pane ids", here.ID, there.ID)
	farm.Hook(farm.Event("s", "Stop", testrig.Payload{"last_assistant_message": "Done."}), append(there.Env, fmt.Sprint("CLAUDE_PID=", there.PID))...)
	w := desk.Next(wake.TriggerResponseComplete)
	equal(t, "an action", slices.Contains(w.Actions, "wakerelay send "+w.Session.Handle+" snapshot"), true)
	equal(t, "the snapshot", strings.TrimSpace(desk.Must("send", "%0@farm", "snapshot")), "The farm screen")
	desk.refuses("no agent is called", "send", "%0", "snapshot")
	desk.refuses("runs on farm", "focus", "api")
	desk.Must("stop")
	if journal := desk.Read(desk.Dirs.Journal()); strings.Contains(journal, farm.Root+"/run") || !strings.Contains(journal, w.ID) {
		t.Error("the farm's tmux socket has reached the desk's journal")
	}
}

func TestJoiningBringsOpenPromptsAndLeavingEndsTheAgents(t *testing.T) {
	t.Parallel()
	hub := testrig.StartHub(t)
	desk, farm := join(hub, "desk", "--operator"), newHost(t)
	farm.refuses("has joined no hub", "hosts")
	farm.finish("api", "Long before.")
	farm.ask("api")
	id := farm.Next(wake.TriggerQuestion).ID
	farm.join(hub, "farm")
	equal(t, "the prompt at the desk", desk.Next(wake.TriggerQuestion).ID, id)
	equal(t, "earlier turns at the desk", len(responsesIn(desk.Wakes())), 0)
	farm.refuses("has joined already", "join", hub.Invite("other"))

	farm.Must("leave")
	if _, err := os.Stat(farm.Dirs.Membership()); err == nil {
		t.Error("the key is still there")
	}
	desk.awaitSettled(id)
	equal(t, "the agent at the desk", desk.agent("api").StateWord(), "ended")
	equal(t, "the agent on the farm", farm.agent("api").StateWord(), "question")
	equal(t, "the desk's hosts", len(desk.Hosts()), 1)

	farm.join(hub, "farm")
	farm.finish("web", "Back.")
	desk.expectJournal("Back.")
	desk.Must("leave")
	equal(t, "a remote agent after the operator has left", desk.agent("web").StateWord(), "ended")
}

func TestAHostsNoticeReachesTheOperator(t *testing.T) {
	_, desk, farm := smallFleet(t)
	_, err := control.Notify.Do(t.Context(), farm.Dirs.Socket(), control.NotifyRequest{Text: "The build is red."})
	check(t, err)
	w := desk.Next(wake.TriggerNotice)
	equal(t, "the notice", w.Session.Host+": "+w.Message, "farm: The build is red.")
}

func TestAPromptThatAMuteKeptBackCrossesWhenTheMuteEnds(t *testing.T) {
	_, desk, farm := smallFleet(t)
	farm.finish("api", "Done.")
	desk.inbox.Await(1)
	desk.Must("mute", "api")
	farm.ask("api")
	question := desk.Next(wake.TriggerQuestion)
	equal(t, "why it is not routed", desk.Show(question.ID).NotRouted, "muted")
	desk.Must("mute", "api", "--off")
	equal(t, "the next delivery", desk.inbox.Await(2)[1].ID, question.ID)
}
