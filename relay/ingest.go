package relay

import (
	"cmp"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

// ingest applies one event from a hook. Reading one twice, as after a crash, changes nothing.
func (r *relay) ingest(event *spool.Event) {
	w := &event.Wake
	if isWake := w.Trigger != ""; isWake && r.journal.Has(w.ID) || !isWake && !r.journal.AddSignal(w.ID) {
		return
	}
	r.rename(&w.Session)
	a := r.agentOf(event)
	if a.alreadyTold(w) {
		return
	}
	// A session that has ended or been replaced can still have stragglers, which must not bring it back.
	current := a.SessionID == w.Session.SessionID && !w.Repeat &&
		(a.Base != wake.StateTerminated || w.State != "" && (a.Continues || !event.Origin.Process.Gone() || event.Origin.Process != a.Origin.Process))
	if current {
		a.hear(event)
		r.wentOn(a)
	}
	for _, closure := range event.Closes {
		r.promptEnded(a, closure, w)
	}
	if event.Signal == spool.SignalTaken {
		r.answerTaken(a, event.About, w.Timestamp)
	}
	if current {
		r.advance(a, event)
	}
	if w.Trigger == wake.TriggerSessionEnd {
		a.Ended = w.Session.SessionID
	}
	r.touch(a, w.Timestamp)
	if w.Trigger != "" {
		r.publish(a, event)
	}
}

// alreadyTold is true for the twins that a hook cannot know: a session's end leaves no memory,
// and the watchdog may have read an interruption from the transcript first.
func (a *agent) alreadyTold(w *wake.Wake) bool {
	switch w.Trigger {
	case wake.TriggerSessionEnd:
		return a.Ended == w.Session.SessionID
	case wake.TriggerInterrupted:
		return a.Inferred != "" && a.Inferred == a.TurnWake && a.State == wake.StateIdle && !w.Timestamp.After(a.Since.Add(5*time.Second))
	}
	return false
}

// wentOn ends a stall.
func (r *relay) wentOn(a *agent) {
	if a.Stalled == "" {
		return
	}
	r.attend(a, a.Stalled, settlement("the agent, which went on"))
	if a.Stalled = ""; a.Status == wake.StatusStalled {
		a.Status = ""
	}
}

// advance moves the agent's state.
func (r *relay) advance(a *agent, event *spool.Event) {
	w := &event.Wake
	switch {
	case event.Signal == spool.SignalPrompted:
		a.prompted++
		r.attendAll(a, settlement(cmp.Or(a.sender, "a new prompt")))
		fallthrough
	case event.Signal == spool.SignalResumed:
		r.beginTurn(a, w.Timestamp, event.Offset)
	case w.Trigger == wake.TriggerPreCompact && a.Base != wake.StateWorking:
		// The idle notice is all that will tell of its end.
		a.TurnBegan, a.TurnOffset, a.TurnWake = w.Timestamp, event.Offset, ""
		r.attendAll(a, settlement(a.typist()))
	case w.Trigger == wake.TriggerSessionStart:
		r.sessionStarted(a, w.Message)
	case w.Trigger == wake.TriggerSessionEnd:
		r.sessionEnded(a, w.Message)
	case w.Trigger == wake.TriggerIdle && (a.Held != "" || a.Base == wake.StateError):
		w.State = "" // still waiting for subagents, or still broken
	}
	switch {
	case w.Prompt != nil:
		a.Prompts = append(a.Prompts, &journal.Prompt{
			ID: w.ID, State: w.State, At: w.Timestamp, Mailbox: event.Mailbox, Remembers: event.Remembers, Offset: event.Offset,
		})
		if w.Subagent == nil && w.Status != wake.StatusAttention {
			a.Base = wake.StateWorking
		}
		nudge(r.asked)
	case w.State == wake.StateAnswerSubmitted:
		a.Base = wake.StateWorking
	case w.State != "":
		a.Base = w.State
	}
	if a.Base != wake.StateTerminated {
		a.Continues, a.Ended = false, ""
	}
}

func (r *relay) beginTurn(a *agent, at time.Time, offset int64) {
	a.Base, a.TurnBegan, a.TurnOffset = wake.StateWorking, at, offset
	a.TurnWake, a.NoIdle, a.Held = "", "", ""
}

func (r *relay) sessionStarted(a *agent, source string) {
	if source == "clear" {
		a.cleared++
	}
	if source == "clear" || source == "compact" {
		a.ContextPressure = nil
	}
	if a.Base == wake.StateTerminated && !a.Continues {
		r.attendAll(a, settlement("whoever resumed the session"))
		a.Status, a.LastLine = "", ""
	}
}

// exitCommand is the reason of a session that someone ended by hand.
const exitCommand = "prompt_input_exit"

func (r *relay) sessionEnded(a *agent, reason string) {
	a.Continues = reason == "clear" || reason == "resume"
	if a.Continues || reason == exitCommand {
		r.attendAll(a, settlement(a.typist())) // someone typed the command that ended it
	}
	r.closePrompts(a, settlement("the end of the session"))
	r.stopDeciding(a)
	if a.Held != "" && !a.Continues {
		r.release(a) // nothing will follow it now
	}
	a.TurnWake, a.NoIdle, a.Held = "", "", ""
}
