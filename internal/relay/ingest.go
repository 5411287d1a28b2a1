package relay

import (
	"cmp"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/alert"
	"github.com/wakerelay/wakerelay/internal/journal"
	"github.com/wakerelay/wakerelay/internal/spool"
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
		r.attendAll(a, settlement(cmp.Or(a.sender, "the keyboard")))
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
		r.attendAll(a, settlement(cmp.Or(a.sender, "the keyboard"))) // someone typed the command that ended it
	}
	r.closePrompts(a, settlement("the end of the session"))
	r.stopDeciding(a)
	if a.Held != "" && !a.Continues {
		r.release(a) // nothing will follow it now
	}
	a.TurnWake, a.NoIdle, a.Held = "", "", ""
}

func endsTurn(event *spool.Event) bool {
	switch event.Wake.Trigger {
	case wake.TriggerResponseComplete, wake.TriggerAPIError, wake.TriggerInterrupted:
		return event.Wake.Subagent == nil && !event.Wake.Repeat
	}
	return false
}

// publish completes a wake, stores it and routes it.
func (r *relay) publish(a *agent, event *spool.Event) {
	w := &event.Wake
	w.Session.Handle, w.Session.Label = a.Handle, a.Label
	own := a.prompt(w.ID)
	if w.Repeat && w.Prompt != nil {
		if own = a.prompt(event.About); own == nil {
			return // the prompt has been settled since
		}
		own.Repeats = append(own.Repeats, w.ID)
	}
	if w.State == "" || own == nil && w.State != wake.StateTerminated && len(a.Prompts) > 0 {
		w.State = a.State
	}
	if own != nil && !w.Repeat {
		own.Actions = promptActions(w, own, a.Origin.Pane != nil)
	}
	w.Actions = a.actions(w, own, event.Noise == "")
	if w.PaneDelta == nil {
		w.PaneDelta = []string{}
	}
	entry := &journal.Entry{Seq: r.journal.NextPosition(), Wake: *w, Origin: &event.Origin, NotRouted: event.Noise}
	silenced := r.silenced(a, event)
	if silenced != "" {
		entry.NotRouted = silenced
	}
	r.remember(a, event, entry.NotRouted, silenced)
	if by := dealtWithAlready(a, event); by != "" {
		entry.Settled, a.Attended = new(settlement(by)), true
		a.Unattended = slices.DeleteFunc(a.Unattended, func(id string) bool { return id == w.ID })
	}
	r.route(entry, a, silenced != "" || event.Held)
	if event.Mailbox && w.Prompt == nil {
		a.Deciding = w.ID
		r.checkDeciders(a)
	}
	r.sincePruned++
}

// dealtWithAlready names who has seen to a wake before it was made, so that it does not escalate.
func dealtWithAlready(a *agent, event *spool.Event) string {
	switch w := &event.Wake; {
	case w.Trigger == wake.TriggerSessionEnd && w.Message == exitCommand:
		return cmp.Or(a.sender, "the keyboard")
	case endsTurn(event) && w.State == wake.StateWorking && !event.Held:
		return "a queued prompt"
	}
	return ""
}

// silenced is why no destination is to get the wake, even one that names its trigger.
func (r *relay) silenced(a *agent, event *spool.Event) string {
	w := &event.Wake
	if a.Mute != nil && !a.Mute.Until.IsZero() && w.Timestamp.After(a.Mute.Until) {
		a.Mute = nil
	}
	switch {
	case a.Mute != nil:
		return "muted"
	case w.Trigger == wake.TriggerIdle && a.NoIdle != "":
		return a.NoIdle
	case w.Trigger == wake.TriggerIdle && a.Held != "":
		return "subagents still run"
	}
	return ""
}

// remember keeps what later events and `status` need of a wake.
func (r *relay) remember(a *agent, event *spool.Event, notRouted, silenced string) {
	w := &event.Wake
	if w.ContextPressure != nil {
		a.ContextPressure = w.ContextPressure
	}
	if endsTurn(event) {
		a.TurnWake, a.NoIdle, a.Held = w.ID, silenced, ""
		if event.Held && silenced == "" {
			a.Held = w.ID
		}
		if a.Mute != nil && a.Mute.Turns > 0 && !event.Held {
			a.Mute = a.Mute.AfterTurn()
		}
	}
	if w.Repeat || event.Noise != "" && !event.Held {
		return
	}
	if notRouted == "" && w.Prompt == nil {
		a.expectAttention(w.ID)
	}
	if w.Trigger != wake.TriggerIdle || a.TurnWake == "" {
		a.LastWake, a.Status, a.Attended = w.ID, w.Status, false
		a.LastLine = cmp.Or(alert.Summary(*w), a.LastLine)
	}
}

func (a *agent) expectAttention(id string) {
	const most = 200
	a.Unattended = append(a.Unattended[max(len(a.Unattended)-most+1, 0):], id)
}

// announce publishes a wake of the relay's own about an agent.
func (r *relay) announce(a *agent, trigger wake.Trigger, status wake.Status, message string, lines []string) string {
	now := time.Now()
	r.touch(a, now)
	event := &spool.Event{Origin: a.Origin, Wake: wake.Wake{
		Version: wake.Version, ID: r.newID(a.LastWake), Timestamp: now.UTC().Truncate(time.Millisecond), Session: a.Session,
		Trigger: trigger, Status: status, State: a.State, Message: message,
		PaneDelta: lines, PaneContent: lines, ContextPressure: a.ContextPressure,
	}}
	r.publish(a, event)
	r.afterCommit(func() { _ = r.journal.Sync() }) // if it is lost, so is the state change, and it is found again
	return event.Wake.ID
}

func (r *relay) newID(after string) string {
	r.lastID = spool.NewID(time.Now(), max(after, r.lastID))
	return r.lastID
}
