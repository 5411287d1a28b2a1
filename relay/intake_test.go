package relay

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/relay/internal/intake"
	"github.com/wakerelay/wakerelay/wake"
)

func TestAConfigThatIsAwayForAMomentLosesNothing(t *testing.T) {
	for name, takeAway := range map[string]func(file string) error{
		"removed":         os.Remove,
		"emptied":         func(file string) error { return os.Truncate(file, 0) },
		"a dangling link": func(file string) error { _ = os.Remove(file); return os.Symlink(file+".gone", file) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, "boss", func(h *harness) {
				h.check(takeAway(h.Dirs.ConfigFile()))
				h.finishes("a", "by the last good config")
				h.expect("boss", "by the last good config")
				h.restart()
				h.finishes("a", "late")
				h.after(time.Minute)
				if synced, _ := h.sync(h.t.Context(), control.SyncRequest{}); !strings.Contains(strings.Join(synced.Problems, ""), "missing or empty") {
					t.Errorf("problems: %q", synced.Problems)
				}
				_ = os.Remove(h.Dirs.ConfigFile())
				h.configure("boss")
				h.finishes("a", "next")
				h.expect("boss", "late next")
			})
		})
	}
}

func TestAConfigThatStaysAwayGivesWayToTheDefaults(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		h.check(os.Remove(h.Dirs.ConfigFile()))
		h.finishes("a", "1")
		h.after(5 * time.Minute)
		h.finishes("a", "2")
		h.restart()
		if record := h.record(h.finishes("a", "3")); record.NotRouted != "" {
			t.Errorf("not routed because %q", record.NotRouted)
		}
		h.expect("boss", "1")
	})
}

// lagging is the end of a turn whose transcript never catches up, so that it waits in the spool for a while.
func lagging(session, response string) spool.Event {
	return spool.Event{Lag: &spool.Lag{PromptID: "p"}, Wake: wake.Wake{
		Session: wake.Session{SessionID: session}, Trigger: wake.TriggerResponseComplete, State: wake.StateIdle, Response: response,
	}}
}

func TestALaggingTranscriptHoldsUpOnlyItsOwnClient(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		h.emit("night", lagging("night", "slow"))
		h.finishes("night", "behind it")
		other := lagging("another window", "other")
		other.Lag = nil
		h.emit("night", other)
		h.expect("boss", "other")
		h.intake.CatchUp(h.t.Context())
		h.after(0)
		h.expect("boss", "slow behind it")
	})
}

func TestACallDoesNotWaitForEventsThatCameAfterIt(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		first := h.store("a", lagging("a", "first"))
		var later string
		time.AfterFunc(300*time.Millisecond, func() { later = h.store("b", lagging("b", "later")) })
		h.intake.CatchUp(h.t.Context())
		h.after(0)
		h.View(func() {
			if !h.Journal.Has(first) || later == "" || h.Journal.Has(later) {
				t.Errorf("the call returned after %s", time.Since(h.began))
			}
		})
	})
}

func TestAnIdleRelayStaysForAnEventThatWaitsForItsTranscript(t *testing.T) {
	simulate(t, "[relay] idle_exit = \"1s\"\nboss", func(h *harness) {
		h.after(intake.WatchInterval)
		h.store("a", lagging("a", "due"))
		s := &server{relay: h.relay, options: h.options, lock: watchFile(h.Dirs.State)}
		if why := s.loop(h.t.Context(), nil); why != idle {
			t.Errorf("it left for reason %d", why)
		}
		h.expect("boss", "due")
	})
}

func TestACancelledSendIsNotCreditedWithTheNextPrompt(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		id := h.emit("a", spool.Event{
			Origin: spool.Origin{Pane: &pane.Ref{Kind: pane.Tmux, ID: "%1"}},
			Wake:   wake.Wake{Trigger: wake.TriggerResponseComplete, State: wake.StateIdle},
		})
		cancelled, cancel := context.WithCancel(h.t.Context())
		cancel()
		if _, err := h.actor.Send(cancelled, control.SendRequest{Agent: "a", Verb: "type", Text: "hello", By: "cli"}); err == nil {
			t.Error("the send succeeded")
		}
		h.isPrompted("a")
		if by := h.record(id).Settled.By; by != "a new prompt" {
			t.Errorf("settled by %q", by)
		}
	})
}

func TestAnEventThatBringsOutAFaultIsSetAsideAndHoldsUpNoOther(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		h.View(func() {
			h.Apply = func(handle string, event agents.Event) {
				if heard, ok := event.(agents.Heard); ok && heard.Wake.Response == "poison" {
					panic("a fault")
				}
				h.apply(handle, event)
			}
		})
		h.finishes("a", "poison")
		h.finishes("a", "sound")
		h.expect("boss", "sound")
		kept, _ := filepath.Glob(h.Dirs.SetAside() + "/*.json")
		if left := spool.List(h.Dirs); len(kept) != 1 || len(left) != 0 {
			t.Errorf("set aside: %q; in the spool: %q", kept, left)
		}
	})
}
