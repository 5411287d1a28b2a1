package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
)

// checkCursors finds an orchestrator that pulls its wakes, and has stopped doing so.
func (v *visit) checkCursors(context.Context) {
	const neglected = time.Hour
	for _, c := range v.status.Cursors {
		unread := time.Since(c.LastRead)
		summary := fmt.Sprintf("%q is %d behind, and was last read %s ago", c.Name, c.Behind, fleet.Age(unread))
		switch {
		case c.Problem != "":
			v.report(Problem, "remove the file, and the next wait starts afresh", "%s", c.Problem)
		case c.Behind > 0 && unread > neglected:
			v.report(Warning, "start whatever waits on it again; if nothing does, remove its file from "+v.Dirs.Cursors(), "%s", summary)
		default:
			v.ok("%s", summary)
		}
	}
}
