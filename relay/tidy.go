package relay

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/storage/session"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
)

// housekeeper returns a function to call often. It tidies once an hour, and prunes then and whenever enough wakes have come.
func (r *relay) housekeeper() func() {
	var tidied time.Time
	return func() {
		var grown bool
		r.View(func() { grown = r.sincePruned >= min(r.Settings().MaxWakes/10+1, 1000) })
		if time.Since(tidied) > time.Hour {
			tidied = time.Now()
			r.tidy()
			r.prune()
		} else if grown {
			r.prune()
		}
	}
}

// prune applies the journal's retention, a batch at a time so that deliveries go on.
func (r *relay) prune() {
	for more := true; more && r.Lifetime.Err() == nil; {
		more = false
		r.Change(func() {
			if r.Config == nil {
				return // The user's limits are not known.
			}
			r.sincePruned = 0
			more = r.Journal.Prune(time.Now().Add(-r.Settings().Retention.Duration), r.Settings().MaxWakes, r.inUse()) && !r.Leaving
		})
	}
}

// inUse lists the wakes that may still be answered, routed or repeated.
func (r *relay) inUse() []string {
	ids := r.outbox.Reminded()
	for _, a := range r.Agents.Everywhere() {
		ids = append(append(ids, a.OpenPrompts...), a.Held, a.Deciding)
		if a.Unsettled() {
			ids = append(ids, a.LastWake)
		}
	}
	return ids
}

// tidy removes what killed hooks and dead agents left behind, and gives up on destinations that are never tried.
func (r *relay) tidy() {
	var living, inUse []string
	r.Change(func() {
		for _, a := range r.Agents.Everywhere() {
			if a.Living() {
				living = append(living, a.SessionID)
			} else if time.Since(a.Since) > journal.Lately && !a.Unsettled() {
				r.Agents.Forget(a.Handle)
				r.intake.Forget(a.Handle)
				r.outbox.Forget(a.Handle)
			}
		}
		r.outbox.GiveUpOnStopped()
		inUse = r.inUse()
	})
	session.Sweep(r.Dirs, living)
	for _, id := range mailbox.List(r.Dirs) {
		if box := mailbox.Of(r.Dirs, id); !slices.Contains(inUse, id) && box.Age() > time.Hour {
			box.Close()
		}
	}
	for _, dir := range append(spool.Folders(r.Dirs), r.Dirs.Mailboxes(), r.Dirs.Cursors()) {
		removeDrafts(dir)
	}
}

// removeDrafts removes the files that a process was killed in the middle of writing.
func removeDrafts(dir string) {
	const abandoned = time.Minute
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".tmp" {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()).Abs() > abandoned {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
