package spool

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/paths"
)

// Draft is an event that is durable already, but hidden from the relay until its pane data is there.
// It lets a hook sync while it waits for the multiplexer. The file has the draft on its first line, and the finished event on its second.
type Draft struct{ file *os.File }

// Begin is nil if the draft could not be made durable; Store then does it all.
func Begin(dirs paths.Dirs, event *Event) *Draft {
	if event.Origin.Process.PID == 0 {
		return nil // Recover could not tell a power cut from a killed hook
	}
	event.Format = Format
	file, err := files.Open(filepath.Join(dirs.Spool(), event.Wake.ID+draftSuffix), os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return nil
	}
	_, err = file.Write(append(encode(event), '\n'))
	if errors.Join(err, Stored{file: file}.Sync()) != nil {
		_ = file.Close()
		return nil
	}
	return &Draft{file}
}

// Finish is Store for a draft's event. Its result needs no sync: a power cut can cost only what was added.
func (d *Draft) Finish(dirs paths.Dirs, event *Event) (Stored, error) {
	if d == nil {
		return Store(dirs, event)
	}
	_, err := d.file.Write(encode(event))
	if errors.Join(err, d.file.Close()) != nil || os.Rename(d.file.Name(), filepath.Join(dirs.Spool(), event.Wake.ID+suffix)) != nil {
		return Store(dirs, event)
	}
	return Stored{}, nil
}

// Recover publishes the drafts whose agents have gone, as all have after a power cut that undid a rename.
// While its agent lives, a draft is of a hook that still runs, or that was killed and so promised nothing.
// It removes those that are abandoned: left by a killed hook whose agent went on.
func Recover(dirs paths.Dirs, abandoned func(*Event) bool) {
	entries, _ := os.ReadDir(dirs.Spool())
	for _, entry := range entries {
		id, isDraft := strings.CutSuffix(entry.Name(), draftSuffix)
		if !isDraft || !entry.Type().IsRegular() {
			continue
		}
		path := filepath.Join(dirs.Spool(), entry.Name())
		data, _ := os.ReadFile(path)
		first, _, synced := bytes.Cut(data, []byte("\n"))
		switch event, err := decode(first, id); {
		case !synced || err != nil || !event.Origin.Process.Gone():
		case abandoned(event):
			_ = os.Remove(path)
		default:
			_ = os.Rename(path, filepath.Join(dirs.Spool(), id+suffix))
		}
	}
}
