// Package names answers one question for every command, filter and config entry: does this name fit this agent?
package names

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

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
	// ByPlace is the name of the agent's window, folder or branch, or the id of its pane. Commands take these, and filters do not,
	// because a filter that names the agent "main" must not come to fit every agent on the branch of that name.
	ByPlace
	// ByName is the label, the multiplexer's session or the conversation's id.
	ByName
	// ByAgentID wins over those, so that an agent that is named after its tmux session is found beside others in that session.
	ByAgentID
	// ByHandle is the handle, which no other agent has.
	ByHandle
)

// Match says how well name fits the agent of a session. Letter case does not count.
// AGENT@HOST fits only on that host.
func Match(name string, session wake.Session) Fit {
	fit := matchBare(name, session)
	handle, host := SplitHost(session.Handle)
	if host != "" && strings.HasPrefix(name, "%") {
		fit = No // A bare pane id means a pane of this machine.
	} else if host != "" && strings.EqualFold(name, handle) {
		fit = max(fit, ByName)
	}
	if bare, wanted := SplitHost(name); wanted != "" && Glob(wanted, cmp.Or(host, session.Host)) {
		session.Handle = handle
		fit = max(fit, matchBare(bare, session))
	}
	return fit
}

func matchBare(name string, session wake.Session) Fit {
	switch {
	case name == "":
		return No
	case strings.EqualFold(name, session.Handle):
		return ByHandle
	case strings.EqualFold(name, session.AgentID):
		return ByAgentID
	case isOneOf(name, session.Label, session.TmuxSessionName, session.SessionID):
		return ByName
	case isOneOf(name, session.Window, session.FolderName(), session.GitBranch, session.Pane):
		return ByPlace
	case Glob(name, session.AgentID):
		return ByPattern
	}
	return No
}

// Selects is Match for a filter or a config entry, which goes by what the agent is called and not by where it is.
func Selects(name string, session wake.Session) bool {
	session.Window, session.Folder, session.Cwd, session.GitBranch, session.Pane = "", "", "", "", ""
	return Match(name, session) != No
}

// Glob is true when pattern, in which *, ? and [...] are wildcards, matches all of text. Letter case does not count.
func Glob(pattern, text string) bool {
	matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(text)) // a malformed pattern matches nothing
	return matches
}

// Check says why text cannot be the name of an agent.
func Check(name string) error {
	const longest = 64
	unfit := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N) && !strings.ContainsRune("-_.", r)
	}
	if name == "" || name[0] == '-' || utf8.RuneCountInString(name) > longest || strings.ContainsFunc(name, unfit) {
		return fmt.Errorf("a name has 1 to %d letters, digits, dots, dashes and underscores, and does not start with a dash", longest)
	}
	return nil
}

func isOneOf(name string, candidates ...string) bool {
	for _, candidate := range candidates {
		if strings.EqualFold(name, candidate) {
			return true
		}
	}
	return false
}
