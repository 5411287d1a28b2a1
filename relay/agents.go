package relay

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/wake"
)

// agent adds to the stored one what need not outlive this relay.
type agent struct {
	journal.Agent
	// prompted and cleared count the events that confirm a send.
	prompted, cleared int
	// sender is who is typing into the pane right now.
	sender string
	// heard is LastEvent on the monotonic clock, which neither a jump nor a suspend moves.
	heard time.Time
	// transcriptSize is from the last look for an interruption, and lookedAt from the last at a dialog.
	transcriptSize int64
	lookedAt       time.Time
}

// typist is who typed a command into the pane: a send that is under way, else a person.
func (a *agent) typist() string { return cmp.Or(a.sender, "the keyboard") }

func (r *relay) adopt(stored *journal.Agent) *agent {
	a := &agent{Agent: *stored, heard: monotonic(stored.LastEvent)}
	r.agents[a.Handle] = a
	for _, session := range append([]string{a.SessionID}, a.Former...) {
		r.sessions[session] = a
	}
	return a
}

// monotonic puts a stored time of the past on the monotonic clock.
func monotonic(past time.Time) time.Time {
	now := time.Now()
	return now.Add(-max(now.Sub(past), 0))
}

// agentOf finds the event's agent: by its session, as the one whose pane it goes on in, or as a new one.
func (r *relay) agentOf(event *spool.Event) *agent {
	session := event.Wake.Session.SessionID
	if a := r.sessions[session]; a != nil && (a.SessionID == session || event.Wake.Trigger != wake.TriggerSessionStart) {
		return a
	}
	a := cmp.Or(r.predecessor(event), r.sessions[session])
	if a == nil {
		a = r.newAgent(event.Wake.Session)
	}
	if a.SessionID != session {
		const remembered = 4
		former := append(slices.DeleteFunc(a.Former, func(id string) bool { return id == session }), a.SessionID)
		for len(former) > remembered {
			delete(r.sessions, former[0])
			former = former[1:]
		}
		a.Former, a.SessionID = former, session
	}
	r.sessions[session] = a
	return a
}

// predecessor is the agent that /clear or /resume has given a new session.
func (r *relay) predecessor(event *spool.Event) (found *agent) {
	w, origin := &event.Wake, &event.Origin
	follows := w.Trigger == wake.TriggerSessionStart && (w.Message == "clear" || w.Message == "resume")
	for _, a := range r.agents {
		same := origin.Process.PID != 0 && origin.Process == a.Origin.Process
		if origin.Pane != nil {
			same = a.Origin.Pane != nil && origin.Pane.Same(*a.Origin.Pane) && (same || origin.Process.PID == 0)
		}
		if same && (a.Continues || follows && a.Base != wake.StateTerminated) && (found == nil || a.heard.After(found.heard)) {
			found = a
		}
	}
	return found
}

func (r *relay) newAgent(session wake.Session) *agent {
	for digits := 4; ; digits++ {
		handle := handleFor(session, digits)
		if r.agents[handle] != nil {
			continue
		}
		stored, err := r.journal.Agent(handle)
		r.journal.Fail(err)
		if stored == nil {
			session.Handle, session.Label = handle, labelFor(session.SessionID)
			return r.adopt(&journal.Agent{Agent: fleet.Agent{Session: session}, Base: wake.StateWorking})
		}
		if stored.SessionID == session.SessionID {
			return r.adopt(stored) // resumed after a long time
		}
	}
}

// hear takes in where and how the agent runs now.
func (a *agent) hear(event *spool.Event) {
	handle, label := a.Handle, a.Label
	a.Session, a.Origin = event.Wake.Session, event.Origin
	a.Handle, a.Label = handle, label
	if ref := a.Origin.Pane; a.Origin.Process.PID == 0 && ref != nil && ref.PID != 0 {
		// The client could not be found, but it does not outlive its pane.
		info, _ := proc.Lookup(ref.PID)
		a.Origin.Process = proc.ID{PID: ref.PID, Start: info.Start}
	}
	a.LastEvent, a.heard = event.Wake.Timestamp, monotonic(event.Wake.Timestamp)
}

// touch derives what others see of the agent, and has it saved.
func (r *relay) touch(a *agent, at time.Time) {
	state := a.Base
	a.OpenPrompts = nil
	for _, p := range a.Prompts {
		a.OpenPrompts = append(a.OpenPrompts, p.ID)
	}
	if len(a.Prompts) > 0 {
		state = a.Prompts[0].State
	}
	if state != a.State {
		a.State, a.Since = state, at.UTC()
		for _, o := range r.outlets {
			o.waitUntil = time.Time{} // it may be what a pane destination waits for
		}
	}
	r.unsaved[a] = true
}

// Agents implements delivery.Relay.
func (r *relay) Agents() (agents []fleet.Agent) {
	r.view(func() { agents = r.roster() })
	return agents
}

func (r *relay) roster() []fleet.Agent {
	agents := make([]fleet.Agent, 0, len(r.agents))
	for _, handle := range slices.Sorted(maps.Keys(r.agents)) {
		agents = append(agents, r.agents[handle].Agent.Agent)
	}
	return agents
}

func (r *relay) find(name string) (*agent, error) {
	found, err := fleet.Find(r.roster(), name)
	return r.agents[found.Handle], err
}
