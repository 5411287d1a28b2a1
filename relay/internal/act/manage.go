package act

import (
	"context"
	"errors"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
)

// Mute keeps an agent's wakes from being routed, or ends that.
func (x *Actor) Mute(_ context.Context, request control.MuteRequest) (muted fleet.Agent, err error) {
	if request.For < 0 || request.Turns < 0 {
		return muted, errors.New("a mute lasts for a time or a number of turns above zero")
	}
	mute := &fleet.Mute{Turns: request.Turns, People: request.People}
	if request.For > 0 {
		mute.Until = time.Now().Add(request.For).UTC()
	}
	if request.Off {
		mute = nil
	}
	return x.change(request.Agent, agents.Muted{Mute: mute})
}

// Name sets an agent's agent_id.
func (x *Actor) Name(_ context.Context, request control.NameRequest) (fleet.Agent, error) {
	if err := names.Check(request.Name); err != nil && request.Name != "" {
		return fleet.Agent{}, err
	}
	return x.change(request.Agent, agents.Named{Name: request.Name})
}

// change applies an event to the agent that a user has named, and returns the agent as it is then.
func (x *Actor) change(name string, event agents.Event) (changed fleet.Agent, err error) {
	err = x.state.Update(func() error {
		a, err := x.state.Agents.Find(name)
		if err == nil {
			x.state.Apply(a.Handle, event)
			changed = x.state.Agents.Get(a.Handle).Agent.Agent
		}
		return err
	})
	return changed, err
}

// credit names who acts now.
func credit(by, note string) fleet.Settlement {
	settled := agents.Settlement(by, time.Now())
	settled.Note = note
	return settled
}

// Ack marks a wake as dealt with.
func (x *Actor) Ack(_ context.Context, request control.AckRequest) error {
	return x.state.Update(func() error {
		entry, err := x.state.Journal.Entry(request.ID)
		if w := entry.Wake; err == nil && entry.Settled == nil {
			x.state.Apply(w.Session.Handle, agents.Acked{ID: w.ID, Trigger: w.Trigger, Settlement: credit(request.By+" (ack)", request.Note)})
		}
		return err
	})
}
