package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// sync brings the journal up to date. It starts no relay that would have nothing to do.
func (c Client) sync(ctx context.Context, request control.SyncRequest) (control.Synced, error) {
	synced, err := ask(ctx, c, control.Sync, request)
	if errors.Is(err, control.ErrNoRelay) && !c.needsRelay() {
		return synced, nil
	}
	if errors.Is(err, control.ErrNoRelay) || errors.Is(err, control.ErrCutOff) {
		return repeat(ctx, c, control.Sync, request)
	}
	return synced, err
}

func (c Client) needsRelay() bool {
	if len(spool.List(c.Dirs)) > 0 {
		return true
	}
	reader, err := journal.Open(c.Dirs.Journal())
	if err != nil {
		return true
	}
	defer reader.Close()
	agents, agentsErr := reader.Agents()
	backlog, backlogErr := reader.Backlog()
	unplanned, unplannedErr := reader.Unplanned()
	return errors.Join(agentsErr, backlogErr, unplannedErr) != nil || len(unplanned) > 0 ||
		slices.ContainsFunc(agents, (*journal.Agent).Watched) ||
		slices.ContainsFunc(backlog, func(d fleet.Destination) bool { return d.Pending > 0 })
}

// read uses the journal as it is. When that is damaged, the relay sets it aside.
func (c Client) read(ctx context.Context, use func(*journal.Reader) error) error {
	reader, err := journal.Open(c.Dirs.Journal())
	if err == nil {
		err = errors.Join(use(reader), reader.Close())
	}
	if journal.Damaged(err) {
		_, _ = call(ctx, c, control.Sync, control.SyncRequest{Damage: err.Error()})
		return fmt.Errorf("the journal is damaged, and is being set aside in %s: %w", c.Dirs.SetAside(), err)
	}
	return err
}

// Knows is false only when no listed agent has the name, and no event is on its way.
func (c Client) Knows(ctx context.Context, name string) bool {
	known := len(spool.List(c.Dirs)) > 0
	err := c.read(ctx, func(reader *journal.Reader) error {
		agents, err := reader.Agents()
		known = known || slices.ContainsFunc(agents, func(a *journal.Agent) bool { return names.Match(name, a.Session) != names.No })
		return err
	})
	return known || err != nil
}

// Show is one wake with all that became of it.
func (c Client) Show(ctx context.Context, id string) (record fleet.Record, err error) {
	if _, err := c.sync(ctx, control.SyncRequest{}); err != nil {
		return record, err
	}
	err = c.read(ctx, func(reader *journal.Reader) error {
		record, err = reader.Record(id)
		record.Wake.PaneContent = nil
		return err
	})
	return record, err
}

// Status checks each agent first, so that none is shown in a state that it has left. Those that need someone come first.
func (c Client) Status(ctx context.Context) (fleet.Status, error) {
	synced, syncErr := c.sync(ctx, control.SyncRequest{Agents: true})
	status, err := c.StoredStatus(ctx)
	status.RelayPID, status.Problems = synced.PID, append(status.Problems, synced.Problems...)
	if syncErr != nil {
		status.Problems = append(status.Problems, syncErr.Error())
	}
	return status, cmp.Or(ctx.Err(), err)
}

const whileBroken = "until it is mended, a running relay keeps its last good config, and a new one stores wakes but delivers none"

