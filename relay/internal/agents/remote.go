package agents

import (
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/wake"
)

// Reported is the state of an agent on another host, which that host has decided.
type Reported struct {
	fleet.Agent
	Sends []journal.Send
}

func (e Reported) apply(s *step) {
	s.Agent.Agent = journal.Agent{Agent: e.Agent, Base: e.State, Sends: e.Sends, Unattended: s.Unattended}
	for _, id := range e.OpenPrompts {
		s.Prompts = append(s.Prompts, journal.Prompt{ID: id, State: e.State})
	}
}

// Passed is an outcome that was decided elsewhere, as on another host. The agent's state stays as it is.
type Passed struct{ Outcome }

func (e Passed) apply(s *step) {
	if s.outcome = e.Outcome; !names.IsRemote(s.Handle) {
		return
	}
	for _, settled := range e.Settled {
		s.Unattended = without(s.Unattended, settled.ID)
	}
	for _, released := range e.Released {
		if s.Prompt(released.ID) == nil {
			s.expectAttention(released.ID)
		}
	}
	if w := e.Wake; w != nil && w.NotRouted == "" && w.Prompt == nil && w.Settled == nil && w.Trigger != wake.TriggerNotice {
		s.expectAttention(w.ID)
	}
}
