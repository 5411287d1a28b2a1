//go:build linux

package hosts

import (
	"os"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestAnInviteWorksOnceAndKeysArePrivate(t *testing.T) {
	t.Parallel()
	hub, farm, thief := testrig.StartHub(t), newHost(t), newHost(t)
	printed := hub.Must("hub", "invite", "Farm")
	equal(t, "the words on stdout", len(strings.Fields(printed)), 1)
	token := strings.TrimSpace(printed)
	farm.refuses("cut short", "join", token[:len(token)-9])
	farm.refuses("no token", "join", "farm")
	cmd := farm.Command("wakerelay", "join", "-")
	cmd.Stdin = strings.NewReader("\ufeff" + token[:70] + "\r\n" + token[70:] + "\r\n")
	equal(t, "join's exit status", farm.Exec(cmd).Code, 0)
	equal(t, "the name", farm.Hosts()[0].Name, "farm")
	thief.refuses("has been used", "join", token)
	equal(t, "a second invite's exit status", hub.Run("hub", "invite", "farm").Code, 1)
	equal(t, "a bad name's exit status", hub.Run("hub", "invite", "a.b").Code, 2)
	equal(t, "a second hub's exit status", hub.Run("hub", "serve", "--listen", "127.0.0.1:0").Code, 1)

	for _, path := range []string{farm.Dirs.Membership(), hub.Dirs.Hub() + "/ledger.json"} {
		info, err := os.Stat(path)
		check(t, err)
		equal(t, "the mode of "+path, info.Mode().Perm(), 0o600)
	}
	seed := testrig.Decode[struct{ Seed string }](farm.Home, farm.Read(farm.Dirs.Membership())).Seed
	equal(t, "the hub's knowing the host's private key", strings.Contains(hub.Read(hub.Dirs.Hub()+"/ledger.json")+hub.Log(), seed), false)
}

func TestRevokingAHostShutsItOutAtOnce(t *testing.T) {
	hub, desk, farm := smallFleet(t)
	laptop := join(hub, "laptop", "--operator")
	farm.finish("api", "before")
	laptop.expectJournal("before")
	hub.Must("hub", "revoke", "laptop")
	laptop.refuses("unreachable", "mute", "api@farm")
	laptop.finish("spy", "from the laptop")
	farm.finish("api", "after")
	desk.expectJournal("before", "after")
	laptop.expectJournal("before", "from the laptop")
	testrig.Eventually(t, "status to say why", func() bool { return strings.Contains(laptop.Must("status"), "revoked") })
	laptop.Must("leave")
}

func TestAReportOnlyHostRefusesEveryCommand(t *testing.T) {
	t.Parallel()
	hub := testrig.StartHub(t)
	desk, farm := join(hub, "desk", "--operator"), join(hub, "farm", "--report-only")
	taken := farm.ask("api")
	id := desk.Next(wake.TriggerQuestion).ID
	for _, args := range [][]string{
		{"answer", id, "--reply", "1"},
		{"ack", id},
		{"send", "api", "snapshot"},
		{"mute", "api"},
		{"name", "api", "x"},
		{"start", "new@farm"},
		{"restart", "api"},
		{"end", "api"},
	} {
		desk.refuses("report-only", args...)
	}
	farm.Must("answer", id, "--reply", "2")
	equal(t, "the answer", taken(), "Blue")
}
