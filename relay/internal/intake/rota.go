package intake

import (
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	// restingPerRound is how many resting agents have their files read in one round. More than that take turns,
	// so that a large fleet costs an idle relay little more than a small one.
	restingPerRound = 50
	// restsAfter is how long an agent must have been silent before it rests. A wrong state shows within that time.
	restsAfter = 20 * time.Second
)

// dueInRound leaves out the resting agents whose turn it is not. One whose process has gone is always due.
func dueInRound(round int, living []*agents.Agent, now time.Time) []*agents.Agent {
	rests := func(a *agents.Agent) bool {
		return a.Base != wake.StateWorking && len(a.Prompts) == 0 && a.Origin.Process.PID != 0 && now.Sub(a.Heard) > restsAfter
	}
	resting := 0
	for _, a := range living {
		if rests(a) {
			resting++
		}
	}
	turns := max((resting+restingPerRound-1)/restingPerRound, 1)
	return slices.DeleteFunc(living, func(a *agents.Agent) bool {
		pid := a.Origin.Process.PID
		return rests(a) && (pid+round)%turns != 0 && proc.Exists(pid)
	})
}