// StoredStatus reads the journal alone, for a caller that follows Changed.
func (c Client) StoredStatus(ctx context.Context) (fleet.Status, error) {
	status := fleet.Status{Agents: []fleet.Agent{}, Problems: []string{}}
	config, err := c.Kinds.Load(c.Dirs.ConfigFile())
	if err != nil {
		status.Problems = append(strings.Split(err.Error(), "\n"), c.Dirs.ConfigFile()+": "+whileBroken)
	}
	configIsGood := err == nil
	for _, dir := range []string{c.Dirs.SetAside(), filepath.Join(c.Dirs.Overflow(), filepath.Base(c.Dirs.SetAside()))} {
		if kept, _ := os.ReadDir(dir); len(kept) > 0 {
			status.Problems = append(status.Problems, fmt.Sprintf("damaged files were set aside in %s (%d); remove them once you have looked", dir, len(kept)))
		}
	}
	err = c.read(ctx, func(reader *journal.Reader) error {
		agents, agentsErr := reader.Agents()
		for _, agent := range agents {
			// This holds even when no relay can run.
			if agent.State != wake.StateTerminated && agent.Origin.Process.Gone() {
				agent.State, agent.OpenPrompts = wake.StateTerminated, nil
			}
			status.Agents = append(status.Agents, agent.Agent)
		}
		states, statesErr := reader.Destinations()
		backlog, backlogErr := reader.Backlog()
		status.Destinations = summarise(config, configIsGood, states, backlog)
		return errors.Join(agentsErr, statesErr, backlogErr)
	})
	slices.SortFunc(status.Agents, func(a, b fleet.Agent) int {
		return cmp.Or(cmp.Compare(urgency(a), urgency(b)), a.Since.Compare(b.Since), cmp.Compare(a.Handle, b.Handle))
	})
	return status, err
}

func urgency(a fleet.Agent) int {
	return slices.Index([]bool{len(a.OpenPrompts) > 0, a.NeedsSomeone(), a.State != wake.StateTerminated, true}, true)
}

func summarise(config *registry.Config, configIsGood bool, states map[string]journal.Destination, backlog []fleet.Destination) []fleet.Destination {
	byName := map[string]fleet.Destination{}
	for name, destination := range config.Destinations {
		if !destination.Off() {
			byName[name] = fleet.Destination{}
		}
	}
	for _, counted := range backlog {
		byName[counted.Name] = counted
	}
	all := []fleet.Destination{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		d, state := byName[name], states[name]
		configured, known := config.Destinations[name]
		d.Name, d.Type, d.Sent, d.LatencyMS = name, configured.Type, state.Sent, state.TotalLatencyMS/int64(max(state.Sent, 1))
		if d.Problem = problemOf(state); configIsGood && (!known || configured.Off()) {
			d.Problem = "it is not enabled in the config, so its wakes wait"
		}
		all = append(all, d)
	}
	return all
}

func problemOf(state journal.Destination) string {
	if state.HaltedUnder != "" {
		return "stopped until `wakerelay retry`: " + state.Problem
	}
	for _, breaker := range state.Breakers {
		if breaker.ProbeAt.After(time.Now()) {
			return "circuit open: " + state.Problem
		}
	}
	return state.Problem
}

// OwnAgent is the agent that this process runs in: by its ancestors, its session, or its pane.
func (c Client) OwnAgent(ctx context.Context) (fleet.Agent, error) {
	status, err := c.Status(ctx)
	if err != nil {
		return fleet.Agent{}, err
	}
	living := slices.DeleteFunc(status.Agents, func(a fleet.Agent) bool { return a.State == wake.StateTerminated })
	var ancestors []proc.Info
	for info := range proc.Lineage(os.Getpid()) {
		if info.PID == status.RelayPID {
			break // it can be the child of a waiting hook, and what it runs is no part of that agent
		}
		ancestors = append(ancestors, info)
	}
	here, inPane := pane.FromEnv(proc.ID{})
	for _, fits := range []func(fleet.Agent) bool{
		func(a fleet.Agent) bool {
			return slices.ContainsFunc(ancestors, func(info proc.Info) bool {
				return info.ID == a.Origin.Process && c.Programs.For(a.Program).Events.IsClient(info)
			})
		},
		func(a fleet.Agent) bool { return a.SessionID != "" && a.SessionID == c.Programs.SessionFromEnv() },
		func(a fleet.Agent) bool { return inPane && a.Origin.Pane != nil && a.Origin.Pane.Same(here) },
	} {
		if at := slices.IndexFunc(living, fits); at >= 0 {
			return living[at], nil
		}
	}
	return fleet.Agent{}, errors.New("this does not run inside an agent: name one; `wakerelay status` lists them")
}
