// Package names answers one question for every command, filter and config entry: does this name fit this agent?
package names

import (
	"path"
	"strings"

	"github.com/wakerelay/wakerelay/wake"
)

// Fit is how well a name fits an agent. Where several agents fit, the higher value wins.
type Fit int

// The degrees of fit.
const (
	// No is a name that does not fit.
	No Fit = iota
	// ByPattern is a glob that matches the agent_id.
	ByPattern
	// ByName is the agent_id, the label, the multiplexer's session or the conversation's id.
	ByName
	// ByHandle is the handle, which no other agent has.
	ByHandle
)

// Match says how well name fits the agent of a session. Letter case does not count.
func Match(name string, session wake.Session) Fit {
	switch {
	case name == "":
		return No
	case strings.EqualFold(name, session.Handle):
		return ByHandle
	case isOneOf(name, session.AgentID, session.Label, session.TmuxSessionName, session.SessionID):
		return ByName
	case Glob(name, session.AgentID):
		return ByPattern
	}
	return No
}

// Glob is true when pattern, in which *, ? and [...] are wildcards, matches all of text. Letter case does not count.
func Glob(pattern, text string) bool {
	matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(text)) // a malformed pattern matches nothing
	return matches
}

func isOneOf(name string, candidates ...string) bool {
	for _, candidate := range candidates {
		if strings.EqualFold(name, candidate) {
			return true
		}
	}
	return false
}
