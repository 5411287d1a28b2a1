package agents

import (
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// Event is anything that can happen to an agent: what its hook tells, what the watchdog finds, and what someone does to it.
type Event interface{ apply(*step) }

// Outcome is what follows from one event, in the order in which it is to be carried out.
type Outcome struct {
	Settled []Settled
	// Released are stored wakes that were kept back, and are to be routed now.
	Released []Released
	// Wake is nil if the event made none.
	Wake *NewWake
	// Mail is for hooks that wait.
	Mail []Mail
	// Try is a try of recovery that is to be made now.
	Try *Try
	// Loops is true when Wake is the failure that shows a loop. A Looped event is then to follow.
	Loops bool
	// StateChanged is true when the agent has a new state.
	StateChanged bool
}

// Settled is a wake that someone has dealt with.
type Settled struct {
	ID string
	fleet.Settlement
	WithdrawFrom Reach
}

// Released is a stored wake that is to be routed now.
type Released struct {
	ID string
	// ToPeopleOnly is true for a wake that the orchestrators have had.
	ToPeopleOnly bool
	SparesPeople bool
	// ReplyTo is for the held end of a turn, which only now ends the turn of these sends.
	ReplyTo []string
}

// Reach is the set of destinations from which a settled wake is withdrawn.
type Reach int

// Each reach includes those before it.
const (
	// Nowhere only corrects the record of who settled the wake.
	Nowhere Reach = iota
	// Escalations are the destinations with `after`. All others get every finished turn, however soon the next prompt came.
	Escalations
	People
	Everywhere
)

// NewWake is a complete wake, with what the outbox needs to route it.
type NewWake struct {
	wake.Wake
	Origin spool.Origin
	// NotRouted, if set, says why only a destination that names the wake's trigger or status gets it.
	NotRouted string
	// Withheld keeps the wake from those too.
	Withheld bool
	// SparesPeople keeps it from people alone.
	SparesPeople bool
	// MayBeReleased is true when a later Outcome can have the wake routed after all.
	MayBeReleased bool
	// Settled is set when someone dealt with the matter before the wake was made.
	Settled *fleet.Settlement
	// TurnWake is the wake that ended the agent's last turn. An idle notice only repeats it.
	TurnWake string
	// AwaitsDecision is true when a hook waits to hear whether the turn is to go on.
	AwaitsDecision bool
	// Spooled is true when the spool still has the event, so that the journal need not be synced for its sake.
	Spooled bool
}

// Mail ends the wait of the hook that made wake ID.
type Mail struct {
	ID string
	// Instruction, if set, is what the agent is to go on with.
	Instruction string
}

// Step applies one event to an agent. The agent is nil for an event about a wake that has outlasted its agent.
func Step(agent *Agent, event Event, now time.Time) (*Agent, Outcome) {
	if agent == nil {
		agent = &Agent{}
	}
	s := &step{Agent: agent.clone(), now: now}
	event.apply(s)
	s.deriveState(now)
	switch event.(type) {
	case Reported, Passed: // What follows from these has been decided already.
	default:
		s.reviewPlan(agent)
		s.reviewStreaks(agent)
	}
	s.outcome.StateChanged = s.State != agent.State
	return s.Agent, s.outcome
}

// step is an agent while one event changes it.
type step struct {
	*Agent
	now         time.Time
	policy      registry.Recovery
	lacksConfig bool
	outcome     Outcome
}

func (s *step) by(who string) fleet.Settlement { return Settlement(who, s.now) }

// deriveState sets what others see: the state of the oldest open prompt, or else that of the main thread.
func (s *step) deriveState(at time.Time) {
	state := s.Base
	s.OpenPrompts = nil
	for _, p := range s.Prompts {
		s.OpenPrompts = append(s.OpenPrompts, p.ID)
	}
	if len(s.Prompts) > 0 {
		state = s.Prompts[0].State
	}
	if state != s.State {
		s.State, s.Since = state, at.UTC()
	}
}
