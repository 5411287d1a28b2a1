//go:build linux

package faults

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// wrap has both programs, and so the relay that they start, run under a program that takes something away.
func (u user) wrap(program, options string) {
	for _, name := range []string{"wakerelay", "wakerelay-hook"} {
		u.Script(name, fmt.Sprintf(`exec %s %s %s/%s "$@"`, testrig.Need(u.T, program), options, testrig.Bin(u.T), name))
	}
}

func (u user) makeReadOnly() (mend func()) {
	if os.Getuid() == 0 {
		u.wrap("setpriv", "--bounding-set=-dac_override --inh-caps=-dac_override")
	}
	mend = func() { u.chmodState(0o700, 0o600) }
	u.chmodState(0o500, 0o400)
	u.T.Cleanup(mend)
	return mend
}

func (u user) chmodState(folders, files fs.FileMode) {
	check(u.T, filepath.WalkDir(u.Dirs.State, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return os.Chmod(path, folders)
		}
		_ = os.Chmod(path, files) // a relay may just have removed it
		return nil
	}))
}

// fill uses up the state folder's room. Who may not mount a small disk gets a limit on file size, which the journal is over.
func (u user) fill(mayMount bool) (mend func()) {
	if state := u.Dirs.State; mayMount && os.Rename(state, u.Root+"/old") == nil {
		check(u.T, os.Mkdir(state, 0o700))
		if unix.Mount("tmpfs", state, "tmpfs", 0, "size=2m,mode=700") == nil {
			u.T.Cleanup(func() { _ = unix.Unmount(state, unix.MNT_DETACH) })
			check(u.T, os.CopyFS(state, os.DirFS(u.Root+"/old")))
			if os.WriteFile(state+"/filler", make([]byte, 2<<20), 0o600) == nil {
				u.T.Fatal("the disk did not fill")
			}
			return func() { check(u.T, os.Remove(state+"/filler")) }
		}
	}
	u.wrap("prlimit", "--fsize=8192:")
	return func() {
		var ours unix.Rlimit
		check(u.T, unix.Getrlimit(unix.RLIMIT_FSIZE, &ours))
		check(u.T, errors.Join(os.Remove(u.Path+"/wakerelay"), os.Remove(u.Path+"/wakerelay-hook")))
		for _, pid := range u.Processes() {
			_ = unix.Prlimit(pid, unix.RLIMIT_FSIZE, &ours, nil)
		}
	}
}

func TestWakesOutlastAnUnwritableStateFolder(t *testing.T) {
	for name, spoil := range map[string]func(user) (mend func()){
		"full":              func(u user) func() { return u.fill(true) },
		"over a size limit": func(u user) func() { return u.fill(false) },
		"read-only":         user.makeReadOnly,
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.Hook(u.turn("before"))
			u.received("before")
			u.settle()
			mend := spoil(u)
			if out := u.Hook(u.turn("first")) + u.Hook(u.turn("second")); out != "" {
				t.Errorf("the hooks printed %q", out)
			}
			testrig.Eventually(t, "one relay to stand by", func() bool {
				_, err := os.Stat(u.Dirs.StandbyLock())
				return err == nil && len(relays(u.Home)) == 1
			})
			if stored := spool.List(u.Dirs); len(stored) != 2 {
				t.Fatalf("stored: %q", stored)
			}
			mend()
			u.received("before", "first", "second")
		})
	}
}

func TestStopEndsARelayThatStandsBy(t *testing.T) {
	u := newUser(t)
	mend := u.fill(false)
	u.Hook(u.turn("kept"))
	u.logged("relay[")
	testrig.Eventually(t, "the relay to end", func() bool { u.Must("stop"); return len(relays(u.Home)) == 0 })
	mend()
	u.Status()
	u.received("kept")
}

func (u user) setAside(content []byte) {
	u.T.Helper()
	u.reports("set aside in " + u.Dirs.SetAside())
	entries, _ := os.ReadDir(u.Dirs.SetAside())
	for _, entry := range entries {
		if u.Read(filepath.Join(u.Dirs.SetAside(), entry.Name())) == string(content) {
			return
		}
	}
	u.T.Errorf("none of %v has the %d damaged bytes", entries, len(content))
}

func TestDamagedSpoolFilesAreSetAside(t *testing.T) {
	u := newUser(t)
	damaged := []string{"", "\x00\x00\x00\x00", `{"format":1,"wake":{"id":"01`, `[]`, `{"format":1,"wake":{"id":"another"}}`}
	for _, content := range damaged {
		u.Write(filepath.Join(u.Dirs.Spool(), spool.NewID(time.Now(), "")+".json"), content)
	}
	noID := `{"format":1,"wake":{"id":"lower","trigger":"response_complete"}}`
	u.Write(u.Dirs.Spool()+"/lower.json", noID)
	newer := u.Write(filepath.Join(u.Dirs.Spool(), spool.NewID(time.Now(), "")+".json"), `{"format":99}`)
	check(t, unix.Mkfifo(u.Dirs.Spool()+"/pipe.json", 0o600))

	u.Hook(u.turn("sound"))
	u.received("sound")
	for _, content := range append(damaged, noID) {
		u.setAside([]byte(content))
	}
	u.reports(newer + ": written by a newer wakerelay")
	if u.Read(newer) == "" {
		t.Error("a newer version's event must stay for that version")
	}
}

