package doctor

import (
	"context"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/wake"
)

// checkAgents reports the running agents from which no wake will come.
func (v *visit) checkAgents(context.Context) {
	for _, agent := range v.status.Agents {
		switch {
		case agent.State == wake.StateTerminated:
		case agent.Unheard == fleet.NoHooks:
			v.report(Warning, fleet.NoHooksRemedy, "%s runs in pane %s without wakerelay's hooks", agent.Handle, agent.Pane)
		case agent.Unheard == fleet.Blocked:
			v.report(Warning, "answer it there, or with `wakerelay send "+agent.Handle+" choose N`",
				"%s waits at a start-up dialog in pane %s: %s", agent.Handle, agent.Pane, agent.LastLine)
		}
	}
}
