package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// Find picks the one agent that name fits best. A handle always wins. Otherwise a living agent wins over one that has ended.
func Find(agents []Agent, name string) (Agent, error) {
	var best []Agent
	bestRank := 0
	for _, agent := range agents {
		switch rank := rank(agent, name); {
		case rank > bestRank:
			best, bestRank = []Agent{agent}, rank
		case rank == bestRank && rank > 0:
			best = append(best, agent)
		}
	}
	// Letter case tells apart agents whose names differ in nothing else.
	otherCase := func(a Agent) bool { return a.AgentID != name && a.TmuxSessionName != name }
	if exact := slices.DeleteFunc(slices.Clone(best), otherCase); len(exact) == 1 {
		best = exact
	}
	switch len(best) {
	case 0:
		return Agent{}, fmt.Errorf("no agent is called %q; `wakerelay status` lists them", name)
	case 1:
		return best[0], nil
	}
	choices := make([]string, len(best))
	for i, agent := range best {
		facts := plain.Line(strings.Join([]string{string(agent.State), agent.Pane, agent.GitBranch, agent.Cwd}, " "))
		choices[i] = fmt.Sprintf("%s (%s)", agent.Handle, facts)
	}
	return Agent{}, fmt.Errorf("%q fits %d agents; use a handle: %s", name, len(best), strings.Join(choices, ", "))
}

// IsGlob is true for a name with wildcards that is not the very name of an agent.
func IsGlob(agents []Agent, name string) bool {
	return strings.ContainsAny(name, "*?[") &&
		!slices.ContainsFunc(agents, func(a Agent) bool { return names.Match(name, a.Session) > names.ByPattern })
}

// FindAll picks the agents whose agent_id or handle a glob matches. If there is none, it tries their other names.
// GLOB@HOST looks only on that host.
func FindAll(agents []Agent, glob string) (found []Agent) {
	if bare, host := names.SplitHost(glob); host != "" {
		glob, agents = bare, slices.DeleteFunc(slices.Clone(agents), func(a Agent) bool { return !names.Glob(host, a.Host) })
	}
	for _, namesOf := range []func(Agent) []string{
		func(a Agent) []string { return []string{a.AgentID, a.Handle} },
		func(a Agent) []string {
			return []string{a.Label, a.TmuxSessionName, a.Window, a.FolderName(), a.GitBranch}
		},
	} {
		for _, agent := range agents {
			if slices.ContainsFunc(namesOf(agent), func(name string) bool { return name != "" && names.Glob(glob, name) }) {
				found = append(found, agent)
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

func rank(agent Agent, name string) int {
	fit := names.Match(name, agent.Session)
	if fit != names.No && (fit == names.ByHandle || agent.State != wake.StateTerminated) {
		return int(fit + names.ByHandle)
	}
	return int(fit)
}
