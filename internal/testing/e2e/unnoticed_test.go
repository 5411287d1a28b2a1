package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestStatusAndDoctorListCursors(t *testing.T) {
	t.Parallel()
	h := testrig.NewHome(t)
	for _, agent := range []string{"one", "two", "one"} {
		h.Hook(h.Event(agent, "Stop", testrig.Payload{"last_assistant_message": time.Now().String()}), "WAKERELAY_AGENT="+agent)
	}
	h.Must("wait", "--cursor", "the boss")
	h.Must("wait", "--cursor", "narrow", "--agent", "two")
	// The first release wrote no more than this.
	released := h.Write(h.Dirs.Cursors()+"/released.json", `{"format":1,"position":0}`)
	equal(t, "setting its time", os.Chtimes(released, time.Time{}, time.Now().Add(-3*time.Hour)), nil)
	h.Write(h.Dirs.Cursors()+"/torn.json", `{"form`)

	status := h.Must("status")
	for _, row := range []string{`narrow +2 +\d+s ago`, `released +3 +3h ago`, `the boss +2 +\d+s ago`, `torn .* is not a cursor`} {
		if !regexp.MustCompile(`(?m)^` + row).MatchString(status) {
			t.Errorf("no row %s in:\n%s", row, status)
		}
	}
	if report := h.Run("doctor").Stdout; !regexp.MustCompile(`(?i)warn.*"released" is 3 behind, and was last read 3h ago`).MatchString(report) {
		t.Errorf("doctor:\n%s", report)
	}
	equal(t, "a wait that finds nothing", h.Run("wait", "--cursor", "released", "--agent", "nobody", "--timeout", "1ms").Code, 3)
	equal(t, "it counts as a read", time.Since(h.Status().Cursors[1].LastRead) < time.Hour, true)
}

func TestStatusListsTheRelaysDestinationsWhileTheConfigIsBroken(t *testing.T) {
	t.Parallel()
	h := testrig.NewHome(t)
	config := h.NewInbox("never-tried").Table + "agents = [\"nobody\"]\n"
	h.Config(config)
	h.Hook(h.Event("s", "Stop", testrig.Payload{"last_assistant_message": "Done."}))
	h.Status()
	h.Config("[oops\n" + config)
	if status := h.Must("status"); !regexp.MustCompile(`never-tried +command`).MatchString(status) || !strings.Contains(status, "Problem:") {
		t.Errorf("status:\n%s", status)
	}
}

func TestStatusReadsOnlyTheNewestOfTheWakesThatACursorHasSkipped(t *testing.T) {
	t.Parallel()
	h := testrig.NewHome(t)
	h.Config("[destinations.desktop]\ntype = \"desktop\"\nenabled = false\n")
	id := ""
	for _, name := range append(slices.Repeat([]string{"other"}, 1100), "mine") {
		id = spool.NewID(time.Now(), id)
		stored, err := spool.Store(h.Dirs, &spool.Event{Wake: wake.Wake{
			ID: id, Timestamp: time.Now(), Trigger: wake.TriggerResponseComplete, State: wake.StateIdle, Session: wake.Session{SessionID: name, AgentID: name},
		}})
		if err != nil {
			t.Fatal(err)
		}
		stored.Close()
	}
	h.Must("wait", "--agent", "mine", "--cursor", "narrow")
	equal(t, "wakes behind", h.Status().Cursors[0].Behind, 999)
}
