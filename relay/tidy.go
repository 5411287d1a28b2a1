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
	"github.com/wakerelay/wakerelay/wake"
)

// prune applies the journal's retention, a batch at a time so that deliveries go on.
func (r *relay) prune() {
	for more := true; more && r.ctx.Err() == nil; {
		more = false
		r.change(func() {
			if r.config == nil {
				return // the user's limits are not known
			}
			r.sincePruned = 0
			more = r.journal.Prune(time.Now().Add(-r.settings().Retention.Duration), r.settings().MaxWakes, r.inUse()) && !r.leaving
		})
	}
}

// inUse lists the wakes that may still be answered or routed.
func (r *relay) inUse() []string {
	var ids []string
	for _, a := range r.agents {
		ids = append(append(ids, a.OpenPrompts...), a.Held, a.Deciding)
	}
	return ids
}

// tidy removes what killed hooks and dead agents left behind, and gives up on destinations that are never tried.
func (r *relay) tidy() {
	var living, inUse []string
	r.change(func() {
		for _, a := range r.agents {
			if a.State != wake.StateTerminated {
				living = append(living, a.SessionID)
			} else if time.Since(a.Since) > journal.Lately {
				r.forget(a)
			}
		}
		for _, o := range r.outlets {
			for _, q := range o.queues {
				if !o.working() && r.config != nil {
					r.giveUp(o, q, time.Now(), "the destination is stopped, or no longer in the config")
				}
			}
		}
		inUse = r.inUse()
	})
	session.Sweep(r.dirs, living)
	for _, id := range mailbox.List(r.dirs) {
		if box := mailbox.Of(r.dirs, id); !slices.Contains(inUse, id) && box.Age() > time.Hour {
			box.Close()
		}
	}
	for _, dir := range append(spool.Folders(r.dirs), r.dirs.Mailboxes(), r.dirs.Cursors()) {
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

func (r *relay) forget(a *agent) {
	delete(r.agents, a.Handle)
	for _, id := range append([]string{a.SessionID}, a.Former...) {
		if r.sessions[id] == a {
			delete(r.sessions, id)
		}
	}
	for _, o := range r.outlets {
		delete(o.lastServed, a.Handle)
	}
}
