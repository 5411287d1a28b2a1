package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/wake"
)

// Everyone is the glob that fits every agent.
const Everyone = "*"

// Group lists the agents that a glob fits, and is nil for a name that is no glob. The caller's own agent is never among them.
// Agents that have ended are among them only with withEnded.
func (c Client) Group(ctx context.Context, name string, withEnded bool) ([]fleet.Agent, error) {
	if !fleet.IsGlob(nil, name) {
		return nil, nil
	}
	status, err := c.Status(ctx)
	if err != nil || name != Everyone && !fleet.IsGlob(status.Agents, name) {
		return nil, err
	}
	own, _ := c.OwnAgentIn(status) // The caller need not be an agent.
	agents := slices.DeleteFunc(status.Agents, func(a fleet.Agent) bool { return a.State == wake.StateTerminated && !withEnded })
	group := slices.DeleteFunc(fleet.FindAll(agents, name), func(a fleet.Agent) bool { return a.Handle == own.Handle })
	if len(group) == 0 {
		return nil, fmt.Errorf("no agent is called %q, other than the one that asks; `wakerelay status` lists them", name)
	}
	slices.SortFunc(group, func(a, b fleet.Agent) int { return strings.Compare(a.Handle, b.Handle) })
	return group, nil
}

// ForEach acts on all agents at once, so that a slow one holds up no other. It reports each as it ends, one report at a time.
func ForEach[Result any](agents []fleet.Agent, act func(fleet.Agent) (Result, error), report func(fleet.Agent, Result, error)) {
	var running sync.WaitGroup
	var reporting sync.Mutex
	for _, agent := range agents {
		running.Go(func() {
			result, err := act(agent)
			reporting.Lock()
			defer reporting.Unlock()
			report(agent, result, err)
		})
	}
	running.Wait()
}

// AckTarget finds what `ack` is meant for: a wake by its id, or else agents by a glob or a name.
func (c Client) AckTarget(ctx context.Context, name string) (record *fleet.Record, agents []fleet.Agent, err error) {
	if agents, err = c.Group(ctx, name, true); agents != nil || err != nil {
		return nil, agents, err
	}
	found, err := c.Show(ctx, name)
	if !errors.Is(err, journal.ErrNoWake) {
		return &found, nil, err
	}
	status, statusErr := c.StoredStatus(ctx)
	agent, findErr := fleet.Find(status.Agents, name)
	if findErr != nil {
		return nil, nil, errors.Join(statusErr, fmt.Errorf("%w; %w", err, findErr))
	}
	return nil, []fleet.Agent{agent}, nil
}

// AckAgent marks an agent's wakes as dealt with, and counts them. Open prompts are left, so that they still reach a person.
func (c Client) AckAgent(ctx context.Context, handle string, request control.AckRequest) (acked int, err error) {
	var unsettled []journal.Entry
	if err := c.read(ctx, func(reader *journal.Reader) error {
		agent, err := reader.Agent(handle)
		if agent != nil {
			unsettled, err = reader.Entries(journal.Filter{IDs: append(agent.Unattended, agent.LastWake), Limit: -1})
		}
		return err
	}); err != nil {
		return 0, err
	}
	for _, entry := range unsettled {
		if request.ID = entry.Wake.ID; entry.Settled == nil && entry.Wake.Prompt == nil {
			if err := c.Ack(ctx, request); err != nil {
				return acked, err
			}
			acked++
		}
	}
	return acked, nil
}
