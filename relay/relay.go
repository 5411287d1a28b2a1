// Package relay moves events from the spool into the journal, keeps each agent's state,
// and sees every wake to its destinations.
//
// All state is changed inside update, under one mutex and in one transaction.
// Whatever can block (a destination, a pane, a transcript) happens outside it.
package relay

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/people/quiet"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/registry"
)

type relay struct {
	dirs     paths.Dirs
	programs program.List
	log      logfile.Log
	kinds    delivery.Kinds
	quiet    *quiet.Rules
	// ctx ends the work in the background, which work counts.
	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup
	// quit asks Serve to leave.
	quit context.CancelFunc
	// draining lets one goroutine at a time read the spool and the config.
	draining sync.Mutex
	// asked tells the watchdog of a new prompt.
	asked chan struct{}
	// typing holds a lock for each pane, so that two sends never interleave.
	typing sync.Map

	mutex   sync.Mutex
	journal *journal.Writer
	// broken is why the journal is of no more use; memory may then be ahead of it.
	broken  error
	leaving bool
	// effects wait for the commit.
	effects  []func()
	revision control.Revision
	changed  chan struct{}
	timer    *time.Timer
	lastBusy time.Time

	// config is the last good one; nil if there has been none.
	config      *registry.Config
	configStamp string
	agents      map[string]*agent
	sessions    map[string]*agent
	unsaved     map[*agent]bool
	outlets     map[string]*outlet
	answering   map[string]*progress
	// stuck holds the spool files that cannot be read, with the cause.
	stuck map[string]string
	// inFlight counts attempts and calls that a stop would cut short.
	inFlight    int
	listeners   int
	sincePruned int
	lastID      string
}

func open(dirs paths.Dirs, kinds delivery.Kinds, quit context.CancelFunc) (*relay, error) {
	r := &relay{
		dirs: dirs, log: logfile.Log{Path: dirs.Log(), Source: "relay"}, kinds: kinds, quiet: quiet.New(), quit: quit,
		revision: control.Revision(time.Now().UnixMicro()), changed: make(chan struct{}), asked: make(chan struct{}, 1), lastBusy: time.Now(),
		agents: map[string]*agent{}, sessions: map[string]*agent{}, unsaved: map[*agent]bool{},
		outlets: map[string]*outlet{}, answering: map[string]*progress{}, stuck: map[string]string{},
	}
	spool.Recover(dirs)
	err := r.load()
	if journal.Damaged(err) {
		if err = r.setJournalAside(err); err == nil {
			err = r.load()
		}
	}
	if err != nil {
		return nil, err
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.timer = time.AfterFunc(time.Hour, func() { r.change(func() {}) })
	return r, nil
}

func (r *relay) load() (err error) {
	if r.journal, err = journal.OpenWriter(r.dirs.Journal()); err != nil {
		return err
	}
	agents, agentsErr := r.journal.Agents()
	states, statesErr := r.journal.Destinations()
	pending, pendingErr := r.journal.Undelivered(fleet.Pending)
	if err := errors.Join(agentsErr, statesErr, pendingErr); err != nil {
		return errors.Join(err, r.journal.Close())
	}
	for _, stored := range agents {
		r.adopt(stored)
	}
	for name, state := range states {
		r.outletNamed(name).state = state
	}
	for _, queued := range pending {
		r.outletNamed(queued.Destination).enqueue(&job{Queued: queued})
	}
	return nil
}

func (r *relay) setJournalAside(cause error) error {
	kept, err := journal.SetAside(r.dirs.Journal(), r.dirs.SetAside())
	r.log.Printf("the journal is damaged (%v); set aside as %s", cause, kept)
	return err
}

// update makes a change, starts whatever is then due, and commits. A refusal from change must leave the state as it was.
func (r *relay) update(change func() error) error {
	effects, err := r.transact(change)
	for _, effect := range effects {
		effect()
	}
	return err
}

// change is update for what cannot be refused. If the journal fails, the relay is leaving, and Serve says why.
func (r *relay) change(change func()) bool {
	return r.update(func() error { change(); return nil }) == nil
}

func (r *relay) transact(change func() error) ([]func(), error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.broken != nil {
		return nil, r.broken
	}
	refusal := change()
	if journal.Damaged(refusal) {
		r.journal.Fail(refusal)
	}
	r.schedule(time.Now())
	r.save()
	effects := r.effects
	r.effects = nil
	changed, err := r.journal.Commit()
	if err != nil {
		r.broken = err
		r.quit()
		return nil, err
	}
	if changed {
		r.revision++
		close(r.changed)
		r.changed = make(chan struct{})
	}
	return effects, refusal
}

func (r *relay) save() {
	for a := range r.unsaved {
		r.journal.PutAgent(&a.Agent)
	}
	clear(r.unsaved)
	for name, o := range r.outlets {
		if o.unsaved {
			r.journal.PutDestination(name, &o.state)
			o.unsaved = false
		}
	}
}

// afterCommit runs effect once the change is in the journal, outside the mutex.
func (r *relay) afterCommit(effect func()) { r.effects = append(r.effects, effect) }

// inBackground is afterCommit for what can block. The task is counted in group at once.
func (r *relay) inBackground(group *sync.WaitGroup, task func()) {
	if r.ctx.Err() != nil {
		return
	}
	group.Go(func() {
		committed := false
		if r.view(func() { committed = r.broken == nil }); committed {
			task()
		}
	})
}

func (r *relay) view(look func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	look()
}

// waitFor returns once holds, which runs under the mutex, is true.
func (r *relay) waitFor(ctx context.Context, holds func() bool) error {
	for {
		var done bool
		var changed chan struct{}
		r.view(func() { done, changed = holds(), r.changed })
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

// busy keeps the relay from leaving of its own accord until done is called.
func (r *relay) busy() (done func()) {
	r.view(func() { r.inFlight++ })
	return func() { r.view(func() { r.inFlight, r.lastBusy = r.inFlight-1, time.Now() }) }
}

// Keep implements delivery.Relay.
func (r *relay) Keep(task func(context.Context)) {
	done := r.waitedOn()
	r.work.Go(func() {
		defer done()
		task(r.ctx)
	})
}

// stopGrace is how long a delivery under way may take to end by itself. One that is cut short stays pending.
const stopGrace = 2 * time.Second

func (r *relay) close() error {
	r.view(func() { r.leaving = true })
	for deadline, running := time.Now().Add(stopGrace), true; running && time.Now().Before(deadline); {
		if r.view(func() { running = r.inFlight > 0 && r.broken == nil }); running {
			time.Sleep(10 * time.Millisecond)
		}
	}
	r.prune()
	var senders []*sender
	r.draining.Lock() // no change of config is then half-way
	r.view(func() {
		r.cancel()
		for _, o := range r.outlets {
			senders = append(senders, o.sender)
		}
	})
	r.draining.Unlock()
	for _, s := range senders {
		s.retire()
	}
	r.work.Wait()

	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.timer.Stop()
	err := r.broken
	r.broken = errors.New("the relay is leaving")
	_ = r.journal.Close()
	if journal.Damaged(err) {
		return r.setJournalAside(err)
	}
	return err
}
