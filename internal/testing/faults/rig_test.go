//go:build linux

package faults

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

const noDesktop = "[destinations.desktop]\ntype = \"desktop\"\nenabled = false\n"

// user has one orchestrator.
type user struct {
	*testrig.Home
	inbox testrig.Inbox
}

func newUser(t *testing.T) user {
	t.Parallel()
	h := testrig.NewHome(t)
	u := user{h, h.NewInbox("boss")}
	u.Config(noDesktop + u.inbox.Table)
	return u
}

// turn is the payload of a Stop of session "s".
func (u user) turn(response string) string {
	return u.Event("s", "Stop", testrig.Payload{"prompt_id": response, "last_assistant_message": response})
}

// received waits for exactly these responses, and looks at the inbox alone, since any command could start a relay.
func (u user) received(want ...string) []wake.Wake {
	u.T.Helper()
	wakes := u.inbox.Await(len(want))
	var got []string
	for _, w := range wakes {
		got = append(got, w.Response)
	}
	if !slices.Equal(got, want) {
		u.T.Fatalf("received %q, want %q", got, want)
	}
	return wakes
}

// settle stops the relay once it has recorded its deliveries.
func (u user) settle() {
	u.T.Helper()
	testrig.Eventually(u.T, "the deliveries to be recorded", func() bool { return u.Status().Destinations[0].Pending == 0 })
	u.Must("stop")
}

func (u user) reports(problem string) {
	u.T.Helper()
	if problems := u.Status().Problems; !strings.Contains(strings.Join(problems, "\n"), problem) {
		u.T.Errorf("status reports %q, want %q", problems, problem)
	}
}

func (u user) logged(text string) {
	u.T.Helper()
	testrig.Eventually(u.T, "the log to say "+text, func() bool { return strings.Contains(u.Read(u.Dirs.Log()), text) })
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func hookCommand(h *testrig.Home, payload string) *exec.Cmd {
	cmd := exec.Command(testrig.Bin(h.T) + "/wakerelay-hook")
	cmd.Env, cmd.Dir, cmd.Stdin = slices.Clone(h.Env), h.Project, strings.NewReader(payload)
	return cmd
}

func commandLine(pid int) string {
	words, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	return strings.ReplaceAll(string(words), "\x00", " ")
}

// processesWith lists this user's processes with words in their command line.
func processesWith(h *testrig.Home, words string) []int {
	return slices.DeleteFunc(h.Processes(), func(pid int) bool { return !strings.Contains(commandLine(pid), words) })
}

func relays(h *testrig.Home) []int { return processesWith(h, "wakerelay serve") }

func kill(h *testrig.Home, pids []int) {
	for _, pid := range pids {
		if info, running := proc.Lookup(pid); running {
			testrig.Kill(pid)
			testrig.Eventually(h.T, "a killed process to end", info.Gone)
		}
	}
}

func peakKB(pid int) (peak int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(rest, &peak)
	return peak
}

func age(t testing.TB, path string, by time.Duration) {
	t.Helper()
	check(t, os.Chtimes(path, time.Now().Add(-by), time.Now().Add(-by)))
}
