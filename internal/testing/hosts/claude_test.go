//go:build linux

package hosts

import (
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestARealAgentIsRunFromOtherHostsThroughACutAndAKill(t *testing.T) {
	hub, desk, farm := smallFleet(t)
	laptop := join(hub, "laptop", "--operator")
	farm.InstallClaude(testrig.Current)
	farm.Must("register-hooks")
	farm.Must("stop")
	farm.Must("status")
	awaitCommands := func(from host) {
		testrig.Eventually(t, "commands to work", func() bool { return !strings.Contains(from.Run("mute", "api@farm", "--off").Stderr, "unreachable") })
	}
	awaitCommands(desk)
	desk.Must("start", "api@farm", "--dir", farm.Project, "--prompt", "play:ask", "--", "--permission-mode", "default")
	question := laptop.Next(wake.TriggerQuestion)
	laptop.Must("answer", question.ID, "--reply", "2")
	equal(t, "the answer", desk.Next(wake.TriggerQuestionAnswered).Answers[0].Answer, "SQLite")
	equal(t, "who answered", desk.awaitSettled(question.ID).By, "cli on laptop")
	desk.Next(wake.TriggerResponseComplete)

	desk.Must("send", "api@farm", "type", "play:permission")
	permission := desk.Next(wake.TriggerPermission)
	farm.cable.Stall()
	desk.refuses("unreachable", "answer", permission.ID, "--deny", "Too late.")
	farm.Must("answer", permission.ID, "--allow")
	laptop.refuses("unreachable", "send", "api@farm", "type", "Typed late.")
	farm.cable.Mend()
	farm.Must("wait", "--trigger", "response_complete", "--after", permission.ID)
	hub.Kill()
	farm.Must("send", "api", "type", "While the hub is dead.", "--wait")
	hub.Start()

	awaitCommands(desk)
	reply := testrig.Decode[wake.Wake](desk.Home, desk.Must("send", "api", "type", "Go on.", "--wait", "--json"))
	equal(t, "the reply", reply.Response, "Heard: Go on.")
	equal(t, "who settled the permission", desk.Show(permission.ID).Settled.By, "cli")
	desk.Must("end", "api")
	desk.Must("restart", "api")
	equal(t, "the reply after a restart", strings.Contains(desk.Must("send", "api", "type", "Again.", "--wait"), "Heard: Again."), true)

	if all := farm.Must("log", "--json") + desk.Must("send", "api", "snapshot"); strings.Contains(all, "Typed late") || strings.Contains(all, "Too late") {
		t.Error("a command that had failed ran later")
	}
	ids := func(h host) (ids []string) {
		for _, w := range h.Wakes() {
			if w.Trigger != wake.TriggerHostLost {
				ids = append(ids, w.ID)
			}
		}
		return ids
	}
	for _, operator := range []host{desk, laptop} {
		testrig.Eventually(t, "the journals to be the same", func() bool { return slices.Equal(ids(operator), ids(farm)) })
	}
}
