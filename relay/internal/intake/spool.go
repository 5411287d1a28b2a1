package intake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/relay/internal/core"
)

const (
	batchEvents = 256
	batchBytes  = 4 << 20
	// LagInterval is how soon to drain again while an event waits for its transcript.
	LagInterval = 15 * time.Millisecond
)

// CatchUp returns once the events that were stored before the call are in the journal. It does not wait for later ones.
func (in *Intake) CatchUp(ctx context.Context) {
	lagging := in.Drain()
	for deadline := time.Now().Add(2 * program.LagLimit); len(lagging) > 0 && ctx.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(LagInterval)
		still := in.Drain()
		lagging = slices.DeleteFunc(lagging, func(id string) bool { return !slices.Contains(still, id) })
	}
}

// Drain reads the spool once. An event whose transcript lags stays there, and so do its client's later ones. It returns their ids.
func (in *Intake) Drain() (lagging []string) {
	in.reading.Lock()
	defer in.reading.Unlock()
	if in.state.Lifetime.Err() != nil {
		return nil
	}
	paths := spool.List(in.state.Dirs)
	in.followConfig() // This comes after the listing, so that an event is routed by a config at least as new as itself.
	var ready batch
	behind := map[string]bool{}
	for _, path := range paths {
		event := in.load(path)
		if event == nil {
			continue
		}
		client, whole := clientOf(event), true
		if !behind[client] {
			// If its transcript cannot be read, the event goes on without what that would add.
			in.survive("reading the transcript of "+event.Wake.ID, func() { whole = in.state.Programs.Finish(event) })
		}
		if behind[client] || !whole {
			// Whatever follows an unloaded conversation shows that its client goes on, and need not wait.
			behind[client], lagging = behind[client] || event.Cause != spool.Unloaded, append(lagging, event.Wake.ID)
			continue
		}
		in.hushEndOfLost(event)
		if ready.add(event, path); len(ready.events) == batchEvents || ready.bytes > batchBytes {
			in.store(ready)
			ready = batch{}
		}
	}
	in.store(ready)
	return lagging
}

// Unread is true while the spool has an event that a relay could read. It must not run beside Drain.
func (in *Intake) Unread() bool {
	return slices.ContainsFunc(spool.List(in.state.Dirs), func(path string) bool { return in.stuck[path] == "" })
}

// clientOf is the same for all events that must keep their order. A session id would not do, because clearing changes it.
func clientOf(event *spool.Event) string {
	switch origin := event.Origin; {
	case origin.Process.PID != 0 && !origin.Shared:
		return fmt.Sprint(origin.Process)
	case origin.Pane != nil:
		return origin.Pane.Socket + " " + origin.Pane.ID
	}
	return event.Wake.Session.SessionID
}

type batch struct {
	events []agents.Heard
	paths  []string
	bytes  int
}

// add looks up what the agents' part cannot, because that does no I/O.
func (b *batch) add(event *spool.Event, path string) {
	heard := agents.Heard{Event: *event, ProcessGone: event.Origin.Process.Gone()}
	if ref := event.Origin.Pane; ref != nil && ref.PID != 0 {
		info, _ := proc.Lookup(ref.PID)
		heard.PaneProcess = proc.ID{PID: ref.PID, Start: info.Start}
	}
	b.events, b.paths, b.bytes = append(b.events, heard), append(b.paths, path), b.bytes+core.Weight(&event.Wake)
}

func (in *Intake) load(path string) *spool.Event {
	event, err := spool.Load(path)
	if errors.Is(err, spool.ErrDamaged) {
		err = in.setAside(path, "is "+err.Error())
	}
	in.state.View(func() {
		if err == nil || errors.Is(err, os.ErrNotExist) {
			delete(in.stuck, path)
		} else if in.stuck[path] == "" {
			in.stuck[path] = err.Error()
			in.state.Log.Printf("%s stays in the spool: %v", path, err)
		}
	})
	return event
}

func (in *Intake) setAside(path, why string) error {
	dir := in.state.Dirs.SetAside()
	if filepath.Dir(path) != in.state.Dirs.Spool() {
		dir = filepath.Join(filepath.Dir(path), filepath.Base(dir)) // A rename cannot leave its file system.
	}
	kept, err := files.SetAside(path, dir)
	if err == nil {
		in.state.Log.Printf("a spool file %s; set aside as %s", why, kept)
	}
	return err
}

// store lets deliveries start before the journal is synced, but removes the spool's files only after that.
func (in *Intake) store(ready batch) {
	heard := make([]bool, len(ready.events))
	if len(ready.events) == 0 || !in.state.Change(func() {
		for i, event := range ready.events {
			heard[i] = in.survive("handling "+event.Wake.ID, func() { in.hear(event) })
		}
		in.state.LastBusy = time.Now()
	}) {
		return
	}
	in.followLives(ready.events)
	if slices.ContainsFunc(ready.events, func(event agents.Heard) bool { return event.Durable() }) {
		if err := in.state.Journal.Sync(); err != nil {
			in.state.Change(func() { in.state.Journal.Fail(err) })
			return
		}
	}
	for i, path := range ready.paths {
		remove := os.Remove
		if !heard[i] {
			remove = func(path string) error { return in.setAside(path, "could not be handled") }
		}
		if err := remove(path); err != nil {
			in.state.View(func() { in.stuck[path] = err.Error() })
		}
	}
}

// hear hands one event to its agent. An event that is read twice, as after a crash, changes nothing the second time.
func (in *Intake) hear(event agents.Heard) {
	s, w := in.state, &event.Wake
	if event.Cause == spool.Unloaded && !s.Agents.TakeAsExit(&event) {
		return
	}
	if isWake := w.Trigger != ""; isWake && s.Journal.Has(w.ID) || !isWake && !s.Journal.AddSignal(w.ID) {
		return
	}
	if !event.Origin.Named {
		s.Rename(&w.Session)
	}
	handle := s.Agents.Identify(&event, world{s.Journal}, time.Now())
	s.Apply(handle, event)
	if w.Prompt != nil || event.Held {
		select {
		case in.promptOpened <- struct{}{}:
		default:
		}
	}
}

// world implements agents.World.
type world struct{ journal *journal.Writer }

func (world) Gone(process proc.ID) bool { return process.Gone() }

func (w world) Stored(handle string) *journal.Agent {
	stored, err := w.journal.Agent(handle)
	w.journal.Fail(err)
	return stored
}
