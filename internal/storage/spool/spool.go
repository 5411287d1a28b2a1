package spool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mailru/easyjson/jwriter"

	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	suffix      = ".json"
	draftSuffix = ".tmp"
)

// Stored is an event that the relay can already read, and that Sync makes durable.
type Stored struct {
	file *os.File
	// Trouble is why the event went to the overflow folder.
	Trouble error
}

// Store writes an event whole or not at all: to the spool, or failing that to the overflow folder.
func Store(dirs paths.Dirs, event *Event) (Stored, error) {
	event.Format = Format
	data := encode(event)
	file, trouble := write(dirs.Spool(), event.Wake.ID, data)
	if trouble == nil {
		return Stored{file: file}, nil
	}
	if err := files.MakePrivateDir(dirs.Overflow()); err != nil {
		return Stored{}, errors.Join(trouble, err)
	}
	file, err := write(dirs.Overflow(), event.Wake.ID, data)
	if err != nil {
		return Stored{}, errors.Join(trouble, err)
	}
	return Stored{file, trouble}, nil
}

func write(dir, id string, data []byte) (*os.File, error) {
	draft := filepath.Join(dir, id+draftSuffix)
	file, err := files.Open(draft, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return nil, err
	}
	if _, err = file.Write(data); err == nil {
		file, err = files.Publish(file, filepath.Join(dir, id+suffix))
	}
	if err != nil {
		_ = file.Close()
		_ = os.Remove(draft)
	}
	return file, err
}

// Sync makes the event survive a power cut.
func (s Stored) Sync() error {
	if s.file == nil {
		return nil
	}
	return syncWithName(s.file)
}

// Close releases the file.
func (s Stored) Close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}

// List gives the paths of the stored events, oldest first.
func List(dirs paths.Dirs) []string {
	first := list(dirs)
	if len(first) == 0 {
		return nil
	}
	// A listing can miss a file that arrives while it runs, and yet show a later one.
	// A second listing has all that is older than the first's newest.
	newest := filepath.Base(first[len(first)-1])
	return slices.DeleteFunc(list(dirs), func(path string) bool { return filepath.Base(path) > newest })
}

// Folders are the spool and, if it is in use, the overflow folder.
func Folders(dirs paths.Dirs) []string {
	if files.CheckPrivateDir(dirs.Overflow()) != nil {
		return []string{dirs.Spool()}
	}
	return []string{dirs.Spool(), dirs.Overflow()}
}

func list(dirs paths.Dirs) []string {
	folders := Folders(dirs)
	var found []string
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if strings.HasSuffix(entry.Name(), suffix) && entry.Type().IsRegular() {
				found = append(found, filepath.Join(folder, entry.Name()))
			}
		}
	}
	if len(folders) > 1 {
		slices.SortFunc(found, func(a, b string) int { return strings.Compare(filepath.Base(a), filepath.Base(b)) })
	}
	return found
}

// Errors of Load that are the file's own.
var (
	ErrDamaged = errors.New("damaged")
	ErrNewer   = errors.New("written by a newer wakerelay")
)

// Load reads one event.
func Load(path string) (*Event, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	id := strings.TrimSuffix(filepath.Base(path), suffix)
	first, finished, _ := bytes.Cut(data, []byte("\n"))
	if event, err := decode(finished, id); err == nil {
		return event, nil
	}
	return decode(first, id)
}

// encode uses generated code, because encoding/json would add half to a hook's work by first compiling each type.
// After a change to Event or to a type within it, run `make generate`; a test fails until then.
func encode(event *Event) []byte {
	out := jwriter.Writer{NoEscapeHTML: true}
	event.MarshalEasyJSON(&out)
	return out.Buffer.BuildBytes() // only a time after the year 9999 cannot be written
}

func decode(line []byte, id string) (*Event, error) {
	var event Event
	err := json.Unmarshal(line, &event)
	switch {
	case event.Format > Format:
		return nil, ErrNewer
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	case event.Format < 1 || !isID(event.Wake.ID) || event.Wake.ID != id:
		return nil, fmt.Errorf("%w: it is not an event", ErrDamaged)
	}
	if w := &event.Wake; event.Cause == "" && (w.Trigger == wake.TriggerSessionStart || w.Trigger == wake.TriggerSessionEnd) {
		event.Cause = Cause(w.Message) // as the first release wrote it
	}
	return &event, nil
}
