package intake

import (
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

func TestOnlyALargeFleetsRestingAgentsTakeTurns(t *testing.T) {
	now := time.Now()
	agent := func(state wake.State, silent time.Duration, pid int) *agents.Agent {
		a := &agents.Agent{}
		a.Base, a.Heard, a.Origin.Process.PID = state, now.Add(-silent), pid
		return a
	}
	resting := agent(wake.StateIdle, time.Hour, os.Getpid())
	others := []*agents.Agent{
		agent(wake.StateWorking, time.Hour, os.Getpid()), agent(wake.StateIdle, time.Second, os.Getpid()), agent(wake.StateIdle, time.Hour, math.MaxInt32),
	}
	const rounds = 20
	for count, wantLooks := range map[int]int{restingPerRound - 1: rounds, rounds*restingPerRound - 1: 1} {
		looks := 0
		for round := range rounds {
			due := dueInRound(round, slices.Concat(others, slices.Repeat([]*agents.Agent{resting}, count)), now)
			if len(due) < len(others) || !slices.Equal(due[:len(others)], others) {
				t.Fatalf("round %d left out an agent that works, has just spoken or has died", round)
			}
			looks += (len(due) - len(others)) / count
		}
		if looks != wantLooks {
			t.Errorf("each of %d resting agents had %d looks in %d rounds, want %d", count, looks, rounds, wantLooks)
		}
	}
}
