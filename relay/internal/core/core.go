// Package core is what the relay's four parts share: one lock, and under it the journal and the agents.
//
// Every change runs inside Update, as one transaction. Whatever can block, such as a destination,
// a pane or a transcript, runs outside it.
package core

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
)

// Setup is what a relay works with, and never changes.
type Setup struct {
	Dirs     paths.Dirs
	Log      logfile.Log
	Programs program.List
	Kinds    delivery.Kinds
}

// State is the state of one running relay.
type State struct {
	Setup
	// Lifetime ends when the relay stops.
	Lifetime context.Context

	// The fields from here to the mutex may be used only inside Update, Change and View.

	Journal *journal.Writer
	Agents  *agents.Roster
	// Config is the last good config. It is nil until there has been one.
	Config *registry.Config
	// Apply is the one way in which an agent changes. BeforeCommit ends each transaction. The relay sets both.
	Apply        func(handle string, event agents.Event)
	BeforeCommit func()
	// Leaving is true once no further delivery may start.
	Leaving bool
	// Running counts the attempts and calls that a stop would cut short. LastBusy is when there last was work.
	Running  int
	LastBusy time.Time
	// Waiters counts the callers and tasks that keep the relay from leaving for idleness.
	Waiters int

	mutex sync.Mutex
	// broken is why the journal is of no more use. What is in memory may then be ahead of it.
	broken      error
	onBroken    func()
	afterCommit []func()
	revision    control.Revision
	changed     chan struct{}
	lastID      string
	stop        context.CancelFunc
	background  sync.WaitGroup
}

// New takes over an open journal. onBroken is called when that fails.
func New(setup Setup, writer *journal.Writer, onBroken func()) *State {
	s := &State{
		Setup: setup, Journal: writer, Agents: agents.NewRoster(),
		LastBusy: time.Now(), onBroken: onBroken, revision: control.Revision(time.Now().UnixMicro()), changed: make(chan struct{}),
	}
	s.Lifetime, s.stop = context.WithCancel(context.Background())
	return s
}

// Update makes a change and commits it. If change refuses, it must leave the state as it was.
func (s *State) Update(change func() error) error {
	effects, err := s.transact(change)
	for _, effect := range effects {
		effect()
	}
	return err
}

// Change is Update for what cannot be refused. It is false when the journal has failed, and the relay is then leaving.
func (s *State) Change(change func()) bool {
	return s.Update(func() error { change(); return nil }) == nil
}

// Tell applies one event in a transaction of its own.
func (s *State) Tell(handle string, event agents.Event) bool {
	return s.Change(func() { s.Apply(handle, event) })
}

func (s *State) transact(change func() error) ([]func(), error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.broken != nil {
		return nil, s.broken
	}
	refusal := change()
	if journal.Damaged(refusal) {
		s.Journal.Fail(refusal)
	}
	s.BeforeCommit()
	effects := s.afterCommit
	s.afterCommit = nil
	changed, err := s.Journal.Commit()
	if err != nil {
		s.broken = err
		s.onBroken()
		return nil, err
	}
	if changed {
		s.revision++
		close(s.changed)
		s.changed = make(chan struct{})
	}
	return effects, refusal
}

// View runs look under the lock, with no transaction.
func (s *State) View(look func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	look()
}

// Agent is the agent as it is now, or nil. It takes the lock, and the result never changes.
func (s *State) Agent(handle string) (agent *agents.Agent) {
	s.View(func() { agent = s.Agents.Get(handle) })
	return agent
}

// AfterCommit runs effect outside the lock, once the present change is in the journal.
func (s *State) AfterCommit(effect func()) { s.afterCommit = append(s.afterCommit, effect) }

// GoAfterCommit is AfterCommit for a task that can block. The task is counted in group at once.
func (s *State) GoAfterCommit(group *sync.WaitGroup, task func()) {
	if s.Lifetime.Err() != nil {
		return
	}
	group.Go(func() {
		committed := false
		if s.View(func() { committed = s.broken == nil }); committed {
			task()
		}
	})
}

// Go runs a task that Close waits for.
func (s *State) Go(task func()) { s.background.Go(task) }

// WaitFor returns once holds is true. It asks under the lock, after each change to the journal.
func (s *State) WaitFor(ctx context.Context, holds func() bool) error {
	for {
		var done bool
		var changed chan struct{}
		s.View(func() { done, changed = holds(), s.changed })
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Revision changes whenever the journal does. It needs the lock.
func (s *State) Revision() control.Revision { return s.revision }

// Broken is the journal's failure, if it has had one. It needs the lock.
func (s *State) Broken() error { return s.broken }

// Settings are the config's, or the defaults until there is a good config. It needs the lock.
func (s *State) Settings() registry.Relay {
	if s.Config == nil {
		return registry.Defaults().Relay
	}
	return s.Config.Relay
}

// LoadConfig reads the config file. It puts nothing in force.
func (s *State) LoadConfig() (*registry.Config, error) { return s.Kinds.Load(s.Dirs.ConfigFile()) }

// NewID names a wake that the relay makes itself. The id sorts after the one given. It needs the lock.
func (s *State) NewID(after string) string {
	s.lastID = spool.NewID(time.Now(), max(after, s.lastID))
	return s.lastID
}

// Busy keeps the relay from leaving of its own accord, also to be replaced, until done is called.
func (s *State) Busy() (done func()) {
	s.View(func() { s.Running++ })
	return func() { s.View(func() { s.Running, s.LastBusy = s.Running-1, time.Now() }) }
}

// Awaited keeps the relay from leaving for idleness until done is called, as for a `wait` or a board.
func (s *State) Awaited() (done func()) {
	s.View(func() { s.Waiters++ })
	return func() { s.View(func() { s.Waiters-- }) }
}

// Stop ends Lifetime. It needs the lock.
func (s *State) Stop() { s.stop() }

// Close waits for the tasks that Go started, closes the journal, and returns its failure, if it had one.
func (s *State) Close() error {
	s.background.Wait()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	failure := s.broken
	s.broken = errors.New("the relay is leaving")
	_ = s.Journal.Close()
	return failure
}
