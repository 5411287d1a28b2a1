//go:build linux

package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

func TestAHundredHooksRaceToStartTheRelay(t *testing.T) {
	const count = 100
	h := testrig.NewHome(t)
	inbox := h.NewInbox("boss")
	h.Config(noDesktop + inbox.Table)
	// Each shell waits for the gate to close, so that all the hooks start at once.
	gate, opener, err := os.Pipe()
	check(t, err)
	defer gate.Close()
	var hooks []*exec.Cmd
	for i := range count {
		payload := h.Write(fmt.Sprint(h.Root, "/payload", i), h.Event(fmt.Sprint("s", i), "Stop", testrig.Payload{"last_assistant_message": fmt.Sprint(i)}))
		cmd := h.Command("sh", "-c", `read -r _; exec wakerelay-hook <"$0"`, payload)
		cmd.Stdin = gate
		check(t, cmd.Start())
		hooks = append(hooks, cmd)
	}
	check(t, opener.Close())
	for _, cmd := range hooks {
		check(t, cmd.Wait())
	}
	inbox.Await(count)
	testrig.Eventually(t, "one relay to be left", func() bool { return len(h.Processes()) == 1 })
	seen := map[string]bool{}
	for _, w := range inbox.Wakes() {
		seen[w.Response] = true
	}
	if got, log := len(inbox.Wakes()), h.Read(h.Dirs.Log()); got != count || len(seen) != count || log != "" {
		t.Errorf("%d wakes, %d different; log: %s", got, len(seen), log)
	}
}

// Each hook, and a command beside it, meets the relay at another point of its leaving.
func TestNoWakeIsStrandedByARelayThatLeaves(t *testing.T) {
	u := newUser(t)
	u.Config("[relay]\nidle_exit = \"1ms\"\n" + noDesktop + u.inbox.Table)
	var want []string
	for i := range 15 {
		time.Sleep(time.Duration(210+4*i) * time.Millisecond)
		status := u.Command("wakerelay", "status")
		check(t, status.Start())
		want = append(want, fmt.Sprint("turn ", i))
		u.Hook(u.turn(want[i]))
		u.received(want...)
		check(t, status.Wait())
	}
	testrig.Eventually(t, "the relay to leave", func() bool { return len(u.Processes()) == 0 })
}

func TestAFrozenRelayHoldsUpNoHook(t *testing.T) {
	u := newUser(t)
	u.Hook(u.turn("before"))
	pid := u.Status().RelayPID
	check(t, syscall.Kill(pid, syscall.SIGSTOP))
	u.Hook(u.turn("first"))
	u.Hook(u.turn("second"))
	check(t, syscall.Kill(pid, syscall.SIGCONT))
	u.received("before", "first", "second")
}

func TestAWaitingHookReplacesAKilledRelay(t *testing.T) {
	u := newUser(t)
	u.Script("inbox-boss", fmt.Sprintf("[ -e %[1]s/go ] && cat >>%[1]s/boss.jsonl", u.Root))
	hook := hookCommand(u.Home, u.Event("s", "PermissionRequest", testrig.Payload{"tool_name": "Bash"}))
	hook.Env = append(hook.Env, "CLAUDE_CODE_ENTRYPOINT=cli")
	check(t, hook.Start())
	u.logged("exit status 1")
	kill(u.Home, relays(u.Home))
	u.Write(u.Root+"/go", "")
	u.inbox.Await(1)
	check(t, hook.Process.Signal(syscall.SIGTERM))
	check(t, hook.Wait())
}

// The machine's clock cannot be set, so what is stored is dated as if it had been.
func TestAClockJump(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for name, offset := range map[string]time.Duration{"back": year, "forward": -year} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			then := time.Now().Add(offset)
			u.Config(noDesktop + u.inbox.Table + "after = \"1h\"\n")
			u.Hook(u.turn("in the journal"))
			first := u.Wakes()[0]
			u.Must("stop")
			u.redateJournal(then)

			second := first
			second.ID, second.Timestamp, second.Response = spool.NewID(then, ""), then, "in the spool"
			stored, err := spool.Store(u.Dirs, &spool.Event{Wake: second, Origin: spool.Origin{Settings: registry.DefaultSettings()}})
			check(t, err)
			stored.Close()
			states, _ := filepath.Glob(u.Dirs.Sessions() + "/*.json")
			u.Write(states[0], strings.ReplaceAll(u.Read(states[0]), first.ID, second.ID))
			age(t, states[0], -offset)

			u.Config(noDesktop + u.inbox.Table)
			for _, response := range []string{"after the jump", "after the jump", "later"} {
				u.Hook(u.turn(response))
			}
			wakes := u.received("in the journal", "in the spool", "after the jump", "later")
			if wakes[1].ID >= wakes[2].ID || wakes[2].ID >= wakes[3].ID {
				t.Errorf("the ids do not sort in order: %s %s %s", wakes[1].ID, wakes[2].ID, wakes[3].ID)
			}
			if agents := u.Status().Agents; len(agents) != 1 || agents[0].State != wake.StateIdle {
				t.Errorf("agents: %+v", agents)
			}
		})
	}
}

