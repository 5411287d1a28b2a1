package client

import (
	"context"
	"errors"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
)

// FullStatus is Status with the cursors, which take too long to count for a board or a status bar.
func (c Client) FullStatus(ctx context.Context) (fleet.Status, error) {
	status, err := c.Status(ctx)
	if err != nil {
		return status, err
	}
	err = c.read(ctx, func(reader *journal.Reader) (err error) {
		status.Cursors, err = c.cursors(reader)
		return err
	})
	return status, err
}

func (c Client) cursors(reader *journal.Reader) ([]fleet.Cursor, error) {
	listed := []fleet.Cursor{}
	entries, _ := os.ReadDir(c.Dirs.Cursors()) // The folder is made with the first cursor.
	for _, entry := range entries {
		escaped, isCursor := strings.CutSuffix(entry.Name(), ".json")
		name, nameErr := url.QueryUnescape(escaped)
		info, infoErr := entry.Info()
		if !isCursor || errors.Join(nameErr, infoErr) != nil {
			continue
		}
		found := fleet.Cursor{Name: name, LastRead: info.ModTime().UTC().Truncate(time.Millisecond)}
		if stored, err := c.loadCursor(name); err != nil {
			found.Problem = err.Error()
		} else if found.Behind, err = stored.behind(reader); err != nil {
			return nil, err
		}
		listed = append(listed, found)
	}
	return listed, nil
}

// mostSkipped bounds what `status` reads for a cursor whose waits keep to an agent or a trigger, and so pass over others' wakes for ever.
const mostSkipped = 1000

// behind counts the routed wakes that the cursor has not passed. Of those that a narrower wait may have given, it reads the newest.
func (c cursor) behind(reader *journal.Reader) (count int, err error) {
	furthest := c.Position
	for _, ahead := range c.Agents {
		furthest = max(furthest, ahead)
	}
	for _, l := range c.Triggers {
		for _, ahead := range l {
			furthest = max(furthest, ahead)
		}
	}
	if count, err = reader.RoutedAfter(furthest); err != nil || furthest == c.Position {
		return count, err
	}
	span := journal.Filter{Routed: true, After: c.Position, Until: furthest, Backwards: true, Limit: mostSkipped}
	entries, err := reader.Entries(span)
	if err != nil || len(entries) == 0 {
		return count, err
	}
	span.After = span.Position(entries[len(entries)-1]) - 1
	sessions, err := reader.Sessions(span)
	for _, entry := range entries {
		if !c.passed(entry.Wake, span.Position(entry), sessions) {
			count++
		}
	}
	return count, err
}

// markRead keeps the time of the last read as the file's own, so that the file's format stays as it is.
func (c Client) markRead(name string) {
	_ = os.Chtimes(c.cursorFile(name), time.Time{}, time.Now())
}
