package agents

import (
	"cmp"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

func endsTurn(w *wake.Wake) bool {
	return w.Trigger.Defaults().EndsTurn && w.Subagent == nil && !w.Repeat
}

// publish completes an event's wake with what only the relay knows, and makes it the step's outcome.
func (s *step) publish(e *spool.Event, spooled bool) {
	w := &e.Wake
	w.Session.Handle, w.Session.Label, w.Session.AgentID = s.Handle, s.Label, cmp.Or(s.Name, w.Session.AgentID)
	w.Task = s.Task
	if w.Trigger == wake.TriggerInterrupted && slices.ContainsFunc(s.Answering, func(a AnswerBegun) bool { return a.Denies }) {
		e.Noise = cmp.Or(e.Noise, "a denial, whose reason follows")
	}
	own := s.Prompt(w.ID)
	if w.Repeat && w.Prompt != nil {
		if own = s.Prompt(e.About); own == nil {
			return // The prompt has been settled since.
		}
		own.Repeats = append(slices.Clip(own.Repeats), w.ID)
	}
	if w.State == "" || own == nil && w.State != wake.StateTerminated && len(s.Prompts) > 0 {
		w.State = s.State
	}
	if own != nil && !w.Repeat {
		own.Actions = s.promptActions(w, own)
	}
	w.Actions = s.actions(w, own, e.Noise == "")
	if w.PaneDelta == nil {
		w.PaneDelta = []string{}
	}

	w.ReplyTo = s.repliedTo(e)
	s.recoverFrom(w)
	s.countFailures(e)

	silenced := s.silenced(w)
	made := &NewWake{Wake: *w, Origin: e.Origin, NotRouted: cmp.Or(silenced, e.Noise), Withheld: silenced != "" || e.Held, Spooled: spooled}
	made.SparesPeople = s.Mute != nil
	if own != nil && !w.Repeat {
		own.Muted, made.MayBeReleased = s.Mute, s.Mute != nil
	}
	if endsTurn(w) {
		s.endTurn(e, silenced)
		made.MayBeReleased = s.Held != ""
	}
	s.remember(e, made.NotRouted == "")
	if by := s.dealtWithAlready(e); by != "" {
		made.Settled, s.Attended = new(s.by(by)), true
		s.Unattended = without(s.Unattended, w.ID)
	}
	if made.TurnWake = s.TurnWake; e.Mailbox && w.Prompt == nil {
		s.Deciding, made.AwaitsDecision = w.ID, true
	}
	s.outcome.Wake = made
}

// announce publishes a wake that no hook has sent. w needs only its id, its trigger and its content.
func (s *step) announce(w wake.Wake) {
	s.deriveState(s.now)
	defaults := w.Trigger.Defaults()
	w.Version, w.Timestamp, w.Session = wake.Version, s.now.UTC().Truncate(time.Millisecond), s.Session
	w.Status, w.State, w.PaneContent, w.ContextPressure = cmp.Or(w.Status, defaults.Status), s.State, w.PaneDelta, s.ContextPressure
	s.publish(&spool.Event{Wake: w, Origin: s.Origin, Noise: defaults.Noise}, false)
}

// silenced says why no destination is to get the wake, not even one that names its trigger.
func (s *step) silenced(w *wake.Wake) string {
	if s.Mute.Expired(w.Timestamp) {
		s.setMute(nil)
	}
	switch {
	case s.mutedForAll():
		return "muted"
	case w.Trigger == wake.TriggerIdle && s.NoIdle != "":
		return s.NoIdle
	case w.Trigger == wake.TriggerIdle && s.Held != "":
		return "subagents still run"
	case w.Trigger == wake.TriggerIdle && s.Recovery.InHand():
		return "recovery has it in hand"
	}
	return ""
}

func (s *step) endTurn(e *spool.Event, silenced string) {
	s.TurnWake, s.NoIdle, s.Held = e.Wake.ID, silenced, ""
	if !e.Held {
		s.endTask(e.Wake.State == wake.StateWorking)
	}
	if e.Held && silenced == "" {
		s.Held = e.Wake.ID
	}
	if s.Mute != nil && s.Mute.Turns > 0 && !e.Held {
		s.setMute(s.Mute.AfterTurn())
	}
}

// remember keeps what later events and `status` need of a wake.
func (s *step) remember(e *spool.Event, routed bool) {
	w := &e.Wake
	if w.ContextPressure != nil {
		s.ContextPressure = w.ContextPressure
	}
	if w.Repeat || e.Noise != "" && !e.Held {
		return
	}
	if routed && w.Prompt == nil {
		s.expectAttention(w.ID)
	}
	if w.Trigger == wake.TriggerIdle && s.TurnWake != "" {
		return // The turn's own wake says more.
	}
	s.LastWake, s.Status, s.Attended = w.ID, w.Status, false
	if w.Trigger != wake.TriggerIdle || s.LastAnswer == "" {
		s.LastLine = cmp.Or(alert.Summary(*w), s.LastLine)
	}
	if w.Trigger == wake.TriggerResponseComplete {
		s.LastAnswer = s.LastLine
	}
}

// outdate stops `status` from showing a wake that is no longer true. The last answer shows again in its place.
func (s *step) outdate(id string) {
	if s.LastWake == id {
		s.Status, s.LastLine = "", s.LastAnswer
	}
}

// dealtWithAlready names who saw to the matter before its wake was made, so that the wake does not escalate.
func (s *step) dealtWithAlready(e *spool.Event) string {
	switch w := &e.Wake; {
	case w.Trigger == wake.TriggerSessionEnd && e.Cause == spool.Exited:
		return s.whoTyped()
	case endsTurn(w) && w.State == wake.StateWorking && !e.Held:
		return "a queued prompt"
	}
	return ""
}

// releaseHeld routes the end of a turn that was held for background work, because nothing has followed it.
func (s *step) releaseHeld() {
	if s.Held != "" && !s.mutedForAll() {
		s.expectAttention(s.Held)
		s.outcome.Released = append(s.outcome.Released, Released{ID: s.Held, SparesPeople: s.Mute != nil, ReplyTo: s.endSends(journal.SendRunning)})
	}
	s.Held = ""
}

func without(ids []string, id string) []string {
	return slices.DeleteFunc(ids, func(other string) bool { return other == id })
}