// redateJournal makes the one pending delivery a retry that was planned at another time.
func (u user) redateJournal(then time.Time) {
	w, err := journal.OpenWriter(u.Dirs.Journal())
	check(u.T, err)
	defer w.Close()
	pending, err := w.Undelivered(fleet.Pending)
	check(u.T, err)
	delivery := pending[0].Delivery
	delivery.Attempts, delivery.FirstDue, delivery.At = 1, then, then.Add(time.Second)
	w.PutDelivery(delivery)
	w.PutDestination("boss", &journal.Destination{Attempts: []time.Time{then}})
	_, err = w.Commit()
	check(u.T, err)
}

func TestUnrulyCommands(t *testing.T) {
	for name, c := range map[string]struct{ first, then string }{
		"floods and ends":                  {then: "head -c 300000000 /dev/zero; head -c 50000000 /dev/zero >&2"},
		"floods for ever":                  {first: "exec yes"},
		"hangs with a child, deaf to TERM": {first: "trap '' TERM; sleep 600 & wait"},
		"leaves a child with its pipes":    {then: "sleep 600 &"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.Script("inbox-boss", fmt.Sprintf("if mkdir %[1]s/tried; then :; %[2]s\nfi\ncat >>%[1]s/boss.jsonl\n%[3]s", u.Root, c.first, c.then))
			timeout := "3s"
			if strings.HasPrefix(c.then, "head") {
				timeout = "1m"
			}
			u.Config(noDesktop + u.inbox.Table + fmt.Sprintf("timeout = %q\n", timeout))
			u.Hook(u.turn("one"))
			id := u.received("one")[0].ID
			testrig.Eventually(t, "the delivery to be recorded", func() bool { return u.Show(id).Deliveries[0].State == fleet.Sent })
			if attempts := u.Show(id).Deliveries[0].Attempts; (attempts == 1) != (c.first == "") {
				t.Errorf("%d attempts", attempts)
			}
			pid := u.Status().RelayPID
			testrig.Eventually(t, "all but the relay to be ended", func() bool { left := u.Processes(); return len(left) == 1 && left[0] == pid })
			if peak := peakKB(pid); peak == 0 || peak > 100<<10 {
				t.Errorf("the relay grew to %d kB", peak)
			}
		})
	}
}

func TestTheNextRelayEndsAHungCommandOfAKilledOne(t *testing.T) {
	u := newUser(t)
	u.Script("inbox-boss", fmt.Sprintf("[ -e %[1]s/began ] || { touch %[1]s/began; exec sleep 600; }; cat >>%[1]s/boss.jsonl", u.Root))
	u.Hook(u.Event("s", "Stop", testrig.Payload{"last_assistant_message": "Done."}))
	testrig.Eventually(t, "the command to begin", func() bool {
		_, err := os.Stat(u.Root + "/began")
		notes, _ := os.ReadDir(u.Dirs.Commands())
		return err == nil && len(notes) == 1
	})
	kill(u.Home, relays(u.Home))
	u.Status()
	u.received("Done.")
	u.Must("stop")
	testrig.Eventually(t, "nothing to be left", func() bool {
		notes, _ := os.ReadDir(u.Dirs.Commands())
		return len(u.Processes())+len(notes) == 0
	})
}

func TestACommandOutlivesAKilledRelayWithTheWholeWake(t *testing.T) {
	u := newUser(t)
	u.Script("inbox-boss", fmt.Sprintf("touch %[1]s/began; until [ -e %[1]s/go ]; do sleep 0.02; done; cat >>%[1]s/boss.jsonl", u.Root))
	response := strings.Repeat("more than a pipe holds ", 10_000)
	u.Hook(u.Event("s", "Stop", testrig.Payload{"last_assistant_message": response}))
	testrig.Eventually(t, "the command to begin", func() bool { _, err := os.Stat(u.Root + "/began"); return err == nil })
	kill(u.Home, relays(u.Home))
	u.Write(u.Root+"/go", "")
	u.received(response)
	u.Status()
	if wakes := u.received(response, response); wakes[0].ID != wakes[1].ID {
		t.Errorf("the repeat has another id: %s, %s", wakes[0].ID, wakes[1].ID)
	}
}
