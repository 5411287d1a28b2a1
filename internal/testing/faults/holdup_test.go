//go:build linux

package faults

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// expect runs a command line, and checks its exit code and that its two outputs hold each of the texts.
func (u user) expect(line string, code int, texts ...string) {
	u.T.Helper()
	result := u.Exec(u.Command("sh", "-c", "exec wakerelay "+line))
	for _, text := range texts {
		if result.Code != code || !strings.Contains(result.Stdout+result.Stderr, text) {
			u.T.Errorf("wakerelay %s: %+v, want exit code %d and %q", line, result, code, text)
		}
	}
}

// background is a command whose two outputs can be read while it runs.
type background struct {
	*exec.Cmd
	user
	output string
}

func (u user) start(line string) background {
	output, err := os.CreateTemp(u.Root, "output")
	check(u.T, err)
	defer output.Close()
	cmd := u.Command("sh", "-c", "exec wakerelay "+line)
	cmd.Stdout, cmd.Stderr = output, output
	check(u.T, cmd.Start())
	return background{cmd, u, output.Name()}
}

func (b background) prints(text string) {
	b.T.Helper()
	testrig.Eventually(b.T, "the output to hold "+text, func() bool { return strings.Contains(b.Read(b.output), text) })
}

// endsWith waits for the command to succeed, and to have printed text.
func (b background) endsWith(text string) {
	b.T.Helper()
	defer time.AfterFunc(testrig.Patience, func() { _ = b.Process.Kill() }).Stop()
	if err := b.Wait(); err != nil || !strings.Contains(b.Read(b.output), text) {
		b.T.Errorf("%q: %v, and no %q in:\n%s", b.Args, err, text, b.Read(b.output))
	}
}

func TestCommandsGiveUpOnAFrozenRelay(t *testing.T) {
	u := newUser(t)
	u.Hook(u.turn("before"))
	before := u.received("before")[0]
	testrig.Eventually(t, "the delivery to be recorded", func() bool { return u.Status().Destinations[0].Sent == 1 })
	relay, _ := proc.Lookup(u.Status().RelayPID)
	check(t, syscall.Kill(relay.PID, syscall.SIGSTOP))
	u.Hook(u.turn("during"))
	waiting := u.start("wait --after " + before.ID)

	frozen := fmt.Sprintf("(pid %d) is frozen", relay.PID)
	u.expect("status", 0, frozen, "1 stored event waits", before.Session.Handle)
	u.expect("status --line", 0, "relay frozen")
	u.expect("doctor --json", 1, `"check":"relay","level":"problem","summary":"the relay `+frozen)
	u.expect("wait --timeout 1s", 3, frozen)
	u.expect("log", 1, frozen, before.ID)
	u.expect("show "+before.ID, 1, frozen)
	u.expect("mute project", 1, frozen)

	// A command that has failed must not take effect later.
	check(t, syscall.Kill(relay.PID, syscall.SIGCONT))
	u.received("before", "during")
	waiting.endsWith("during")
	if u.Status().Agents[0].Mute != nil {
		t.Error("the mute was carried out after all")
	}

	check(t, syscall.Kill(relay.PID, syscall.SIGSTOP))
	if u.Must("stop"); !relay.Gone() {
		t.Error("stop left the frozen relay")
	}
}

func TestABusyRelayIsNotFrozen(t *testing.T) {
	u := newUser(t)
	u.Script("inbox-boss", "sleep 7")
	u.expect("test boss", 0, "sent")
}

func TestALongBacklogShowsProgress(t *testing.T) {
	u := newUser(t)
	release, id := u.HoldRelay(), ""
	for range 300 {
		id = spool.NewID(time.Now(), id)
		stored, err := spool.Store(u.Dirs, &spool.Event{Wake: wake.Wake{ID: id, Trigger: wake.TriggerToolUsed}, Noise: "tool use"})
		check(t, err)
		stored.Close()
	}
	status := u.start("status")
	status.prints("300 events to go")
	release()
	status.endsWith("Relay: running")
}

func TestCommandsNameAnUnwritableStateFolder(t *testing.T) {
	for cause, spoil := range map[string]func(user) (mend func()){
		"read-only": user.makeReadOnly,
		// Without the right to mount a small disk, the cause is a limit on file size.
		"": func(u user) func() { return u.fill(true) },
	} {
		t.Run(cause, func(t *testing.T) {
			u := newUser(t)
			u.Hook(u.turn("before"))
			before := u.received("before")[0]
			u.settle()
			u.Must("wait", "--cursor", "boss")
			mend := spoil(u)
			u.Hook(u.turn("first"))
			u.Hook(u.turn("second"))
			waits := []background{u.start("wait --cursor boss"), u.start("wait --cursor new --agent project"), u.start("wait")}
			told := []string{"the state folder cannot be written", cause, "2 stored events wait"}
			u.expect("status", 0, append(told, before.Session.Handle)...)
			u.expect("log", 1, append(told, before.ID)...)
			u.expect("ack "+before.ID, 1, told...)
			u.expect("wait --timeout 1s", 3, told...)
			for _, wait := range waits {
				wait.prints("2 stored events wait")
			}
			mend()
			for i, want := range []string{"first", "before", "first"} {
				waits[i].endsWith("\n" + want + "\n")
			}
		})
	}
}
