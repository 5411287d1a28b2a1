package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/control"
	"github.com/wakerelay/wakerelay/internal/files"
	"github.com/wakerelay/wakerelay/internal/journal"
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
}

// newCursorReach lets an orchestrator that starts its agents before its first wait miss none of their wakes.
const newCursorReach = time.Hour

// Next blocks until ctx ends for one wake, in journal order. A cursor moves only once output has returned nil.
func (c Client) Next(ctx context.Context, wait Wait, output func(wake.Wake) error) error {
	// Even a wait with no time to spare sees what is already there.
	starting, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	synced, err := c.sync(starting, control.SyncRequest{})
	if err != nil {
		return err
	}
	filter := journal.Filter{Agent: wait.Agent, Routed: !wait.All, Limit: 1}
	if err := c.read(ctx, func(reader *journal.Reader) error { return c.place(reader, wait, &filter) }); err != nil {
		return err
	}
	for revision := synced.Revision; ; {
		var entries []journal.Entry
		if err := c.read(ctx, func(reader *journal.Reader) error {
			end, err := reader.End()
			if err == nil {
				entries, err = reader.Entries(filter)
			}
			filter.After = max(filter.After, end) // what did not fit need not be read again
			return err
		}); err != nil {
			return err
		}
		if len(entries) > 0 {
			entries[0].Wake.PaneContent = nil
			if err := output(entries[0].Wake); err != nil || wait.Cursor == "" {
				return err
			}
			return c.saveCursor(wait.Cursor, filter.Position(entries[0]))
		}
		if revision, err = c.Changed(ctx, revision); err != nil {
			return err
		}
	}
}

func (c Client) place(reader *journal.Reader, wait Wait, filter *journal.Filter) (err error) {
	switch {
	case wait.After != "":
		entry, err := reader.Entry(wait.After)
		filter.After = filter.Position(entry)
		return err
	case wait.Cursor != "":
		if filter.After, err = c.loadCursor(wait.Cursor); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if !wait.FromStart {
			if filter.After, err = reader.Before(time.Now().Add(-newCursorReach)); err != nil {
				return err
			}
		}
		return c.saveCursor(wait.Cursor, filter.After)
	case !wait.FromStart:
		filter.After, err = reader.End()
	}
	return err
}

const cursorFormat = 1

type cursor struct {
	Format   int   `json:"format"`
	Position int64 `json:"position"`
}

func (c Client) cursorFile(name string) string {
	return filepath.Join(c.Dirs.Cursors(), url.QueryEscape(strings.TrimSpace(name))+".json")
}

func (c Client) loadCursor(name string) (int64, error) {
	data, err := os.ReadFile(c.cursorFile(name))
	if err != nil {
		return 0, err
	}
	var stored cursor
	if json.Unmarshal(data, &stored) != nil || stored.Format != cursorFormat {
		return 0, fmt.Errorf("%s is not a cursor that this wakerelay reads; remove it to start afresh", c.cursorFile(name))
	}
	return stored.Position, nil
}

func (c Client) saveCursor(name string, position int64) error {
	data, err := json.Marshal(cursor{cursorFormat, position})
	if err != nil {
		return err
	}
	return files.Replace(c.cursorFile(name), data, 0o600)
}
