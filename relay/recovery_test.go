package relay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/relay/internal/act"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

const recovering = ladder + "\nperson-now\n[recovery] after_limit = true; after_error = 3; after_crash = 2"

// panes stands in for the agents' panes. An agent takes a prompt and is restarted at once, unless refuse says otherwise.
type panes struct {
	h      *harness
	mutex  sync.Mutex
	screen program.Screen
	refuse func(ctx context.Context) error
	tries  []string
}

func (p *panes) hands() act.Hands {
	return act.Hands{
		ReadScreen: func(context.Context, *agents.Agent) (program.Screen, bool) {
			p.mutex.Lock()
			defer p.mutex.Unlock()
			return p.screen, true
		},
		Send: func(ctx context.Context, request control.SendRequest) (control.SendResult, error) {
			return control.SendResult{}, p.try(ctx, request.Agent, request.Text, spool.Event{Signal: spool.SignalPrompted, Wake: wake.Wake{State: wake.StateWorking, Task: request.Text}})
		},
		Restart: func(ctx context.Context, request control.RestartRequest) (control.Launched, error) {
			return control.Launched{}, p.try(ctx, request.Agent, "restart", spool.Event{Noise: "a start", Cause: spool.Resumed, Wake: wake.Wake{Trigger: wake.TriggerSessionStart, State: wake.StateIdle}})
		},
	}
}

func (p *panes) try(ctx context.Context, handle, what string, effect spool.Event) error {
	agentID := p.h.Agent(handle).AgentID
	p.mutex.Lock()
	p.tries = append(p.tries, fmt.Sprintf("%s %s %s", time.Since(p.h.began), agentID, what))
	refuse := p.refuse
	p.mutex.Unlock()
	if refuse != nil {
		return refuse(ctx)
	}
	p.h.store(agentID, inPane(agentID, effect))
	return nil
}

func (p *panes) set(screen program.Screen, refuse func(context.Context) error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.screen, p.refuse = screen, refuse
}

func (h *harness) expectTries(want ...string) {
	h.t.Helper()
	h.panes.mutex.Lock()
	got := h.panes.tries
	h.panes.tries = nil
	h.panes.mutex.Unlock()
	if !slices.Equal(got, want) {
		h.t.Fatalf("at %s, recovery had tried %q, want %q", time.Since(h.began), got, want)
	}
}

func inPane(agentID string, event spool.Event) spool.Event {
	event.Origin.Pane = &pane.Ref{Kind: "none", ID: agentID}
	return event
}

func (h *harness) fails(agentID string, status wake.Status, resetsIn time.Duration) string {
	w := wake.Wake{Trigger: wake.TriggerAPIError, Status: status, State: wake.StateError}
	if resetsIn != 0 {
		w.ResetsAt = time.Now().Add(resetsIn)
	}
	return h.emit(agentID, inPane(agentID, spool.Event{Wake: w}))
}

func (h *harness) works(agentID, task string) {
	h.emit(agentID, inPane(agentID, spool.Event{Signal: spool.SignalPrompted, Wake: wake.Wake{State: wake.StateWorking, Task: task}}))
}

func (h *harness) crashes() (id string) {
	handle := h.listed()[0].Handle
	h.Change(func() { id = h.NewID(h.lastID); h.Apply(handle, agents.Died{ID: id}) })
	h.after(0)
	return id
}

func (h *harness) expectGivenUp(reason string) {
	h.t.Helper()
	a := h.listed()[0]
	if w := h.record(a.LastWake).Wake; a.Recovery != nil || w.Recovery == nil || w.Recovery.InHand() || !strings.Contains(w.Message, reason) {
		h.t.Fatalf("the agent has the plan %+v, and its last wake says %+v: %q", a.Recovery, w.Recovery, w.Message)
	}
}

