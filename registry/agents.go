package registry

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/wake"
)

// Agent gives a name, settings and an orchestrator session to the sessions that it matches.
type Agent struct {
	AgentID string `toml:"agent_id"`
	// TmuxSessionName is a glob on the tmux or zellij session. Without it and Folder, AgentID is that session's name.
	TmuxSessionName string `toml:"tmux_session_name"`
	// Folder is a glob on the folder where the agent was started, or on one above that. Without a slash, it is on the folder's own name.
	Folder string `toml:"folder"`
	// OpenClawSessionID or OpenClawSessionKey names the orchestrator's session that the agent wakes.
	OpenClawSessionID  string            `toml:"openclaw_session_id"`
	OpenClawSessionKey string            `toml:"openclaw_session_key"`
	HookSettings       Overrides         `toml:"hook_settings"`
	Recovery           RecoveryOverrides `toml:"recovery"`
	// Enabled = false keeps the agent's wakes in the journal and routes none.
	Enabled *bool `toml:"enabled"`
}

// Off is true for an agent whose wakes are not routed.
func (a Agent) Off() bool { return a.Enabled != nil && !*a.Enabled }

// How well an entry fits a session. The fits of its keys add up, and each outweighs any sum of those before it.
const (
	fitsByGlob = 1 << (2 * iota)
	fitsButForCase
	fitsBySession
	fitsByFolder
	fitsByGivenName
)

// AgentFor finds the entry for a session, by its AgentID, TmuxSessionName and Folder. A name that the agent was given
// comes first, then its very folder, then its multiplexer session's name, then the first glob that fits.
// An unlisted session keeps its name, or is named after its multiplexer session, else its folder.
func (c *Config) AgentFor(session wake.Session) Agent {
	usual := cmp.Or(session.TmuxSessionName, wake.Session{Folder: session.Folder}.FolderName(), session.AgentID)
	best, bestFit := Agent{AgentID: cmp.Or(session.AgentID, usual)}, 0
	for _, agent := range c.Agents {
		fit := agent.fitByPlace(session, usual)
		if session.AgentID != "" && session.AgentID != usual && strings.EqualFold(agent.AgentID, session.AgentID) {
			fit += fitsByGivenName
		}
		if fit > bestFit {
			best, bestFit = agent, fit
		}
	}
	return best
}

// fitByPlace is 0 unless every key that the entry has fits.
func (a Agent) fitByPlace(session wake.Session, usualName string) (fit int) {
	if a.Folder != "" {
		if fit = folderFit(a.Folder, session.Folder); fit == 0 || a.TmuxSessionName == "" {
			return fit
		}
	}
	switch listed := cmp.Or(a.TmuxSessionName, a.AgentID); {
	case listed == usualName:
		return fit + fitsBySession
	case strings.EqualFold(listed, usualName):
		return fit + fitsButForCase
	case session.TmuxSessionName != "" && names.Glob(a.TmuxSessionName, usualName):
		return fit + fitsByGlob
	}
	return 0
}

func folderFit(pattern, folder string) int {
	if folder == "" {
		return 0
	}
	pattern, folder = folderPattern(pattern), path.Clean(filepath.ToSlash(folder))
	if !strings.Contains(pattern, "/") {
		folder = path.Base(folder)
	}
	if pattern == folder {
		return fitsByFolder
	}
	for ; folder != "."; folder = path.Dir(folder) {
		if names.Glob(pattern, folder) {
			return fitsByGlob
		}
		if folder == "/" {
			break
		}
	}
	return 0
}

func folderPattern(written string) string {
	return path.Clean(filepath.ToSlash(ExpandHome(written + "/")))
}

func (a Agent) check(report *Report) {
	if a.AgentID == "" {
		report.Add("agent_id", "every agent needs one")
	}
	report.Glob("tmux_session_name", a.TmuxSessionName)
	if before, _, found := strings.Cut(a.TmuxSessionName, ","); found && !strings.Contains(before, "[") {
		report.Warn("tmux_session_name", "%q is one name; give each session an entry of its own, with the same agent_id", a.TmuxSessionName)
	}
	if pattern := folderPattern(a.Folder); a.Folder != "" {
		report.Glob("folder", pattern)
		if pattern == "." || pattern == ".." || strings.Contains(pattern, "/") && !path.IsAbs(pattern) && !filepath.IsAbs(pattern) {
			report.Add("folder", "%q must start with / or ~/, or be a folder's name alone", a.Folder)
		}
	}
	a.HookSettings.check(report.In("hook_settings"))
}
