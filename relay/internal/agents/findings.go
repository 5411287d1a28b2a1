package agents

import (
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/wake"
)

// The events in this file are the watchdog's. Those that can make a wake bring its ID.

// forgetAfter ends an agent that is silent and has no process to look at.
const forgetAfter = 24 * time.Hour

// TimePassed lets the agent's timers run out.
type TimePassed struct {
	// HoldLimit is how long the end of a turn is held for background work that has gone silent.
	HoldLimit time.Duration
}

// Concerns is true for an agent that has a timer which has run out.
func (e TimePassed) Concerns(a *Agent, now time.Time) bool {
	return a.Mute.Expired(now) || e.endsHold(a, now) || a.forgotten(now)
}

func (e TimePassed) endsHold(a *Agent, now time.Time) bool {
	return a.Held != "" && now.Sub(a.Heard) >= e.HoldLimit
}

func (a *Agent) forgotten(now time.Time) bool {
	return a.Living() && a.Origin.Process.PID == 0 && now.Sub(a.Heard) > forgetAfter
}

func (e TimePassed) apply(s *step) {
	if s.Mute.Expired(s.now) {
		s.setMute(nil)
	}
	if e.endsHold(s.Agent, s.now) {
		s.releaseHeld()
	}
	if s.forgotten(s.now) {
		s.end("a day's silence")
	}
}

func (s *step) end(cause string) {
	s.Base, s.Continues = wake.StateTerminated, false
	s.closePrompts(s.by(cause))
	s.endDecision("")
	s.releaseHeld()
}

// Stalled is an agent that has worked for too long with no event.
type Stalled struct {
	ID     string
	Screen []string
	// Pending is nil when the program does not tell what its turn waits for.
	Pending *program.Pending
}

// Stalling is true when a Stalled event is due.
func (a *Agent) Stalling(now time.Time) bool {
	limit := a.Origin.Settings.StallAfter.Duration
	return a.State == wake.StateWorking && a.Stalled == "" && a.Held == "" && limit > 0 && now.Sub(a.Heard) >= limit
}

func (e Stalled) apply(s *step) {
	if !s.Stalling(s.now) {
		return
	}
	s.Stalled = e.ID
	message, tool := s.describeStall(e.Pending)
	s.announce(wake.Wake{ID: e.ID, Trigger: wake.TriggerStalled, Message: message, Tool: tool, PaneDelta: e.Screen})
}

func (s *step) endStall() {
	if s.Stalled != "" {
		s.attend(s.Stalled, s.by("the agent, which went on"))
		s.outdate(s.Stalled)
		s.Stalled = ""
	}
}
