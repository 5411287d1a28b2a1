package agents

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/wake"
)

// World answers the questions about things outside the roster on which an agent's identity depends.
type World interface {
	// Gone is true for a known process that has ended.
	Gone(proc.ID) bool
	// Stored finds an agent that ended too long ago to be listed. It is nil for a handle that is free.
	Stored(handle string) *journal.Agent
}

// Identify finds the agent that an event comes from, and lists a new one if there is none. It sets the event's NewSession.
//
// An agent is one running client in one place. It keeps its identity when it changes its conversation, and a new client
// inherits the identity of one that has gone by resuming its conversation. Two clients that run at once are always two agents.
func (r *Roster) Identify(e *Heard, world World, now time.Time) (handle string) {
	session := e.Wake.Session
	a := r.inConversation(e, world)
	if seen := r.awaiting(e, a, world); seen != nil {
		e.NewSession = seen.SessionID != session.SessionID
		return seen.Handle
	}
	if a != nil && (a.SessionID == session.SessionID && sameClient(a, e) || e.Wake.Trigger != wake.TriggerSessionStart) {
		return a.Handle
	}
	if a = cmp.Or(r.changingConversation(e), a); a == nil {
		a = r.newAgent(session, world, now)
		r.Put(a)
	}
	e.NewSession = a.SessionID != session.SessionID
	return a.Handle
}

// inConversation looks among the agents that have or had the event's conversation: for its own client, else for one that has gone.
func (r *Roster) inConversation(e *Heard, world World) *Agent {
	var own, gone []*Agent
	for _, handle := range r.byConversation[conversationOf(e.Wake.Session)] {
		switch a := r.byHandle[handle]; {
		case sameClient(a, e):
			own = append(own, a)
		case !a.Living() && !a.Continues || a.Origin.Process.PID == 0 || world.Gone(a.Origin.Process):
			gone = append(gone, a)
		}
	}
	return cmp.Or(lastHeard(own), lastHeard(gone))
}

// sameClient goes by the process where the hook found it, and otherwise by the pane.
func sameClient(a *Agent, e *Heard) bool {
	known, pane := a.Origin, e.Origin.Pane
	switch {
	case e.Origin.Process.PID == 0:
		return pane == nil || known.Pane == nil || pane.Same(*known.Pane)
	case e.Origin.Process == known.Process:
		return true
	}
	return e.PaneProcess.PID != 0 && e.PaneProcess == known.Process && inPaneOf(a, &e.Origin) // The pane had stood in for it.
}

func inPaneOf(a *Agent, origin *spool.Origin) bool {
	return origin.Pane != nil && a.Origin.Pane != nil && origin.Pane.Same(*a.Origin.Pane)
}

// changingConversation is the agent whose client has cleared its conversation, or has switched to another, and now sends this event.
// Or else it has handed the conversation to the sender, and is only its viewer now.
func (r *Roster) changingConversation(e *Heard) *Agent {
	origin := &e.Origin
	if origin.Shared {
		return nil // Nothing says which of the process's agents it was.
	}
	switches := e.Wake.Trigger == wake.TriggerSessionStart && (e.Cause == spool.Cleared || e.Cause == spool.Resumed || e.Cause == spool.Opened)
	var found []*Agent
	for _, a := range r.byHandle {
		same := origin.Process.PID != 0 && origin.Process == a.Origin.Process
		if origin.Pane != nil {
			same = inPaneOf(a, origin) && (same || origin.Process.PID == 0)
		}
		moved := origin.Viewer.PID != 0 && origin.Viewer == a.Origin.Process && a.Living()
		if moved || same && a.Program == e.Wake.Session.Program && (a.Continues || switches && a.Base != wake.StateTerminated) {
			found = append(found, a)
		}
	}
	return lastHeard(found)
}

// TakeAsExit makes the event of an unloaded conversation the end of its client's agent, whichever conversation that is in.
// It is false if the client still runs, or has no agent left to end.
func (r *Roster) TakeAsExit(e *Heard) bool {
	for _, a := range r.byHandle {
		if e.ProcessGone && a.Living() && a.Origin.Process == e.Origin.Process {
			e.Cause, e.Wake.Session.SessionID = spool.Exited, cmp.Or(a.SessionID, e.Wake.Session.SessionID)
			return true
		}
	}
	return false
}

func lastHeard(candidates []*Agent) *Agent {
	if len(candidates) == 0 {
		return nil
	}
	return slices.MaxFunc(candidates, func(a, b *Agent) int { return a.Heard.Compare(b.Heard) })
}

// newAgent derives names from the session id, so that a conversation that is resumed after a long time finds its old handle.
func (r *Roster) newAgent(session wake.Session, world World, now time.Time) *Agent {
	seed := session.SessionID
	if others := len(r.byConversation[conversationOf(session)]); others > 0 {
		seed += "#" + strconv.Itoa(others) // A second client of one conversation must not look like the first.
	}
	for digits := 4; ; digits++ {
		session.Handle, session.Label = handleFor(session.AgentID, seed, digits), labelFor(seed)
		if r.byHandle[session.Handle] != nil {
			continue
		}
		switch stored := world.Stored(session.Handle); {
		case stored == nil:
			return Restore(&journal.Agent{Agent: fleet.Agent{Session: session}, Base: wake.StateWorking}, now)
		case conversationOf(stored.Session) == conversationOf(session):
			return Restore(stored, now)
		}
	}
}