// Damage can leave valid JSON. An event that crashed the relay would crash every later one too.
func TestEventsWithPartsMissingDoNotEndTheRelay(t *testing.T) {
	u := newUser(t)
	id := ""
	for _, trigger := range append(wake.Triggers(), "", "unheard_of") {
		for _, prompt := range []*wake.Prompt{nil, {}, {Kind: wake.PromptQuestion}, {Kind: wake.PromptQuestion, Questions: []wake.Question{{}}}} {
			id = spool.NewID(time.Now(), id)
			stored, err := spool.Store(u.Dirs, &spool.Event{Wake: wake.Wake{ID: id, Trigger: trigger, Prompt: prompt}, Mailbox: true, Closes: []spool.Closure{{}}})
			check(t, err)
			stored.Close()
		}
	}
	u.Hook(u.turn("sound"))
	testrig.Eventually(t, "the sound wake", func() bool { return strings.Contains(u.Read(u.Root+"/boss.jsonl"), `"sound"`) })
	if log := u.Read(u.Dirs.Log()); len(u.Status().Problems) > 0 || strings.Contains(log, "panic") {
		t.Errorf("problems %q, log %s", u.Status().Problems, log)
	}
}

func TestDamagedSessionStateIsSetAside(t *testing.T) {
	u := newUser(t)
	want := []string{"before"}
	u.Hook(u.turn("before"))
	states, _ := filepath.Glob(u.Dirs.Sessions() + "/*.json")
	for i, content := range []string{u.Read(states[0])[:40], strings.Repeat("\x00", 4096), `{"format":1,"turn":"seven"}`} {
		u.Write(states[0], content)
		want = append(want, fmt.Sprint("after ", i))
		u.Hook(u.turn(want[i+1]))
		u.Hook(u.turn(want[i+1])) // repeats are known again at once
		u.setAside([]byte(content))
	}
	u.Hook(u.turn("last"))
	u.received(append(want, "last")...)
}

func TestADamagedJournalIsSetAside(t *testing.T) {
	const page = 4096
	marker := strings.Repeat("history ", 100)
	for name, c := range map[string]struct {
		spoil    func(stored []byte)
		mostLost int
	}{
		"header": {spoil: func(stored []byte) { copy(stored, "this is no database") }},
		"a page in the middle": {mostLost: 3, spoil: func(stored []byte) {
			at := bytes.Index(stored, []byte(marker+"10")) / page * page
			copy(stored[at:], bytes.Repeat([]byte{0xff}, page))
		}},
		"a row in the middle": {mostLost: 1, spoil: func(stored []byte) {
			copy(stored, bytes.ReplaceAll(stored, []byte(marker+"10"), []byte(marker+"\x01\"")))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.Config(noDesktop)
			for i := range 20 {
				u.Hook(u.turn(fmt.Sprint(marker, i)))
			}
			u.Status()
			u.Config(noDesktop + u.inbox.Table + "after = \"1h\"\n")
			u.Hook(u.turn("pending"))
			u.Status()
			u.Must("stop")
			stored := []byte(u.Read(u.Dirs.Journal()))
			c.spoil(stored)
			u.Write(u.Dirs.Journal(), string(stored))

			// Damage in old history shows only to what reads that.
			if result := u.Run("log"); c.mostLost > 0 && !strings.Contains(result.Stderr, "set aside") {
				t.Errorf("log: %+v", result)
			}
			u.logged("the journal is damaged")
			u.Config(noDesktop + u.inbox.Table)
			u.Hook(u.turn("after"))
			u.received("pending", "after")
			u.setAside(stored)
			if lost := 22 - len(u.Wakes()); lost > c.mostLost || lost < min(c.mostLost, 1) {
				t.Errorf("%d wakes are lost", lost)
			}
		})
	}
}

func TestAZeroedPageCostsOnlyItsOwnWakes(t *testing.T) {
	u := newUser(t)
	u.Config(noDesktop + u.inbox.Table + "after = \"1h\"\n")
	response := func(i int) string { return fmt.Sprintf("turn %02d.", i) }
	for i := range 60 {
		u.Hook(u.turn(response(i)))
	}
	u.expect("wait --cursor boss", 0, response(0))
	u.Must("stop")
	stored := []byte(u.Read(u.Dirs.Journal()))
	page := stored[bytes.LastIndex(stored, []byte(`"response":"`+response(30)))/4096*4096:][:4096]
	var want []string
	for i := range 60 {
		if !bytes.Contains(page, []byte(`"response":"`+response(i))) {
			want = append(want, response(i))
		}
	}
	clear(page)
	u.Write(u.Dirs.Journal(), string(stored))

	u.Config(noDesktop + u.inbox.Table + "rate_limit = 0\n")
	u.expect("status", 0, fmt.Sprintf("lost (%d undelivered)", 60-len(want)))
	for _, next := range want[1:] {
		u.expect("wait --cursor boss --timeout 0s", 0, next)
	}
	u.Hook(u.turn("after"))
	u.expect("wait --cursor boss", 0, "\nafter\n")
	u.received(append(want, "after")...)
}

