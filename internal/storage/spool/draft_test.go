package spool

import (
	"os"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/wake"
)

func TestAPowerCutCostsADraftOnlyItsPaneData(t *testing.T) {
	living, _ := proc.Lookup(os.Getpid())
	gone := proc.ID{PID: living.PID, Start: living.Start + 1}
	for name, c := range map[string]struct {
		agent proc.ID
		then  func(*Draft, paths.Dirs, *Event)
		// lines is how many the relay gets, or -1 for no event.
		lines int
	}{
		"finished":         {living.ID, func(d *Draft, dirs paths.Dirs, e *Event) { _, _ = d.Finish(dirs, e) }, 1},
		"hook still runs":  {living.ID, func(*Draft, paths.Dirs, *Event) {}, -1},
		"rename undone":    {gone, func(*Draft, paths.Dirs, *Event) {}, 0},
		"second line torn": {gone, func(d *Draft, _ paths.Dirs, _ *Event) { _, _ = d.file.WriteString("{\"format\":1,\x00\x00") }, 0},
		"draft removed": {living.ID, func(d *Draft, dirs paths.Dirs, e *Event) {
			_ = os.Remove(d.file.Name())
			_, _ = d.Finish(dirs, e)
		}, 1},
	} {
		dirs := paths.Dirs{State: t.TempDir()}
		event := &Event{Origin: Origin{Process: c.agent}, Wake: wake.Wake{ID: NewID(time.Now(), ""), Response: "Two\nlines"}}
		draft := Begin(dirs, event)
		event.Wake.PaneDelta = []string{"a line"}
		c.then(draft, dirs, event)
		Recover(dirs, func(*Event) bool { return false })
		lines := -1
		for _, path := range List(dirs) {
			got, err := Load(path)
			if err != nil || got.Wake.Response != event.Wake.Response {
				t.Fatalf("%s: %+v, %v", name, got, err)
			}
			lines = len(got.Wake.PaneDelta)
		}
		if lines != c.lines {
			t.Errorf("%s: %d lines, want %d", name, lines, c.lines)
		}
	}
}
