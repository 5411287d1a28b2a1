// Package relay is the program that runs behind the hooks. It moves their events from the spool into the journal,
// keeps each agent's state, sees every wake to its destinations, and carries answers back.
//
// It only starts and joins its parts. Intake brings events in, agents decides what they mean,
// the outbox delivers the resulting wakes, and act answers and types. The method apply shows that order. Link works with other hosts.
package relay

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/relay/internal/act"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/relay/internal/core"
	"github.com/wakerelay/wakerelay/relay/internal/intake"
	"github.com/wakerelay/wakerelay/relay/internal/link"
	"github.com/wakerelay/wakerelay/relay/internal/outbox"
)

// Options say where a relay works, and with what.
type Options struct {
	Dirs paths.Dirs
	// Programs are the adapters of the agents' programs, and Kinds the kinds of destination.
	Programs program.List
	Kinds    delivery.Kinds
	// Stay keeps the relay from leaving when it has nothing to do.
	Stay bool
	// OnDemand is for a relay that a hook or a command has started. Nobody would read its error,
	// so it waits for a full disk to have room again, and it leaves quietly if another relay runs.
	OnDemand bool
}

func (o Options) log() logfile.Log { return logfile.Log{Path: o.Dirs.Log(), Source: "relay"} }

type relay struct {
	*core.State
	intake    *intake.Intake
	outbox    *outbox.Outbox
	actor     *act.Actor
	link      *link.Link
	recoverer *act.Recoverer

	// These are under the lock. unsaved holds the handles of the agents that the present transaction has changed.
	unsaved     map[string]bool
	sincePruned int
}

// apply is the one way through the relay. Intake calls it with news, and act with what it has done.
func (r *relay) apply(handle string, event agents.Event) {
	before := r.Agents.Get(handle)
	after, outcome := agents.Step(before.Limited(r.Programs), agents.Configured{Event: event, Config: r.Config}, time.Now())
	r.link.Note(handle, after, outcome)
	r.keep(before, after)
	r.outbox.Take(handle, outcome)
	r.actor.Post(outcome.Mail)
	r.recoverer.Take(before, after, outcome)
	if outcome.Wake != nil {
		r.sincePruned++
	}
	if outcome.Loops {
		r.apply(handle, agents.Looped{ID: r.NewID(outcome.Wake.ID), Failure: outcome.Wake.Wake})
	}
}

// keep lists an agent's new state. A wake can outlast its agent, and settling it does not bring the agent back.
func (r *relay) keep(before, after *agents.Agent) {
	if before != nil {
		r.Agents.Put(after)
		r.unsaved[after.Handle] = r.unsaved[after.Handle] || !reflect.DeepEqual(&before.Agent, &after.Agent)
	}
}

// beforeCommit ends every transaction.
func (r *relay) beforeCommit() {
	for _, decision := range r.outbox.Decisions() {
		r.apply(decision.Handle, decision.Decided)
	}
	r.outbox.Flush()
	for handle, changed := range r.unsaved {
		if a := r.Agents.Get(handle); a != nil && changed {
			r.Journal.PutAgent(&a.Agent)
			r.link.NoteAgent(handle)
		}
	}
	clear(r.unsaved)
}

// open reads the journal, and replaces one that is damaged. quit is called if the journal fails later.
func open(options Options, quit func()) (*relay, error) {
	r, err := load(options, quit)
	if journal.Damaged(err) {
		if err = setJournalAside(options.Dirs, options.log(), err); err == nil {
			r, err = load(options, quit)
		}
	}
	return r, err
}

func load(options Options, quit func()) (*relay, error) {
	writer, err := journal.OpenWriter(options.Dirs.Journal())
	if err != nil {
		return nil, err
	}
	setup := core.Setup{Dirs: options.Dirs, Log: options.log(), Programs: options.Programs, Kinds: options.Kinds}
	r := &relay{State: core.New(setup, writer, quit), unsaved: map[string]bool{}}
	r.Apply, r.BeforeCommit, r.link = r.apply, r.beforeCommit, link.New(r.State, func() { r.intake.Drain() })
	stored, err := writer.Agents()
	if err == nil {
		for _, agent := range stored {
			r.Agents.Put(agents.Restore(agent, time.Now()))
		}
		r.outbox, err = outbox.Open(r.State, outbox.Options{Relay: forDestinations{r}, Refresh: r.refresh})
	}
	if err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	r.intake = intake.New(r.State, r.configure)
	r.actor = act.New(r.State, r.intake)
	r.recoverer = act.NewRecoverer(r.actor)
	return r, nil
}

// start reads the config and the spool, so that no call finds the relay without them, and runs the watchdog and recovery until ctx ends.
func (r *relay) start(ctx context.Context) {
	r.link.Restore()
	r.Kinds.Resume(r.Dirs, forDestinations{r})
	r.recoverDrafts()
	r.intake.Drain()
	r.Go(func() { r.intake.Watch(ctx, r.housekeeper()) })
	r.Go(func() { r.recoverer.Run(ctx) })
}

// configure puts a good config in force, and catches up on what had to wait for one.
func (r *relay) configure(config *registry.Config, stamp string) {
	r.outbox.Configure(config, stamp)
	r.Change(func() {
		for _, a := range r.Agents.All() {
			if a.Trouble.Unplanned != nil {
				r.apply(a.Handle, agents.ConfigFound{})
			}
		}
	})
}

func (r *relay) refresh(ctx context.Context, handles []string) {
	r.intake.Drain()
	r.intake.CheckDialogs(ctx, func(a *agents.Agent) bool { return slices.Contains(handles, a.Handle) })
}

func setJournalAside(dirs paths.Dirs, log logfile.Log, cause error) error {
	kept, err := journal.SetAside(dirs.Journal(), dirs.SetAside())
	log.Printf("the journal is damaged (%v); set aside as %s", cause, kept)
	return err
}

// stopGrace is how long a delivery under way may take to end by itself. One that is cut short stays pending.
const stopGrace = 2 * time.Second

func (r *relay) close() error {
	r.View(func() { r.Leaving = true })
	for deadline, running := time.Now().Add(stopGrace), true; running && time.Now().Before(deadline); {
		if r.View(func() { running = r.Running > 0 && r.Broken() == nil }); running {
			time.Sleep(10 * time.Millisecond)
		}
	}
	r.prune()
	r.intake.Between(func() { r.View(r.Stop) }) // No change of config is then half done.
	r.outbox.Close()
	err := r.Close()
	if journal.Damaged(err) {
		return setJournalAside(r.Dirs, r.Log, err)
	}
	return err
}
