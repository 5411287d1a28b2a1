package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/wake"
)

const cursorFormat = 1

type cursor struct {
	Format   int   `json:"format"`
	Position int64 `json:"position"`
	// Agents is how far waits for one agent have run ahead, so that they pass over no other agent's wake.
	Agents map[string]int64 `json:"agents,omitempty"`
}

// passed is true for a wake that a wait on this cursor has given. sessions are those with wakes in the span that is read.
// A name has to fit both the wake and its agent, since a wait for that name has otherwise not looked at the wake.
func (c cursor) passed(session wake.Session, position int64, sessions []wake.Session) bool {
	for name, ahead := range c.Agents {
		if position <= ahead && names.Match(name, session) != names.No && slices.Contains(handlesFitting(name, sessions), session.Handle) {
			return true
		}
	}
	return position <= c.Position
}

// Take moves the offer's cursor past it.
func (c Client) Take(offer Offer) error {
	if offer.wait.Cursor == "" {
		return nil
	}
	// Waits for different agents may share a cursor.
	lock := flock.New(c.Dirs.Cursors() + ".lock")
	if err := lock.Lock(); err != nil {
		return c.ExplainWrite(err)
	}
	defer lock.Close()
	stored, err := c.loadCursor(offer.wait.Cursor)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if offer.wait.Agent == "" {
		stored.Position = offer.position
	} else {
		stored.Agents[offer.wait.Agent] = offer.position
	}
	maps.DeleteFunc(stored.Agents, func(_ string, position int64) bool { return position <= stored.Position })
	return c.saveCursor(offer.wait.Cursor, stored)
}

func (c Client) cursorFile(name string) string {
	return filepath.Join(c.Dirs.Cursors(), url.QueryEscape(strings.TrimSpace(name))+".json")
}

func (c Client) loadCursor(name string) (stored cursor, err error) {
	data, err := os.ReadFile(c.cursorFile(name))
	if err == nil && (json.Unmarshal(data, &stored) != nil || stored.Format != cursorFormat) {
		err = fmt.Errorf("%s is not a cursor that this wakerelay reads; remove it to start afresh", c.cursorFile(name))
	}
	if stored.Agents == nil {
		stored.Agents = map[string]int64{}
	}
	return stored, err
}

func (c Client) saveCursor(name string, moved cursor) error {
	moved.Format = cursorFormat
	data, err := json.Marshal(moved)
	if err != nil {
		return err
	}
	return c.ExplainWrite(files.Replace(c.cursorFile(name), data, 0o600))
}
