package relay

import (
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
)

// recoverDrafts publishes the drafts whose renames a power cut has undone. That of a killed hook is removed instead:
// it promised nothing, and would come after its agent's later events and undo them.
func (r *relay) recoverDrafts() {
	var known []*agents.Agent
	r.View(func() { known = r.Agents.All() })
	spool.Recover(r.Dirs, func(draft *spool.Event) bool {
		return slices.ContainsFunc(known, func(a *agents.Agent) bool { return outlived(a, draft) })
	})
}

// outlived is true when the draft is this agent's, and the machine is known to have run on after it.
func outlived(a *agents.Agent, draft *spool.Event) bool {
	const longestHook = time.Minute
	session := draft.Wake.Session
	own := a.Program == session.Program && (a.SessionID == session.SessionID || slices.Contains(a.Former, session.SessionID))
	return own && (a.Launch.Boot == proc.Boot() || a.LastEvent.Sub(draft.Wake.Timestamp) > longestHook)
}
