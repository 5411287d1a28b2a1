// Package outbox is the part of the relay that sees each wake to its destinations: routing, queues, retries,
// limits, escalation and withdrawal. It knows wakes and destinations, and nothing of panes.
//
// Methods need the relay's lock, unless they say that they take it.
package outbox

import (
	"context"
	"errors"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/quiet"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/relay/internal/core"
)

// Outbox holds what has yet to be delivered.
type Outbox struct {
	state   *core.State
	options Options
	quiet   *quiet.Rules
	timer   *time.Timer

	destinations map[string]*destination
	// configStamp names the version of the config file that is in force.
	configStamp string
	// undecided has, by handle, the wake on which a hook waits for an orchestrator's decision.
	undecided map[string]string
	decided   []Decision
}

// Options connect the outbox with the rest of the relay.
type Options struct {
	// Relay is given to destinations, for people who answer through them.
	Relay delivery.Relay
	// Refresh is called without the lock before a wake is sent that may have been dealt with meanwhile.
	// It reads the spool, and looks at the dialogs of the agents with these handles.
	Refresh func(ctx context.Context, handles []string)
}

// Open reads the queues from the journal. The agents must be listed already. Nothing is sent until Configure.
func Open(state *core.State, options Options) (*Outbox, error) {
	o := &Outbox{state: state, options: options, quiet: quiet.New(), destinations: map[string]*destination{}, undecided: map[string]string{}}
	stored, storedErr := state.Journal.Destinations()
	pending, pendingErr := state.Journal.Undelivered(fleet.Pending)
	if err := errors.Join(storedErr, pendingErr); err != nil {
		return nil, err
	}
	for name, limits := range stored {
		o.destination(name).stored = limits
	}
	for _, queued := range pending {
		o.destination(queued.Destination).enqueue(&job{Queued: queued})
	}
	for _, a := range state.Agents.All() {
		if a.Deciding != "" {
			o.undecided[a.Handle] = a.Deciding
		}
	}
	o.timer = time.AfterFunc(time.Hour, func() { state.Change(func() {}) })
	return o, nil
}

// Take carries out what an event has meant for the agent's wakes.
func (o *Outbox) Take(handle string, outcome agents.Outcome) {
	for _, settled := range outcome.Settled {
		o.settle(handle, settled)
	}
	for _, released := range outcome.Released {
		o.release(released)
	}
	if outcome.Wake != nil {
		o.publish(outcome.Wake)
	}
	if outcome.StateChanged {
		for _, d := range o.destinations {
			d.waitUntil = time.Time{} // A destination that types into a pane may have waited for this.
		}
	}
}

// Flush ends a transaction. It starts the deliveries that are due, and stores each destination's counts and limits.
func (o *Outbox) Flush() {
	if !o.state.Leaving {
		o.schedule(time.Now())
	}
	for name, d := range o.destinations {
		if d.unsaved {
			o.state.Journal.PutDestination(name, &d.stored)
			d.unsaved = false
		}
	}
}

// HasWork is true while a destination that can be tried has wakes to send or to repeat.
func (o *Outbox) HasWork() bool {
	for _, d := range o.destinations {
		if d.working() && len(d.queues)+len(d.stored.Reminders) > 0 {
			return true
		}
	}
	return false
}

// Forget drops what is kept about an agent that is no longer listed.
func (o *Outbox) Forget(handle string) {
	for _, d := range o.destinations {
		delete(d.lastServed, handle)
	}
}

// Close takes the lock, and returns once every destination has ended its work. The relay's Lifetime must be over.
func (o *Outbox) Close() {
	var instances []*instance
	o.state.View(func() {
		for _, d := range o.destinations {
			if d.instance != nil {
				instances = append(instances, d.instance)
			}
		}
	})
	for _, each := range instances {
		each.retire()
	}
	o.state.View(func() { o.state.Leaving = true; o.timer.Stop() })
}