func TestWaitsDoubleAndPeopleHearOnlyOfTheStartAndOfGivingUp(t *testing.T) {
	simulate(t, recovering, func(h *harness) {
		h.works("a", "Port the parser.")
		first := h.fails("a", wake.StatusAPIOverloaded, 0)
		want := wake.Recovery{Next: wake.RecoveryPrompt, At: time.Now().Add(time.Minute).UTC(), Try: 1, Tries: 3}
		if got, a := h.record(first).Wake.Recovery, h.listed()[0]; got == nil || *got != want || *a.Recovery != want || a.NeedsSomeone() {
			t.Fatalf("the wake says %+v, and the agent %+v", got, a.Recovery)
		}
		for _, wait := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
			h.after(wait / 2)
			h.emit("a", inPane("a", spool.Event{Wake: wake.Wake{Trigger: wake.TriggerIdle, Status: wake.StatusAttention, State: wake.StateIdle}}))
			h.restart()
			h.after(wait / 2)
			h.fails("a", wake.StatusAPIOverloaded, 0)
		}
		h.expectTries("1m0s a Go on.", "3m0s a Go on.", "7m0s a Go on.")
		h.expectGivenUp("")
		h.expect("person-now", "api_error api_error")
		h.expect("person-desk", "")
		h.after(time.Hour)
		h.expect("boss", "api_error api_error api_error api_error")
		h.expect("person-sms", "api_error")
		h.expectTries()
		if a := h.listed()[0]; !a.NeedsSomeone() || a.Task != "Port the parser." {
			t.Errorf("%+v", a)
		}
	})
}

func TestAFinishedTurnResetsTheCount(t *testing.T) {
	simulate(t, "[recovery] after_error = 1; first_wait = \"10s\"; prompt = \"Carry on\"", func(h *harness) {
		for range 2 {
			h.fails("a", wake.StatusAPIOverloaded, 0)
			h.after(time.Minute)
			h.finishes("a", "done")
		}
		h.expectTries("10s a Carry on", "1m10s a Carry on")
	})
}

func TestWhatRecoveryLeavesAlone(t *testing.T) {
	config := recovering + "\n[[agents]] agent_id = \"spared\"; recovery = { after_error = 0 }"
	simulate(t, config, func(h *harness) {
		h.fails("bad-key", wake.StatusAPIError, 0)
		h.fails("spared", wake.StatusAPIOverloaded, 0)
		h.emit("no-pane", spool.Event{Wake: wake.Wake{Trigger: wake.TriggerAPIError, Status: wake.StatusAPIOverloaded, State: wake.StateError}})
		h.configure(ladder)
		h.fails("off", wake.StatusLimitReached, time.Minute)
		h.after(time.Hour)
		h.expectTries()
		if got, _ := h.take("person-sms"); strings.Count(got, "api_error") != 4 {
			t.Errorf("escalated: %q", got)
		}
	})
}

func TestAgentsThatShareALimitGoOnOneByOneOnceItHasReset(t *testing.T) {
	simulate(t, recovering, func(h *harness) {
		for i, agent := range []string{"a", "b", "c"} {
			h.fails(agent, wake.StatusLimitReached, time.Hour+time.Duration(i)*time.Millisecond)
		}
		h.shutDown()
		h.after(30 * time.Minute)
		h.boot()
		h.after(40 * time.Minute)
		h.expectTries("1h0m5s a Go on.", "1h0m7s b Go on.", "1h0m9s c Go on.")
		h.expect("person-sms", "")
	})
}

func TestALimitWithNoKnownResetIsTriedForHoursAndThenGivenUp(t *testing.T) {
	simulate(t, recovering, func(h *harness) {
		for h.fails("a", wake.StatusLimitReached, 0); h.listed()[0].Recovery != nil; h.fails("a", wake.StatusLimitReached, 0) {
			h.after(time.Until(h.listed()[0].Recovery.At))
		}
		if took := time.Since(h.began); took != 7*time.Hour+3*time.Minute || len(h.panes.tries) != 12 {
			t.Errorf("%d tries in %s", len(h.panes.tries), took)
		}
		h.expectGivenUp("")
	})
}

