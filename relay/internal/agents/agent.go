// Package agents is the part of the relay that knows each agent's identity, state and open prompts.
//
// It does no I/O and reads no clock. Step is a function from an agent and an event to the changed agent and
// what follows from the change, so the table of transitions in its test describes all of its behaviour.
package agents

import (
	"cmp"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/wake"
)

// Agent is one running client in one place. Step never changes the Agent that it is given, so one can be read without a lock.
type Agent struct {
	journal.Agent

	// The fields below need not outlive this relay.

	// Heard is LastEvent on the monotonic clock, which neither a jump of the clock nor a suspend moves.
	Heard time.Time
	// Typist is who is typing into the pane right now.
	Typist string
	// Prompted and Cleared count the events that confirm a send.
	Prompted, Cleared int
	// Presumed is true while only the client's own status says that it works.
	Presumed bool
	// Doubted is an end that was held only because other tools' hooks still ran.
	Doubted string
	// Answering are the answers that this relay is working on.
	Answering []AnswerBegun
	limits    limits
}

// Restore makes an Agent of a stored one.
func Restore(stored *journal.Agent, now time.Time) *Agent {
	return &Agent{Agent: *stored, Heard: Monotonic(stored.LastEvent, now)}
}

// Monotonic puts a stored time of the past on now's monotonic clock.
func Monotonic(past, now time.Time) time.Time { return now.Add(-max(now.Sub(past), 0)) }

// Prompt finds an open prompt by its wake, or by a repeat of that. It is nil for one that is not open.
func (a *Agent) Prompt(id string) *journal.Prompt {
	if a == nil {
		return nil
	}
	for i := range a.Prompts {
		if p := &a.Prompts[i]; p.ID == id || slices.Contains(p.Repeats, id) {
			return p
		}
	}
	return nil
}

// Living is false for an agent that has ended or was lost.
func (a *Agent) Living() bool { return a.State != wake.StateTerminated }

// whoTyped is who typed a command into the pane: a send that is under way, or else a person.
func (a *Agent) whoTyped() string { return cmp.Or(a.Typist, a.EndedBy, "the keyboard") }

// clone copies the slices that a step changes in place.
func (a *Agent) clone() *Agent {
	next := *a
	next.Prompts, next.Unattended = slices.Clone(a.Prompts), slices.Clone(a.Unattended)
	next.Former, next.Answers, next.Sends = slices.Clone(a.Former), slices.Clone(a.Answers), slices.Clone(a.Sends)
	next.Answering = slices.Clone(a.Answering)
	return &next
}

// Settlement credits by with dealing with a wake at this moment.
func Settlement(by string, now time.Time) fleet.Settlement {
	return fleet.Settlement{By: by, At: now.UTC().Truncate(time.Millisecond)}
}
