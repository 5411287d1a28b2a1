package agents

import (
	"maps"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/wake"
)

// conversation is the key by which an event finds its agent. Two programs may choose the same session id.
type conversation struct{ program, sessionID string }

func conversationOf(session wake.Session) conversation {
	return conversation{session.Program, session.SessionID}
}

// Roster holds the living agents, and those that ended lately.
type Roster struct {
	byHandle map[string]*Agent
	// byConversation has several handles where several clients have opened one conversation.
	byConversation map[conversation][]string
	// byHost keeps other hosts' agents apart, so that nothing which looks at processes, panes or files meets them.
	byHost map[string]map[string]*Agent
}

// NewRoster makes an empty Roster.
func NewRoster() *Roster {
	return &Roster{byHandle: map[string]*Agent{}, byConversation: map[conversation][]string{}, byHost: map[string]map[string]*Agent{}}
}

// Get is nil for a handle that is not listed.
func (r *Roster) Get(handle string) *Agent {
	if _, host := names.SplitHost(handle); host != "" {
		return r.byHost[host][handle]
	}
	return r.byHandle[handle]
}

// Put adds an agent, or replaces the one with its handle.
func (r *Roster) Put(a *Agent) {
	if _, host := names.SplitHost(a.Handle); host != "" {
		if r.byHost[host] == nil {
			r.byHost[host] = map[string]*Agent{}
		}
		r.byHost[host][a.Handle] = a
		return
	}
	r.Forget(a.Handle)
	r.byHandle[a.Handle] = a
	for _, key := range a.conversations() {
		r.byConversation[key] = append(r.byConversation[key], a.Handle)
	}
}

// Forget takes an agent off the list.
func (r *Roster) Forget(handle string) {
	_, host := names.SplitHost(handle)
	delete(r.byHost[host], handle)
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

// All lists this host's agents in no particular order.
func (r *Roster) All() []*Agent { return slices.Collect(maps.Values(r.byHandle)) }

// On lists the agents of another host.
func (r *Roster) On(host string) []*Agent { return slices.Collect(maps.Values(r.byHost[host])) }

// Everywhere lists the agents of all hosts.
func (r *Roster) Everywhere() []*Agent {
	all := r.All()
	for host := range r.byHost {
		all = append(all, r.On(host)...)
	}
	return all
}

// Public lists the agents of all hosts by handle, as clients and destinations see them.
func (r *Roster) Public() []fleet.Agent {
	all := r.Everywhere()
	slices.SortFunc(all, func(a, b *Agent) int { return strings.Compare(a.Handle, b.Handle) })
	listed := make([]fleet.Agent, len(all))
	for i, a := range all {
		listed[i] = a.Agent.Agent
	}
	return listed
}

// Find picks the one agent that a user's name for it fits.
func (r *Roster) Find(name string) (*Agent, error) {
	found, err := fleet.Find(r.Public(), name)
	return r.Get(found.Handle), err
}
