package agents

import (
	"cmp"
	"slices"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/wake"
)

func (s *step) settle(id string, settled fleet.Settlement, from Reach) {
	s.outcome.Settled = append(s.outcome.Settled, Settled{id, settled, from})
}

// expectAttention notes a routed wake that the agent's next prompt will settle.
func (s *step) expectAttention(id string) {
	const most = 200
	s.Unattended = append(s.Unattended[max(len(s.Unattended)-most+1, 0):], id)
}

func (s *step) attend(id string, settled fleet.Settlement) {
	if slices.Contains(s.Unattended, id) {
		s.Unattended = without(s.Unattended, id)
		s.settle(id, settled, Escalations)
	}
}

func (s *step) attendAll(settled fleet.Settlement) {
	for _, id := range s.Unattended {
		s.settle(id, settled, Escalations)
	}
	s.Unattended, s.Attended = nil, true
}

// Acked is `ack`. It settles a wake that needs no reply. An open prompt stays open, but disturbs nobody further.
type Acked struct {
	ID      string
	Trigger wake.Trigger
	fleet.Settlement
}

func (e Acked) apply(s *step) {
	s.Attended = s.Attended || s.LastWake == e.ID
	if s.Held == e.ID {
		s.Held = ""
	}
	if p := s.Prompt(e.ID); p != nil {
		p.Muted = nil
	}
	wholeTurn := e.ID == s.TurnWake || e.Trigger == wake.TriggerIdle && slices.Contains(s.Unattended, e.ID)
	s.Unattended = without(s.Unattended, e.ID)
	s.settle(e.ID, e.Settlement, People)
	if wholeTurn {
		for _, id := range s.Unattended {
			s.settle(id, e.Settlement, People)
		}
		s.Unattended, s.NoIdle, s.Attended = nil, "its turn was acknowledged", true
	}
}

// Muted is `mute`, or with a nil Mute the end of one.
type Muted struct{ Mute *fleet.Mute }

func (e Muted) apply(s *step) { s.setMute(e.Mute) }

// setMute is the one place where a mute changes. An open prompt is then routed to whoever it is no longer kept from.
func (s *step) setMute(mute *fleet.Mute) {
	s.Mute = mute
	for i := range s.Prompts {
		if p := &s.Prompts[i]; p.Muted != nil && (mute == nil || mute.People && !p.Muted.People) {
			s.outcome.Released = append(s.outcome.Released, Released{ID: p.ID, ToPeopleOnly: p.Muted.People, SparesPeople: mute != nil})
			p.Muted = mute
		}
	}
}

func (a *Agent) mutedForAll() bool { return a.Mute != nil && !a.Mute.People }

// Named is `wakerelay name`. An empty Name takes an earlier one back.
type Named struct{ Name string }

func (e Named) apply(s *step) {
	s.OwnName, s.Name = cmp.Or(s.OwnName, s.AgentID), e.Name
	s.AgentID = cmp.Or(s.Name, s.OwnName)
}
