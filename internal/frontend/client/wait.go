package client

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/wake"
)

// Log gives each wake in the journal, oldest first and noise too. With follow it goes on until ctx ends.
func (c Client) Log(ctx context.Context, agent string, follow bool, each func(wake.Wake) error) error {
	const page = 200
	synced, err := c.sync(ctx, control.SyncRequest{})
	filter := journal.Filter{Agent: agent, Limit: page}
	for revision := synced.Revision; err == nil; {
		err = c.read(ctx, func(reader *journal.Reader) error {
			for {
				entries, err := reader.Entries(filter)
				for _, entry := range entries {
					filter.After, entry.Wake.PaneContent = entry.Seq, nil
					if err := each(entry.Wake); err != nil {
						return err
					}
				}
				if err != nil || len(entries) < page {
					return err
				}
			}
		})
		if err != nil || !follow {
			break
		}
		revision, err = c.Changed(ctx, revision)
	}
	return err
}

// Wait says which wake to wait for. With neither After nor Cursor, it is the next one from now.
type Wait struct {
	// Agent is a handle, an agent_id or a multiplexer session.
	Agent string
	// After is the id of the last wake seen.
	After string
	// Cursor names a stored position. A new one starts an hour back, or with FromStart at the oldest wake.
	Cursor    string
	FromStart bool
	// All includes noise.
	All bool
	// Skip, if set, picks more wakes to pass over.
	Skip func(wake.Wake) bool
}

// newCursorReach lets an orchestrator that starts its agents before its first wait miss none of their wakes.
const newCursorReach = time.Hour

// Next blocks until ctx ends for one wake, in journal order. A cursor moves only once output has returned nil.
func (c Client) Next(ctx context.Context, wait Wait, output func(wake.Wake) error) error {
	offer, err := c.Peek(ctx, wait)
	if err == nil {
		err = output(offer.Wake)
	}
	if err != nil {
		return err
	}
	return c.Take(offer)
}

// Offer is a wake that its cursor has not passed yet.
type Offer struct {
	Wake    wake.Wake
	Settled *fleet.Settlement

	wait     Wait
	position int64
}

// Peek is Next for a caller that learns only later whether the wake arrived, and then calls Take.
func (c Client) Peek(ctx context.Context, wait Wait) (Offer, error) {
	// Even a wait with no time to spare sees what is already there.
	const grace = 10 * time.Second
	starting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			time.AfterFunc(grace, cancel)
		} else {
			cancel()
		}
	})()
	synced, err := c.sync(starting, control.SyncRequest{})
	if err != nil {
		return Offer{}, cmp.Or(ctx.Err(), err)
	}
	filter := journal.Filter{Agent: wait.Agent, Routed: !wait.All, Limit: 1}
	var seen cursor
	if err := c.read(ctx, func(reader *journal.Reader) (err error) {
		seen, err = c.place(reader, wait, filter)
		return err
	}); err != nil {
		return Offer{}, err
	}
	filter.After = max(seen.Position, seen.Agents[wait.Agent])
	wanted := func(entry journal.Entry) bool {
		return !seen.passed(entry.Wake.Session, filter.Position(entry)) && (wait.Skip == nil || !wait.Skip(entry.Wake))
	}
	for revision := synced.Revision; ; {
		var entry *journal.Entry
		if err := c.read(ctx, func(reader *journal.Reader) (err error) {
			entry, err = advance(reader, &filter, wanted)
			return err
		}); err != nil {
			return Offer{}, err
		}
		if entry != nil {
			entry.Wake.PaneContent = nil
			return Offer{entry.Wake, entry.Settled, wait, filter.Position(*entry)}, nil
		}
		if revision, err = c.Changed(ctx, revision); err != nil {
			return Offer{}, err
		}
	}
}

// advance finds the first entry that is wanted, and moves filter past what need not be read again.
func advance(reader *journal.Reader, filter *journal.Filter, wanted func(journal.Entry) bool) (*journal.Entry, error) {
	end, err := reader.End()
	if err != nil {
		return nil, err
	}
	for {
		entries, err := reader.Entries(*filter)
		if len(entries) == 0 {
			filter.After = max(filter.After, end)
			return nil, err
		}
		if filter.After = filter.Position(entries[0]); wanted(entries[0]) {
			return &entries[0], nil
		}
	}
}

// place is where a wait begins.
func (c Client) place(reader *journal.Reader, wait Wait, filter journal.Filter) (start cursor, err error) {
	if wait.Cursor != "" {
		if start, err = c.loadCursor(wait.Cursor); errors.Is(err, fs.ErrNotExist) {
			start, err = c.newCursor(reader, wait)
		}
	} else if !wait.FromStart {
		start.Position, err = reader.End()
	}
	if err != nil || wait.After == "" {
		return start, err
	}
	entry, err := reader.Entry(wait.After)
	return cursor{Position: filter.Position(entry)}, err
}

func (c Client) newCursor(reader *journal.Reader, wait Wait) (start cursor, err error) {
	if !wait.FromStart {
		if start.Position, err = reader.Before(time.Now().Add(-newCursorReach)); err != nil {
			return start, err
		}
	}
	return start, c.saveCursor(wait.Cursor, start)
}
