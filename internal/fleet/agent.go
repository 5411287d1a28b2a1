// Package fleet describes agents, answers and deliveries as the relay and its clients see them.
package fleet

import (
	"fmt"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

// Agent is one session as it is now, carried across /clear by its pane. Its handle never changes.
type Agent struct {
	wake.Session
	State wake.State `json:"state"`
	// Since is when State began.
	Since     time.Time `json:"since"`
	LastEvent time.Time `json:"last_event"`
	// LastWake is the id of the newest wake that was not noise, and Status and LastLine are from it.
	LastWake        string                `json:"last_wake,omitempty"`
	Status          wake.Status           `json:"status,omitempty"`
	LastLine        string                `json:"last_line,omitempty"`
	ContextPressure *wake.ContextPressure `json:"context_pressure,omitempty"`
	// Task is the prompt that began the present turn, or the last one.
	Task string `json:"task,omitempty"`
	// OpenPrompts are the ids of the wakes that `answer` can settle, oldest first.
	OpenPrompts []string `json:"open_prompts,omitempty"`
	// Unheard is set until a hook has spoken for the agent's client.
	Unheard Unheard `json:"unheard,omitempty"`
	// Recovery is what wakerelay will do next to get the agent going again. It is nil when there is nothing.
	Recovery *wake.Recovery `json:"recovery,omitempty"`
	// Unreachable is true while the agent's host is silent. The other fields are then as they last were.
	Unreachable bool `json:"unreachable,omitempty"`
	// Attended is true once someone has dealt with LastWake.
	Attended bool         `json:"attended"`
	Mute     *Mute        `json:"mute,omitempty"`
	Origin   spool.Origin `json:"origin,omitzero"`
}

// Mute ends at Until, after Turns more turns, or, with neither, when it is lifted.
type Mute struct {
	Until time.Time `json:"until,omitzero"`
	Turns int       `json:"turns,omitempty"`
	// People is true when only people are spared. Orchestrators and `wait` then still get the agent's wakes.
	People bool `json:"people,omitempty"`
}

// Word is how lists name the mute.
func (m Mute) Word() string {
	if m.People {
		return "muted for people"
	}
	return "muted"
}

// Expired is true for a mute whose time is over at that moment.
func (m *Mute) Expired(at time.Time) bool { return m != nil && !m.Until.IsZero() && at.After(m.Until) }

// AfterTurn is a mute by turns, one turn later.
func (m Mute) AfterTurn() *Mute {
	if m.Turns--; m.Turns <= 0 {
		return nil
	}
	return &m
}

// NeedsSomeone is true for an agent that will not go on by itself, and that nobody has dealt with.
func (a Agent) NeedsSomeone() bool {
	if a.Recovery.InHand() && len(a.OpenPrompts) == 0 {
		return false
	}
	switch a.State {
	case wake.StateAwaitingInput, wake.StatePermission, wake.StateMenu:
		return true
	case wake.StateIdle, wake.StateError:
		return a.LastWake != "" && !a.Attended
	}
	return (a.Lost() || a.Status == wake.StatusStalled || a.Status == wake.StatusLooping) && !a.Attended
}

// Age is a duration in its largest unit, such as "12s", "5m" or "3h".
func Age(age time.Duration) string {
	switch {
	case age < time.Minute:
		return fmt.Sprintf("%ds", max(age/time.Second, 0))
	case age < time.Hour:
		return fmt.Sprintf("%dm", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%dh", age/time.Hour)
	}
	return fmt.Sprintf("%dd", age/(24*time.Hour))
}
