package agents

import (
	"cmp"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/wake"
)

// Heard is an event from the agent's hook.
type Heard struct {
	spool.Event
	// ProcessGone is true when the client that fired the hook has ended since.
	ProcessGone bool
	// PaneProcess stands in for a client that the hook could not find, because no client outlives its pane.
	PaneProcess proc.ID
	// NewSession is true when the agent goes on in this event's session, and no longer in its last one.
	NewSession bool
}

func (e Heard) apply(s *step) {
	w := &e.Wake
	if e.NewSession {
		s.changeSession(w.Session.SessionID)
	}
	if s.alreadyTold(w) {
		return
	}
	current := s.isCurrent(&e)
	if current {
		s.followLife(&e)
		s.takePlace(&e)
		s.endStall()
	}
	for _, closure := range e.Closes {
		s.promptEnded(closure, w)
	}
	if e.Signal == spool.SignalTaken {
		s.answerTaken(e.About, w.Timestamp)
	}
	if current {
		s.followTurn(&e.Event)
		s.followState(&e.Event)
	}
	if w.Trigger == wake.TriggerSessionEnd {
		s.Ended = w.Session.SessionID
	}
	s.deriveState(w.Timestamp)
	if w.Trigger != "" {
		s.publish(&e.Event, true)
	}
}

func (s *step) changeSession(id string) {
	const remembered = 4
	former := append(slices.DeleteFunc(s.Former, func(other string) bool { return other == id }), s.SessionID)
	former = without(former, "") // An agent that was listed before its first event had no session.
	s.Former, s.SessionID = former[max(len(former)-remembered, 0):], id
}

// alreadyTold is true for the duplicates that a hook cannot recognise. The end of a session leaves the hook
// nothing to remember it by, and the watchdog may have found an interruption or an error first.
func (s *step) alreadyTold(w *wake.Wake) bool {
	switch w.Trigger {
	case wake.TriggerSessionEnd:
		return s.Ended == w.Session.SessionID
	case wake.TriggerAPIError:
		return s.Inferred != "" && s.Inferred == s.TurnWake && s.State == wake.StateError
	case wake.TriggerInterrupted:
		return s.Inferred != "" && s.Inferred == s.TurnWake && s.State == wake.StateIdle && !w.Timestamp.After(s.Since.Add(5*time.Second))
	}
	return false
}

// isCurrent is false for a late event of a session that has ended or been replaced, which must not bring it back.
func (s *step) isCurrent(e *Heard) bool {
	if s.SessionID != e.Wake.Session.SessionID || e.Wake.Repeat {
		return false
	}
	revives := e.Wake.State != "" && (s.Continues || !e.ProcessGone || e.Origin.Process != s.Origin.Process)
	return s.Base != wake.StateTerminated || revives
}

// takePlace records where and how the agent runs now.
func (s *step) takePlace(e *Heard) {
	handle, label, transcript := s.Handle, s.Label, s.Origin.Transcript
	s.Session, s.Origin = e.Wake.Session, e.Origin
	if e.Wake.Subagent != nil {
		s.Origin.Transcript = cmp.Or(e.Origin.Transcript, transcript)
	}
	s.Handle, s.Label, s.OwnName, s.AgentID = handle, label, s.AgentID, cmp.Or(s.Name, s.AgentID)
	s.Origin.Process = cmp.Or(e.Origin.Process, e.PaneProcess)
	s.LastEvent, s.Heard = e.Wake.Timestamp, Monotonic(e.Wake.Timestamp, s.now)
}

// followTurn notes the beginnings and ends of turns and sessions.
func (s *step) followTurn(e *spool.Event) {
	switch w := &e.Wake; {
	case e.Signal == spool.SignalPrompted:
		if s.Held == s.Doubted {
			s.releaseHeld() // The new turn must not swallow the answer of the last.
		}
		s.Prompted++
		s.noteInstruction()
		s.takeTask(w.Task)
		s.attendAll(s.by(cmp.Or(s.Typist, "a new prompt")))
		s.beginTurn(w.Timestamp, e.Offset)
	case e.Signal == spool.SignalResumed:
		s.beginTurn(w.Timestamp, e.Offset)
	case w.Trigger == wake.TriggerPreCompact && s.Base != wake.StateWorking:
		s.TurnBegan, s.TurnOffset, s.TurnWake = w.Timestamp, e.Offset, ""
		s.attendAll(s.by(s.whoTyped()))
		s.advanceSends(journal.SendTyped, journal.SendRunning)
	case e.Noise == program.EndDoubted:
		s.Doubted = w.ID
	case w.Trigger == wake.TriggerPostCompact:
		s.TurnWake = w.ID // An idle notice would only repeat it.
	case w.Trigger == wake.TriggerSessionStart:
		s.sessionStarted(e.Cause)
	case w.Trigger == wake.TriggerSessionEnd:
		s.sessionEnded(e.Cause)
	case w.Trigger == wake.TriggerIdle && (s.Held != "" || s.Base == wake.StateError):
		w.State = "" // It still waits for its background work, or is still broken.
	}
}

// followState opens the event's prompt, or takes its state for the main thread's.
func (s *step) followState(e *spool.Event) {
	switch w := &e.Wake; {
	case w.Prompt != nil:
		s.Prompts = append(s.Prompts, journal.Prompt{
			ID: w.ID, State: w.State, At: w.Timestamp, Mailbox: e.Mailbox, Remembers: e.Remembers, Offset: e.Offset,
		})
		if w.Subagent == nil && w.Status != wake.StatusAttention {
			s.Base = wake.StateWorking
		}
	case w.State == wake.StateAnswerSubmitted:
		s.Base = wake.StateWorking
	case w.State != "":
		s.Base = w.State
	}
	if s.Base != wake.StateTerminated {
		s.Continues, s.Ended = false, ""
	}
	s.Presumed = s.Presumed && e.Wake.State == ""
	s.outdateIdleNotice()
}

func (s *step) outdateIdleNotice() {
	if s.Base == wake.StateWorking && s.Status == wake.StatusAttention && s.Prompt(s.LastWake) == nil {
		s.outdate(s.LastWake) // An idle notice is not true of an agent that works.
	}
}

func (s *step) beginTurn(at time.Time, offset int64) {
	s.Base, s.TurnBegan, s.TurnOffset = wake.StateWorking, at, offset
	s.TurnWake, s.NoIdle, s.Held = "", "", ""
}

func (s *step) sessionStarted(cause spool.Cause) {
	if cause == spool.Cleared {
		s.Cleared++
		s.Task = ""
	}
	if cause == spool.Cleared || cause == spool.Compacted {
		s.ContextPressure = nil
	}
	if s.Base == wake.StateTerminated && !s.Continues {
		s.attendAll(s.by("whoever resumed the session"))
		s.outdate(s.LastWake)
	}
}

func (s *step) sessionEnded(cause spool.Cause) {
	s.Continues = cause == spool.Cleared || cause == spool.Resumed
	if s.Continues || cause == spool.Exited {
		s.attendAll(s.by(s.whoTyped())) // Someone typed the command that ended it.
	}
	s.closePrompts(s.by("the end of the session"))
	s.endDecision("")
	if !s.Continues {
		s.releaseHeld() // Nothing can follow it now.
	}
	s.TurnWake, s.NoIdle, s.Held = "", "", ""
}
