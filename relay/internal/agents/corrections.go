package agents

import (
	"cmp"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// The events in this file correct a state by what the client shows, where its own events were silent or early.

// Observed is the agent's client, as its adapter is asked about it.
func (a *Agent) Observed() program.Observed {
	return program.Observed{SessionID: a.SessionID, Origin: &a.Origin}
}

// InTurn is false for a record of an earlier turn.
func (a *Agent) InTurn(mark transcript.Mark) bool {
	return mark.Offset >= a.TurnOffset && (mark.At.IsZero() || !mark.At.Before(a.TurnBegan))
}

// OwesWake is true when a turn is known to have begun, and no wake has told of its end.
func (a *Agent) OwesWake() bool { return a.TurnWake == "" && !a.TurnBegan.IsZero() && !a.Presumed }

// FoundWorking is an idle agent whose client was at work At this time.
type FoundWorking struct{ At time.Time }

func (e FoundWorking) apply(s *step) {
	if s.Base == wake.StateIdle {
		s.Base, s.Presumed, s.TurnBegan = wake.StateWorking, true, e.At
		s.Heard, s.LastEvent = s.now, s.now.UTC() // The time at rest was no stall.
		s.outdateIdleNotice()
	}
}

// FoundResting is a working agent whose client rests, with nothing to tell.
type FoundResting struct{}

func (FoundResting) apply(s *step) {
	if s.Base == wake.StateWorking {
		s.Base = wake.StateIdle
	}
}

// WentOn is a turn that has gone on after the end that is Held, which is therefore never routed.
type WentOn struct{ Held string }

func (e WentOn) apply(s *step) {
	if s.Held == e.Held {
		s.outdate(s.Held)
		s.Held, s.TurnWake = "", ""
	}
}

// Finished is the end of a turn that had no event, or whose event was held. Wake has its id, trigger, status, state and content.
type Finished struct{ Wake wake.Wake }

func (e Finished) apply(s *step) {
	if s.Base != wake.StateWorking {
		return
	}
	w := e.Wake
	s.endStall()
	s.closePrompts(s.by("the client, which went on"))
	s.Base = w.State
	s.deriveState(s.now)
	w.Version, w.Timestamp, w.Session = wake.Version, s.now.UTC().Truncate(time.Millisecond), s.Session
	w.ContextPressure = cmp.Or(w.ContextPressure, s.ContextPressure)
	s.publish(&spool.Event{Wake: w, Origin: s.Origin}, false)
}

// Interrupted is a turn that was cut short with no event. Without a Reason, that was done at the keyboard.
type Interrupted struct {
	ID, Reason string
	Screen     []string
}

func (e Interrupted) apply(s *step) {
	if s.Base != wake.StateWorking {
		return
	}
	dismissed := s.by("the keyboard (dismissed)")
	if e.Reason != "" {
		dismissed = s.by("the end of the turn")
	}
	dismissed.Ended = spool.Dismissed
	s.endStall()
	s.closePrompts(dismissed)
	s.Base, s.Inferred = wake.StateIdle, e.ID
	s.announce(wake.Wake{ID: e.ID, Trigger: wake.TriggerInterrupted, Message: cmp.Or(e.Reason, "The turn was stopped."), PaneDelta: e.Screen})
}

// Refused is a send whose prompt another tool's hook has blocked. Its sender is told, so it makes no wake.
type Refused struct{ SentID string }

func (e Refused) apply(s *step) {
	switch s.Stage(e.SentID) {
	case journal.SendQueued:
		s.NextTask = ""
	case journal.SendRunning:
		s.Base, s.Task = wake.StateIdle, ""
	}
	s.Sends = slices.DeleteFunc(s.Sends, func(send journal.Send) bool { return send.ID == e.SentID })
}

// DialogsGone is a client that has gone back to work, so its open prompts have been answered.
type DialogsGone struct{}

func (DialogsGone) apply(s *step) { s.closePrompts(s.by("the client, which went on")) }
