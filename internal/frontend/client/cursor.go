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
	Agents lead `json:"agents,omitempty"`
	// Triggers is the same for waits that name triggers.
	Triggers map[wake.Trigger]lead `json:"triggers,omitempty"`
}

// lead is the position that waits have reached under each name. The empty name stands for all agents.
type lead map[agentName]int64

// covers is true for a wake that one of those waits has given. sessions are those with wakes in the span that is read.
// A name has to fit both the wake and its agent, since a wait for that name has otherwise not looked at the wake.
func (l lead) covers(session wake.Session, position int64, sessions []wake.Session) bool {
	for name, ahead := range l {
		if position <= ahead && (name == "" || names.Selects(string(name), session) && slices.Contains(name.handlesIn(sessions), session.Handle)) {
			return true
		}
	}
	return false
}

// passed is true for a wake that a wait on this cursor has given.
func (c cursor) passed(w wake.Wake, position int64, sessions []wake.Session) bool {
	return position <= c.Position || c.Agents.covers(w.Session, position, sessions) || c.Triggers[w.Trigger].covers(w.Session, position, sessions)
}

// start is the position up to which waits for this name and these triggers have given everything.
func (c cursor) start(name agentName, triggers []wake.Trigger) int64 {
	var leads []int64
	for _, trigger := range triggers {
		leads = append(leads, c.Triggers[trigger][name])
	}
	if len(leads) == 0 {
		return max(c.Position, c.Agents[name])
	}
	return max(c.Position, c.Agents[name], slices.Min(leads))
}

func (c *cursor) move(name agentName, triggers []wake.Trigger, position int64) {
	switch {
	case len(triggers) > 0:
		for _, trigger := range triggers {
			if c.Triggers[trigger] == nil {
				c.Triggers[trigger] = lead{}
			}
			c.Triggers[trigger][name] = max(c.Triggers[trigger][name], position)
		}
	case name != "":
		c.Agents[name] = position
	default:
		c.Position = position
	}
	overtaken := func(_ agentName, ahead int64) bool { return ahead <= c.Position }
	maps.DeleteFunc(c.Agents, overtaken)
	maps.DeleteFunc(c.Triggers, func(_ wake.Trigger, l lead) bool {
		maps.DeleteFunc(l, overtaken)
		return len(l) == 0
	})
}

// Take moves the offer's cursor past its wakes.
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
	stored.move(offer.name, offer.wait.Triggers, offer.position())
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
		stored.Agents = lead{}
	}
	if stored.Triggers == nil {
		stored.Triggers = map[wake.Trigger]lead{}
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
