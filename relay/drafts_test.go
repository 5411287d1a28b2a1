package relay

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/wake"
)

func TestOnlyAPowerCutBringsADraftBack(t *testing.T) {
	self, _ := proc.Lookup(os.Getpid())
	gone := proc.ID{PID: self.PID, Start: self.Start + 1}
	for name, c := range map[string]struct {
		boot      string
		ranOn     time.Duration
		comesBack bool
	}{
		"its hook was killed":             {proc.Boot(), time.Second, false},
		"the power was cut":               {"earlier", 0, true},
		"killed, long before a power cut": {"earlier", time.Hour, false},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, "boss", func(h *harness) {
				draft := wake.Wake{
					ID: spool.NewID(time.Now(), ""), Timestamp: time.Now(), Session: wake.Session{AgentID: "a", SessionID: "a"},
					Trigger: wake.TriggerResponseComplete, State: wake.StateIdle, Response: "drafted",
				}
				spool.Begin(h.Dirs, &spool.Event{Wake: draft, Origin: spool.Origin{Process: gone}})
				h.shutDown()
				h.after(c.ranOn)
				var err error
				h.relay, err = open(h.options, func() {}) // It is not started, and so leaves the draft alone.
				h.check(err)
				h.isPrompted("a")
				h.Change(func() {
					a := h.Agents.All()[0].Agent
					a.Launch.Boot = c.boot
					h.Journal.PutAgent(&a)
				})
				h.restart()
				if got, _ := h.take("boss"); strings.Contains(got, "drafted") != c.comesBack {
					t.Errorf("the destination got %q", got)
				}
			})
		})
	}
}