func TestTheClientsOwnContinuationIsNeverDoubled(t *testing.T) {
	simulate(t, recovering, func(h *harness) {
		h.panes.set(program.Screen{Input: true, Continuation: program.WillContinue}, nil)
		id := h.fails("punctual", wake.StatusLimitReached, time.Minute)
		h.fails("never", wake.StatusLimitReached, time.Minute)
		h.after(5 * time.Minute)
		h.emit("punctual", inPane("punctual", spool.Event{Signal: spool.SignalResumed, Wake: wake.Wake{State: wake.StateWorking}}))
		h.after(5 * time.Minute)
		h.expectTries("6m5s never Go on.")
		if settled := h.record(id).Settled; settled == nil {
			t.Error("the limit's wake is not settled")
		}
	})
}

func TestAPersonCancelsRecovery(t *testing.T) {
	for name, cancel := range map[string]func(h *harness){
		"a draft": func(h *harness) {
			h.panes.set(program.Screen{Input: true, Draft: "Wait, first"}, nil)
			h.after(20 * time.Second)
			h.expectGivenUp("begun to write")
		},
		"Esc at the client's own wait": func(h *harness) {
			h.panes.set(program.Screen{Input: true, Continuation: program.ToldToWait}, nil)
			h.after(20 * time.Second)
			h.expectGivenUp("told the agent to wait")
			h.expect("person-now", "api_error")
		},
		"a prompt": func(h *harness) { h.works("a", "Do this instead.") },
		"Esc": func(h *harness) {
			h.emit("a", inPane("a", spool.Event{Wake: wake.Wake{Trigger: wake.TriggerInterrupted, State: wake.StateIdle}}))
		},
		"a send": func(h *harness) {
			h.Tell(h.listed()[0].Handle, agents.Sent{ID: spool.NewID(time.Now(), h.lastID), Actor: wake.Actor{By: "cli", Verb: fleet.VerbEsc}})
		},
		"an exit, and a later resume": func(h *harness) {
			h.emit("a", inPane("a", spool.Event{Cause: spool.Exited, Wake: wake.Wake{Trigger: wake.TriggerSessionEnd, Status: wake.StatusSessionEnd, State: wake.StateTerminated}}))
			h.emit("a", inPane("a", spool.Event{Cause: spool.Resumed, Wake: wake.Wake{Trigger: wake.TriggerSessionStart, State: wake.StateIdle}}))
		},
		"a change of the config": func(h *harness) {
			h.configure(ladder)
			h.after(20 * time.Second)
			h.expectGivenUp("no longer on")
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, recovering, func(h *harness) {
				h.fails("a", wake.StatusLimitReached, 5*time.Minute)
				cancel(h)
				h.panes.set(program.Screen{Input: true}, nil)
				h.after(10 * time.Minute)
				h.expectTries()
			})
		})
	}
}

