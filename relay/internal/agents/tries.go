package agents

import (
	"errors"
	"maps"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/wake"
)

// The events in this file are those of recovery's tries. Each brings the ID for the wake that says that recovery gave up.

const (
	// clientsTurn is how long a client that says that it will go on by itself is given to do so.
	clientsTurn = 5 * time.Minute
	// delay is how long a try is put off when the agent cannot take it. After mostDelays of them, recovery gives up.
	delay      = 30 * time.Second
	mostDelays = 20
)

// PlanChecked is a look at an agent that recovery has in hand. If the try is due and nothing is in its way, it begins.
type PlanChecked struct {
	ID string
	// Screen is zero for an agent that is lost, or whose pane cannot be read.
	Screen program.Screen
}

func (e PlanChecked) apply(s *step) {
	if s.Trouble.Plan == nil {
		return
	}
	plan, screen := *s.Trouble.Plan, e.Screen
	// A relay that was killed may have pasted the prompt, and not pressed Enter. A client may also put a failed prompt back.
	ownDraft := len(s.Trouble.Tries) > 0 && screen.DraftSpells(fleet.AsTyped(s.policy.Prompt))
	switch {
	case s.allowedTries(plan.Cause) == 0:
		s.giveUp(e.ID, "Recovery is no longer on for this agent.")
	case screen.Draft != "" && !ownDraft:
		s.giveUp(e.ID, "Recovery stopped, because someone has begun to write in the agent's input.")
	case screen.Continuation == program.ToldToWait && plan.Cause == wake.StatusLimitReached:
		s.giveUp(e.ID, "Recovery stopped, because someone at the keyboard told the agent to wait.")
		s.outcome.Wake.SparesPeople, s.outcome.Wake.Settled = true, new(s.by("the keyboard"))
		s.Unattended, s.Attended = without(s.Unattended, e.ID), true
	case s.now.Before(plan.At):
	case screen.Continuation == program.WillContinue && (!plan.Yielded || plan.ResetsAt.IsZero()):
		plan.Yielded, plan.At = true, s.now.Add(clientsTurn)
		s.setPlan(&plan)
	case screen.Busy || len(s.Prompts) > 0 || s.Typist != "":
		s.putOff(e.ID, "the agent was busy, or waited at a dialog")
	default:
		s.beginTry(plan)
	}
}

// beginTry is stored before the first key. If the relay is killed during the try, the next one waits to hear
// whether the agent went on, and only otherwise takes the try up again.
func (s *step) beginTry(plan journal.Plan) {
	if !plan.Counted {
		tries := map[wake.Status]int{}
		maps.Copy(tries, s.Trouble.Tries)
		tries[plan.Cause]++
		s.Trouble.Tries = tries
	}
	if plan.Next == wake.RecoveryRestart && s.Trouble.MidTurn && s.Trouble.AfterRestart == nil && !s.limits.noTyping {
		goOn := plan
		goOn.Next, goOn.Counted = wake.RecoveryPrompt, true
		s.Trouble.AfterRestart = &goOn
	}
	plan.Counted, plan.At = true, s.now.Add(delay)
	s.setPlan(&plan)
	s.outcome.Try = &Try{plan, s.policy.Prompt}
}

// Try is a plan that is to be carried out now, with the prompt that the config sets.
type Try struct {
	journal.Plan
	Prompt string
}

// TryEnded follows a try that Outcome.Try began.
type TryEnded struct {
	ID  string
	Try Try
	Err error
}

func (e TryEnded) apply(s *step) {
	plan := s.Trouble.Plan
	switch {
	case plan == nil || plan.Wake != e.Try.Wake || plan.Next != e.Try.Next:
		// The agent went on, or came back.
	case errors.Is(e.Err, fleet.ErrNotNow):
		s.putOff(e.ID, e.Err.Error())
	case plan.Next == wake.RecoveryPrompt && e.Err == nil:
		s.giveUp(e.ID, "Recovery gave up, because its prompt began no turn.")
	case plan.Next == wake.RecoveryPrompt:
		// Some of the prompt may have arrived, so it is not typed again.
		s.giveUp(e.ID, "Recovery gave up, because its prompt could not be typed: "+e.Err.Error())
	case e.Err == nil:
		s.putOff(e.ID, "the agent was started, but did not report")
	case !s.planTry(plan.Wake, plan.Cause, time.Time{}):
		s.giveUp(e.ID, "Recovery gave up, because the agent could not be restarted: "+e.Err.Error())
	}
}

func (s *step) putOff(id, reason string) {
	plan := *s.Trouble.Plan
	if plan.Delays++; plan.Delays > mostDelays {
		s.giveUp(id, "Recovery gave up: "+reason)
		return
	}
	plan.At = s.now.Add(delay)
	s.setPlan(&plan)
}

// giveUp tells of the trouble again, because those who were told that recovery had it must now see to it themselves.
func (s *step) giveUp(id, message string) {
	plan, trigger := s.Trouble.Plan, wake.TriggerAPIError
	if plan.Cause == wake.StatusSessionLost {
		trigger = wake.TriggerSessionLost
	}
	s.attend(plan.Wake, s.by(RecoveryActor+", which gave up"))
	s.announce(wake.Wake{ID: id, Trigger: trigger, Status: plan.Cause, Message: message, ResetsAt: plan.ResetsAt, Recovery: s.letGo(plan.Cause)})
}
