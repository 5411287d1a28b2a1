package agents

import (
	"cmp"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// This file decides when recovery takes an agent in hand, and when it lets go. The events of its tries are in tries.go.

// RecoveryActor is recovery's name in the journal.
const RecoveryActor = "recovery"

const (
	// limitTries is the number of tries after usage limits. With the default waits, and no known reset, they span seven hours.
	limitTries = 12
	// resetMargin allows for a clock that is a little ahead of the service's.
	resetMargin = 5 * time.Second
	// longestWait ends the doubling of waits.
	longestWait = time.Hour
)

// Configured is an event with the config that is in force. Without one, recovery plans nothing until ConfigFound.
type Configured struct {
	Event
	Config *registry.Config
}

func (e Configured) apply(s *step) {
	if s.lacksConfig = e.Config == nil; !s.lacksConfig {
		s.policy = e.Config.Recovery.With(e.Config.AgentFor(s.Session).Recovery)
	}
	e.Event.apply(s)
}

// ConfigFound is a config that has been put in force. It plans for the trouble that came without one, if that still stands.
type ConfigFound struct{}

func (ConfigFound) apply(s *step) {
	trouble := s.Trouble.Unplanned
	s.Trouble.Unplanned = nil
	if trouble != nil && (trouble.Cause == wake.StatusSessionLost && s.Lost() && !s.Attended || trouble.Cause != wake.StatusSessionLost && s.Base == wake.StateError) {
		s.planTry(trouble.Wake, trouble.Cause, trouble.ResetsAt)
	}
}

// allowedTries is 0 for a cause that recovery leaves alone, such as a bad key or account.
func (s *step) allowedTries(cause wake.Status) int {
	switch {
	case s.Origin.Pane == nil && (s.Origin.Control == "" || cause == wake.StatusSessionLost):
	case cause == wake.StatusSessionLost:
		return s.policy.AfterCrash
	case s.limits.noTyping:
	case cause == wake.StatusLimitReached && s.policy.AfterLimit:
		return limitTries
	case cause == wake.StatusAPIOverloaded:
		return s.policy.AfterError
	}
	return 0
}

func (s *step) waitBefore(try int) time.Duration {
	wait := s.policy.FirstWait.Duration
	for ; try > 1 && wait < longestWait; try-- {
		wait = min(2*wait, longestWait)
	}
	return wait
}

// setPlan is the one place where the plan changes. A stored plan is never changed in place.
func (s *step) setPlan(plan *journal.Plan) {
	s.Trouble.Plan, s.Trouble.Unplanned, s.Recovery = plan, nil, nil
	if plan != nil {
		plan.At = plan.At.UTC().Truncate(time.Millisecond)
		s.Recovery = &plan.Recovery
	}
}

// planTry plans the next try at a cause. It is false when none is left.
func (s *step) planTry(wakeID string, cause wake.Status, resetsAt time.Time) bool {
	try, tries := s.Trouble.Tries[cause]+1, s.allowedTries(cause)
	if try > tries {
		return false
	}
	plan := &journal.Plan{Wake: wakeID, Cause: cause, ResetsAt: resetsAt}
	plan.Recovery = wake.Recovery{Next: wake.RecoveryPrompt, At: s.now.Add(s.waitBefore(try)), Try: try, Tries: tries}
	if cause == wake.StatusSessionLost {
		plan.Next = wake.RecoveryRestart
	}
	if resetsAt.After(s.now) {
		plan.At = resetsAt.Add(resetMargin)
	}
	s.setPlan(plan)
	return true
}

// letGo drops all plans, and returns what a wake is to say about that.
func (s *step) letGo(cause wake.Status) *wake.Recovery {
	s.setPlan(nil)
	s.Trouble.AfterRestart = nil
	return &wake.Recovery{Next: wake.RecoveryGaveUp, Try: s.Trouble.Tries[cause], Tries: s.allowedTries(cause)}
}

// recoverFrom follows a wake that is about to be published, and writes into it what recovery does about it.
func (s *step) recoverFrom(w *wake.Wake) {
	if w.Subagent != nil || w.Repeat || w.Recovery != nil {
		return
	}
	switch {
	case w.Trigger == wake.TriggerSessionLost && !s.Living():
		s.setPromptAside()
		s.takeInHand(w)
	case w.Trigger == wake.TriggerAPIError && s.Base == wake.StateError:
		s.takeInHand(w)
	case w.Trigger == wake.TriggerResponseComplete && s.Living():
		s.setPlan(nil)
		s.Trouble.Tries = nil
	case w.Trigger == wake.TriggerInterrupted && s.Living(),
		w.Trigger == wake.TriggerSent && (w.Actor == nil || w.Actor.By != RecoveryActor):
		s.setPlan(nil)
	}
}

func (s *step) takeInHand(w *wake.Wake) {
	switch tried := s.Trouble.Tries; {
	case s.lacksConfig:
		s.setPlan(nil)
		s.Trouble.Unplanned = &journal.Plan{Wake: w.ID, Cause: w.Status, ResetsAt: w.ResetsAt}
	case s.planTry(w.ID, w.Status, w.ResetsAt):
		w.Recovery = s.Recovery
	case tried[w.Status] > 0, w.Trigger == wake.TriggerAPIError && len(tried) > 0:
		w.Recovery = s.letGo(w.Status)
	default:
		s.setPlan(nil)
	}
}

// setPromptAside keeps a planned prompt for the case that the agent, which has just ended, was lost and comes back.
func (s *step) setPromptAside() {
	if plan := s.Trouble.Plan; plan != nil && plan.Next == wake.RecoveryPrompt {
		s.Trouble.AfterRestart = plan
		s.setPlan(nil)
	}
}

// reviewPlan ends every step. It drops a plan that the agent's new state has made needless.
func (s *step) reviewPlan(before *Agent) {
	switch {
	case names.IsRemote(s.Handle):
		// Its own host recovers it.
	case !s.Living():
		s.reviewEnded()
	case s.Unheard.IsStarting():
		s.setPlan(nil) // If it does not come up, a wake of its own says so.
	default:
		s.reviewLiving(before)
	}
}

func (s *step) reviewEnded() {
	s.Trouble.Lost = s.Lost()
	s.setPromptAside()
	if plan := s.Trouble.Plan; plan != nil && s.Attended && !plan.Counted {
		s.letGo(plan.Cause) // Someone has acknowledged the loss.
	}
}

func (s *step) reviewLiving(before *Agent) {
	if !before.Living() || before.Unheard.IsStarting() {
		s.cameBack()
	}
	s.Trouble.MidTurn = s.Base == wake.StateWorking
	if plan := s.Trouble.Plan; plan != nil && s.Base == wake.StateWorking {
		if plan.Counted {
			s.Task = cmp.Or(before.Task, s.Task) // The prompt to go on says nothing about the task.
		}
		s.attend(plan.Wake, s.by("the agent, which went on"))
		s.setPlan(nil)
	}
}

func (s *step) cameBack() {
	owed, wasLost := s.Trouble.AfterRestart, s.Trouble.Lost
	s.Trouble.AfterRestart, s.Trouble.Lost = nil, false
	if owed == nil || !wasLost {
		s.setPlan(nil)
		return
	}
	plan := *owed
	if plan.At.Before(s.now) {
		plan.At = s.now
	}
	s.setPlan(&plan)
}
