package relay

import (
	"cmp"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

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
		return a.typist()
	case endsTurn(event) && w.State == wake.StateWorking && !event.Held:
		return "a queued prompt"
	}
	return ""
}

// silenced is why no destination is to get the wake, even one that names its trigger.
func (r *relay) silenced(a *agent, event *spool.Event) string {
	w := &event.Wake
	if a.Mute.Expired(w.Timestamp) {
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