func TestARelayThatEndsInTheMiddleOfATryDoesNotTypeTwice(t *testing.T) {
	for name, c := range map[string]struct {
		arrived bool
		then    []string
	}{"after Enter": {true, nil}, "before Enter": {false, []string{"1m30s a Go on."}}} {
		t.Run(name, func(t *testing.T) {
			simulate(t, recovering, func(h *harness) {
				h.panes.set(program.Screen{Input: true}, func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
				h.fails("a", wake.StatusAPIOverloaded, 0)
				h.after(time.Minute)
				h.expectTries("1m0s a Go on.")
				h.panes.set(program.Screen{Input: true, Draft: "Go on."}, nil)
				h.restart()
				if h.after(10 * time.Second); c.arrived {
					h.works("a", "Go on.")
				}
				h.after(5 * time.Minute)
				h.expectTries(c.then...)
				if h.fails("a", wake.StatusAPIOverloaded, 0); h.listed()[0].Recovery.Try != 2 {
					t.Errorf("the try was not counted once: %+v", h.listed()[0].Recovery)
				}
			})
		})
	}
}

func TestATryThatCannotBeMadeIsGivenUpInTheEnd(t *testing.T) {
	simulate(t, recovering, func(h *harness) {
		h.panes.set(program.Screen{Menu: true}, func(context.Context) error { return fmt.Errorf("%w: a menu is open", fleet.ErrNotNow) })
		h.fails("a", wake.StatusAPIOverloaded, 0)
		h.after(20 * time.Minute)
		h.expectGivenUp("a menu is open")
		h.expect("person-sms", "api_error")
	})
}

func TestAnAgentIsToldToGoOnAfterACrashOnlyIfItWasInATurn(t *testing.T) {
	simulate(t, recovering, func(h *harness) {
		h.works("a", "Port the parser.")
		h.crashes()
		h.after(2 * time.Minute)
		h.expectTries("1m0s a restart", "1m2s a Go on.")
		h.emit("a", inPane("a", spool.Event{Wake: wake.Wake{Trigger: wake.TriggerResponseComplete, State: wake.StateIdle}}))
		h.crashes()
		h.after(10 * time.Minute)
		h.expectTries("3m0s a restart")
	})
}

func TestAWaitForALimitOutlivesACrash(t *testing.T) {
	simulate(t, recovering, func(h *harness) {
		h.fails("a", wake.StatusLimitReached, time.Hour)
		h.crashes()
		h.after(2 * time.Hour)
		h.expectTries("1m0s a restart", "1h0m5s a Go on.")
	})
}

func TestACrashLoopEnds(t *testing.T) {
	simulate(t, recovering, func(h *harness) {
		h.works("a", "Port the parser.")
		for range 3 {
			h.crashes()
			h.after(3 * time.Minute)
		}
		h.after(time.Hour)
		h.expectTries("1m0s a restart", "1m2s a Go on.", "5m0s a restart", "5m2s a Go on.")
		h.expectGivenUp("")
		h.expect("person-sms", "session_lost")
	})
}

func TestARestartThatFailsCountsAsATry(t *testing.T) {
	simulate(t, recovering, func(h *harness) {
		h.panes.set(program.Screen{}, func(context.Context) error { return errors.New("its folder is gone") })
		h.works("a", "")
		h.crashes()
		if h.View(func() {
			if !h.hasWork() {
				t.Error("the relay would leave")
			}
		}); !t.Failed() {
			h.after(time.Hour)
			h.expectTries("1m0s a restart", "3m0s a restart")
			h.expectGivenUp("its folder is gone")
		}
	})
}

func TestAnAckKeepsALostAgentFromBeingRestarted(t *testing.T) {
	simulate(t, recovering, func(h *harness) {
		h.works("a", "")
		h.check(h.actor.Ack(t.Context(), control.AckRequest{ID: h.crashes(), By: "cli"}))
		h.after(time.Hour)
		h.expectTries()
	})
}

func TestTroubleThatMeetsNoConfigIsPlannedForOnceThereIsOne(t *testing.T) {
	for name, c := range map[string]struct {
		trouble func(h *harness)
		tries   []string
	}{
		"an error": {func(h *harness) { h.fails("a", wake.StatusAPIOverloaded, 0) }, []string{"1m0s a Go on."}},
		"a crash":  {func(h *harness) { h.crashes() }, []string{"1m0s a restart", "1m2s a Go on."}},
		"an error that has passed": {func(h *harness) {
			h.fails("a", wake.StatusAPIOverloaded, 0)
			h.works("a", "Try it another way.")
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, recovering, func(h *harness) {
				h.works("a", "Port the parser.")
				h.breakConfig()
				h.restart()
				c.trouble(h)
				h.restart()
				h.configure(recovering)
				h.intake.Drain()
				h.after(5 * time.Minute)
				h.expectTries(c.tries...)
			})
		})
	}
}
