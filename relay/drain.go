package relay

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	batchEvents = 256
	batchBytes  = 4 << 20
	lagInterval = 15 * time.Millisecond
)

// catchUp returns once every event stored so far is in the journal.
func (r *relay) catchUp(ctx context.Context) {
	first := r.drain()
	for deadline := time.Now().Add(2 * program.LagLimit); first != "" && ctx.Err() == nil && time.Now().Before(deadline); first = r.drain() {
		time.Sleep(lagInterval)
	}
}

// drain reads the spool once. It returns the oldest event that it left there to wait for its transcript.
func (r *relay) drain() (lagging string) {
	r.draining.Lock()
	defer r.draining.Unlock()
	if r.ctx.Err() != nil {
		return ""
	}
	paths := spool.List(r.dirs)
	r.followConfig() // after the listing, so that an event is routed by a config at least as new as it
	var events []*spool.Event
	var read []string
	size, behind := 0, map[string]bool{}
	for _, path := range paths {
		event := r.loadEvent(path)
		if event == nil {
			continue
		}
		if agentID := event.Wake.Session.AgentID; behind[agentID] || !r.programs.Finish(event) {
			if behind[agentID] = true; lagging == "" {
				lagging = event.Wake.ID
			}
			continue
		}
		events, read = append(events, event), append(read, path)
		if size += weight(&event.Wake); len(events) == batchEvents || size > batchBytes {
			r.store(events, read)
			events, read, size = nil, nil, 0
		}
	}
	r.store(events, read)
	return lagging
}

func weight(w *wake.Wake) int {
	if w.Prompt != nil {
		return len(w.Prompt.Plan) + len(w.Prompt.ToolInput)
	}
	return len(w.Response)
}

func (r *relay) loadEvent(path string) *spool.Event {
	event, err := spool.Load(path)
	if errors.Is(err, spool.ErrDamaged) {
		dir := r.dirs.SetAside()
		if filepath.Dir(path) != r.dirs.Spool() {
			dir = filepath.Join(filepath.Dir(path), filepath.Base(dir)) // a rename cannot leave its file system
		}
		cause, kept := err, ""
		if kept, err = files.SetAside(path, dir); err == nil {
			r.log.Printf("a spool file is %v; set aside as %s", cause, kept)
		}
	}
	r.view(func() {
		if err == nil || errors.Is(err, os.ErrNotExist) {
			delete(r.stuck, path)
		} else if r.stuck[path] == "" {
			r.stuck[path] = err.Error()
			r.log.Printf("%s stays in the spool: %v", path, err)
		}
	})
	return event
}

// store starts deliveries before the sync, and lets the spool go only after it.
func (r *relay) store(events []*spool.Event, paths []string) {
	if len(events) == 0 {
		return
	}
	if !r.change(func() {
		for _, event := range events {
			r.ingest(event)
		}
		r.lastBusy = time.Now()
	}) {
		return
	}
	if slices.ContainsFunc(events, (*spool.Event).Durable) {
		if err := r.journal.Sync(); err != nil {
			r.change(func() { r.journal.Fail(err) })
			return
		}
	}
	for _, path := range paths {
		if err := os.Remove(path); err != nil {
			r.view(func() { r.stuck[path] = err.Error() })
		}
	}
}
