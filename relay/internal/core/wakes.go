package core

import (
	"slices"

	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// Weight is about how many bytes a wake has, for bounding a batch.
func Weight(w *wake.Wake) int {
	if w.Prompt != nil {
		return len(w.Prompt.Plan) + len(w.Prompt.ToolInput)
	}
	return len(w.Response)
}

// Rename gives a session the agent_id that the config lists for it, which a hook that found no good config could not know.
// It needs the lock.
func (s *State) Rename(session *wake.Session) {
	if s.Config == nil {
		return
	}
	id := s.Config.AgentFor(*session).AgentID
	if slices.ContainsFunc(s.Config.Agents, func(listed registry.Agent) bool { return listed.AgentID == id }) {
		session.AgentID = id
	}
}
