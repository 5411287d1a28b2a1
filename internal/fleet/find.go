package fleet

import (
	"fmt"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet/names"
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
	switch len(best) {
	case 0:
		return Agent{}, fmt.Errorf("no agent is called %q; `wakerelay status` lists them", name)
	case 1:
		return best[0], nil
	}
	choices := make([]string, len(best))
	for i, agent := range best {
		choices[i] = strings.Join(strings.Fields(fmt.Sprintf("%s (%s %s %s)", agent.Handle, agent.State, agent.Pane, agent.Cwd)), " ")
	}
	return Agent{}, fmt.Errorf("%q fits %d agents; use a handle: %s", name, len(best), strings.Join(choices, ", "))
}

func rank(agent Agent, name string) int {
	fit := names.Match(name, agent.Session)
	if fit != names.No && (fit == names.ByHandle || agent.State != wake.StateTerminated) {
		return int(fit + names.ByHandle)
	}
	return int(fit)
}