func TestFilesRemovedUnderARunningRelay(t *testing.T) {
	for _, pattern := range []string{"relay.sock", "journal.db*", "spool", "."} {
		t.Run(pattern, func(t *testing.T) {
			u := newUser(t)
			u.Hook(u.turn("before"))
			u.received("before")
			testrig.Eventually(t, "the delivery to be recorded", func() bool { return u.Status().Destinations[0].Sent == 1 })
			paths, _ := filepath.Glob(filepath.Join(u.Dirs.State, pattern))
			for _, path := range paths {
				check(t, os.RemoveAll(path))
			}
			u.Hook(u.turn("after"))
			if after := u.received("before", "after")[1]; u.Show(after.ID).Wake.Response != "after" {
				t.Error("the wake is not in the journal")
			}
			testrig.Eventually(t, "one relay that answers", func() bool { return len(relays(u.Home)) == 1 && u.Status().RelayPID != 0 })
		})
	}
}

func TestALongHome(t *testing.T) {
	u := newUser(t)
	u.Dir = filepath.Join(u.Root, strings.Repeat("a long [hôme] 100% ?#", 8))
	u.Dirs.Config, u.Dirs.State = u.Dir+"/.config/wakerelay", u.Dir+"/.local/state/wakerelay"
	u.Setenv("HOME", u.Dir)
	u.Config(noDesktop + u.inbox.Table)
	draft := u.Write(u.Dirs.Spool()+"/abandoned.tmp", "half")
	age(t, draft, time.Hour)

	u.Hook(u.turn("far from home"))
	u.Must("ack", u.received("far from home")[0].ID)
	for path, want := range map[string]fs.FileMode{u.Dirs.Socket(): 0o600, u.Dirs.Overflow(): 0o700, u.Dirs.Journal(): 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	testrig.Eventually(t, "the draft to be removed", func() bool { return u.Read(draft) == "" })
}

// Each fixture has two wakes pending in the journal, a cursor after the first, and a third wake in the spool.
// A released format's fixture never changes. To write that of the present format again, run
//
//	go test ./internal/testing/faults -run EachFormat -fixture
func TestAStateFolderOfEachFormatOpens(t *testing.T) {
	if *writeFixture {
		makeFixture(t)
	}
	for format := 1; format <= journal.Format(); format++ {
		t.Run(fmt.Sprint(format), func(t *testing.T) {
			u := newUser(t)
			u.Config("[relay]\nretention = \"876000h\"\n" + noDesktop + u.inbox.Table)
			check(t, os.CopyFS(u.Dirs.State, os.DirFS(fmt.Sprint("testdata/v", format))))
			reader, err := journal.Open(u.Dirs.Journal())
			check(t, err)
			entries, err := reader.Entries(journal.Filter{Limit: 10})
			if check(t, errors.Join(err, reader.Close())); len(entries) != 2 {
				t.Errorf("before any relay has run, a reader sees %d wakes", len(entries))
			}
			u.Hook(u.turn("third")) // the session's state knows it for a repeat
			u.Hook(u.turn("fourth"))
			u.received("first", "second", "third", "fourth")
			if next := testrig.Decode[wake.Wake](u.Home, u.Must("wait", "--cursor", "boss", "--json")); next.Response != "second" {
				t.Errorf("the cursor gave %q", next.Response)
			}
			if status := u.Status(); len(status.Agents) != 1 || len(status.Problems) > 0 {
				t.Errorf("%+v", status)
			}
		})
	}
}

var writeFixture = flag.Bool("fixture", false, "write the state folder in testdata for the present format of the journal")

func makeFixture(t *testing.T) {
	u := user{Home: testrig.NewHome(t)}
	u.Config(noDesktop + u.NewInbox("boss").Table + "after = \"1h\"\n")
	u.Hook(u.turn("first"))
	u.Hook(u.turn("second"))
	u.Must("wait", "--cursor", "boss")
	defer u.HoldRelay()()
	u.Hook(u.turn("third"))
	folder := fmt.Sprint("testdata/v", journal.Format())
	check(t, os.RemoveAll(folder))
	for _, pattern := range []string{"journal.db", "*/*.json"} {
		names, _ := fs.Glob(os.DirFS(u.Dirs.State), pattern)
		for _, name := range names {
			// What stands for the scratch folder has its length, so that the journal's pages stay sound.
			u.Write(filepath.Join(folder, name), strings.ReplaceAll(u.Read(filepath.Join(u.Dirs.State, name)), u.Root, "/"+strings.Repeat("x", len(u.Root)-1)))
		}
	}
}
