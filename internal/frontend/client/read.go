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
	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// sync brings the journal up to date. It starts no relay that would have nothing to do.
func (c Client) sync(ctx context.Context, request control.SyncRequest) (synced control.Synced, err error) {
	if (!launch.Held(c.Dirs) || !c.hasSocket()) && !c.needsRelay() {
		return synced, nil
	}
	return c.syncWithRelay(ctx, request)
}

// syncWithRelay outlasts a relay that refuses because its journal has failed: that one is leaving, and the next mends it.
func (c Client) syncWithRelay(ctx context.Context, request control.SyncRequest) (synced control.Synced, err error) {
	const mostTries = 10
	for range mostTries {
		synced, err = repeat(ctx, c, control.Sync, request)
		if err == nil || isHoldup(err) || !pause(ctx, 100*time.Millisecond) {
			break
		}
	}
	return synced, err
}

func (c Client) needsRelay() bool {
	if len(spool.List(c.Dirs)) > 0 || c.hasJoined() {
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
	states, statesErr := reader.Destinations()
	return errors.Join(agentsErr, backlogErr, unplannedErr, statesErr) != nil || len(unplanned) > 0 ||
		slices.ContainsFunc(slices.Collect(maps.Values(states)), func(d journal.Destination) bool { return len(d.Reminders) > 0 }) ||
		slices.ContainsFunc(agents, (*journal.Agent).Watched) ||
		slices.ContainsFunc(backlog, func(d fleet.Destination) bool { return d.Pending > 0 })
}

// read uses the journal as it is. When that is damaged, the relay rescues it, and use is called again.
func (c Client) read(ctx context.Context, use func(*journal.Reader) error) error {
	err := c.readOnce(use)
	if !journal.Damaged(err) {
		return err
	}
	c.note("The journal is damaged. It is being set aside in %s, and what can be read is kept.", c.Dirs.SetAside())
	if _, err := c.syncWithRelay(ctx, control.SyncRequest{Damage: err.Error()}); err != nil {
		return err
	}
	return c.readOnce(use)
}

func (c Client) readOnce(use func(*journal.Reader) error) error {
	reader, err := journal.Open(c.Dirs.Journal())
	if err == nil {
		err = errors.Join(use(reader), reader.Close())
	}
	if journal.Unwritable(err) {
		return c.ExplainWrite(err)
	}
	return err
}

// follow calls look once the journal is up to date, and with again after each change, until look is done.
// The first look has until starting ends. Under a holdup it still sees what the journal has.
func (c Client) follow(ctx, starting context.Context, look func(*journal.Reader) (done bool, err error), again bool) error {
	synced, behind := c.sync(starting, control.SyncRequest{})
	if behind != nil && !isHoldup(behind) {
		return cmp.Or(ctx.Err(), behind)
	}
	for revision, done := synced.Revision, false; ; {
		err := c.read(starting, func(reader *journal.Reader) (err error) {
			done, err = look(reader)
			return err
		})
		if err != nil || done {
			return err
		}
		if behind != nil || !again {
			return behind
		}
		if revision, err = c.Changed(ctx, revision); err != nil {
			return err
		}
	}
}

// Status checks each agent first, so that none is shown in a state that it has left. Those that need someone come first.
func (c Client) Status(ctx context.Context) (fleet.Status, error) {
	synced, err := c.syncAndDiscover(ctx)
	return c.statusAfter(ctx, synced, err)
}

// KnownStatus is Status without the search for agents that no hook has spoken for, which it leaves to the watchdog.
func (c Client) KnownStatus(ctx context.Context) (fleet.Status, error) {
	synced, err := c.sync(ctx, control.SyncRequest{Agents: true})
	return c.statusAfter(ctx, synced, err)
}

func (c Client) statusAfter(ctx context.Context, synced control.Synced, syncErr error) (fleet.Status, error) {
	status, err := c.storedStatus(ctx, synced.Destinations)
	status.RelayPID, status.Problems = synced.PID, append(status.Problems, synced.Problems...)
	if frozen, is := errors.AsType[frozenError](syncErr); is {
		status.RelayPID, status.RelayFrozen = frozen.relay.PID, true
	}
	if syncErr != nil {
		status.Problems = append(status.Problems, syncErr.Error())
	}
	return status, cmp.Or(ctx.Err(), err)
}

const whileBroken = "until it is mended, a running relay keeps its last good config, and a new one stores wakes but delivers none"

// StoredStatus reads the journal alone, for a caller that follows Changed.
func (c Client) StoredStatus(ctx context.Context) (fleet.Status, error) {
	return c.storedStatus(ctx, nil)
}

// storedStatus takes the destinations that a running relay has named, or nil.
func (c Client) storedStatus(ctx context.Context, inForce map[string]string) (fleet.Status, error) {
	status := fleet.Status{Agents: []fleet.Agent{}, Problems: []string{}}
	config, err := c.Kinds.Load(c.Dirs.ConfigFile())
	if err != nil {
		status.Problems = append(strings.Split(err.Error(), "\n"), c.Dirs.ConfigFile()+": "+whileBroken)
	}
	// A running relay keeps its config while the file is away, too.
	_, missing := os.Stat(c.Dirs.ConfigFile())
	configIsGood := err == nil && (missing == nil || !launch.Held(c.Dirs))
	err = c.read(ctx, func(reader *journal.Reader) error {
		status.Agents = status.Agents[:0]
		agents, agentsErr := reader.Agents()
		for _, agent := range agents {
			// This holds even when no relay can run.
			if agent.State != wake.StateTerminated && agent.Gone() {
				agent.State, agent.OpenPrompts = wake.StateTerminated, nil
			}
			status.Agents = append(status.Agents, agent.Agent)
		}
		states, statesErr := reader.Destinations()
		backlog, backlogErr := reader.Backlog()
		status.Destinations = summarise(config, configIsGood, inForce, states, backlog)
		return errors.Join(agentsErr, statesErr, backlogErr)
	})
	status.Problems = append(status.Problems, journal.Losses(c.Dirs.SetAside())...)
	for _, dir := range []string{c.Dirs.SetAside(), filepath.Join(c.Dirs.Overflow(), filepath.Base(c.Dirs.SetAside()))} {
		if kept, _ := os.ReadDir(dir); len(kept) > 0 {
			status.Problems = append(status.Problems, fmt.Sprintf("damaged files were set aside in %s (%d); remove them once you have looked", dir, len(kept)))
		}
	}
	slices.SortFunc(status.Agents, func(a, b fleet.Agent) int {
		return cmp.Or(cmp.Compare(urgency(a), urgency(b)), a.Since.Compare(b.Since), cmp.Compare(a.Handle, b.Handle))
	})
	return status, err
}

func urgency(a fleet.Agent) int {
	return slices.Index([]bool{len(a.OpenPrompts) > 0, a.NeedsSomeone(), a.State != wake.StateTerminated, true}, true)
}

func summarise(config *registry.Config, configIsGood bool, inForce map[string]string, states map[string]journal.Destination, backlog []fleet.Destination) []fleet.Destination {
	byName := map[string]fleet.Destination{}
	for name, destination := range config.Destinations {
		if !destination.Off() {
			byName[name] = fleet.Destination{}
		}
	}
	for name := range inForce {
		byName[name] = fleet.Destination{}
	}
	if !configIsGood && len(inForce) == 0 {
		// The journal shows those destinations of the last good config that were tried.
		for name := range states {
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
		d.Name, d.Type, d.Sent, d.LatencyMS = name, cmp.Or(inForce[name], configured.Type), state.Sent, state.TotalLatencyMS/int64(max(state.Sent, 1))
		if state.PausedUntil.After(time.Now()) {
			d.PausedUntil = state.PausedUntil.UTC()
		}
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
	if state.PausedUntil.After(time.Now()) {
		return strings.TrimSuffix(fmt.Sprintf("paused until %s, as it asked (`wakerelay retry` lifts that): %s",
			state.PausedUntil.Local().Format(time.DateTime), state.Problem), ": ")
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
	return c.OwnAgentIn(status)
}

// OwnAgentIn is OwnAgent for a caller that has the status already.
func (c Client) OwnAgentIn(status fleet.Status) (fleet.Agent, error) {
	living := slices.DeleteFunc(slices.Clone(status.Agents), func(a fleet.Agent) bool { return a.State == wake.StateTerminated || names.IsRemote(a.Handle) })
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
