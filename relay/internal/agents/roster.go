package agents

import (
	"maps"
	"slices"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/wake"
)

// conversation is the key by which an event finds its agent. Two programs, or two hosts, may choose the same session id.
type conversation struct{ host, program, sessionID string }

// thisHost is the host of every agent whose hook reaches this relay. A host's name is no key, because it can change.
const thisHost = ""

func conversationOf(session wake.Session) conversation {
	return conversation{thisHost, session.Program, session.SessionID}
}

// Roster holds the living agents, and those that ended lately.
type Roster struct {
	byHandle map[string]*Agent
	// byConversation has several handles where several clients have opened one conversation.
	byConversation map[conversation][]string
}

// NewRoster makes an empty Roster.
func NewRoster() *Roster {
	return &Roster{byHandle: map[string]*Agent{}, byConversation: map[conversation][]string{}}
}

// Get is nil for a handle that is not listed.
func (r *Roster) Get(handle string) *Agent { return r.byHandle[handle] }

// Put adds an agent, or replaces the one with its handle.
func (r *Roster) Put(a *Agent) {
	r.Forget(a.Handle)
	r.byHandle[a.Handle] = a
	for _, key := range a.conversations() {
		r.byConversation[key] = append(r.byConversation[key], a.Handle)
	}
}

// Forget takes an agent off the list.
func (r *Roster) Forget(handle string) {
	a := r.byHandle[handle]
	if a == nil {
		return
	}
	delete(r.byHandle, handle)
	for _, key := range a.conversations() {
		if r.byConversation[key] = without(r.byConversation[key], handle); len(r.byConversation[key]) == 0 {
			delete(r.byConversation, key)
		}
	}
}

// conversations are the agent's present one, and those that it had before it was cleared.
func (a *Agent) conversations() []conversation {
	keys := []conversation{conversationOf(a.Session)}
	for _, id := range a.Former {
		keys = append(keys, conversationOf(wake.Session{Program: a.Program, SessionID: id}))
	}
	return keys
}

// All lists the agents in no particular order.
func (r *Roster) All() []*Agent { return slices.Collect(maps.Values(r.byHandle)) }

// Public lists the agents by handle, as clients and destinations see them.
func (r *Roster) Public() []fleet.Agent {
	listed := make([]fleet.Agent, 0, len(r.byHandle))
	for _, handle := range slices.Sorted(maps.Keys(r.byHandle)) {
		listed = append(listed, r.byHandle[handle].Agent.Agent)
	}
	return listed
}

// Find picks the one agent that a user's name for it fits.
func (r *Roster) Find(name string) (*Agent, error) {
	found, err := fleet.Find(r.Public(), name)
	return r.byHandle[found.Handle], err
}
