package register

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/diff"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/setup/backup"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/paths"
)

const maxSettingsSize = 16 << 20

// content is a file in one of the formats.
type content interface {
	// Programs lists the paths by which the file names wakerelay-hook; none means that it is not registered.
	Programs() []string
	Review(setup program.Setup) program.Review
	// Register makes the file's registration that of target. Flags that the user has added to it stay.
	Register(target Target) (Changes, error)
	Remove() Changes
	// bytes is empty when the file is to go.
	bytes() []byte
	emptied() filled
}

// Edit is a change to a settings file that has not been written yet.
type Edit struct {
	content
	Path string
	// program is the name of the program whose file it is.
	program string
	dirs    paths.Dirs
	before  []byte
}

// Open reads one of a program's settings files; a missing one is empty.
func Open(dirs paths.Dirs, adapter program.Adapter, path string) (*Edit, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxSettingsSize) {
		return nil, fmt.Errorf("%s: it is not a plain file of at most 16 MiB", path)
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	edit := &Edit{Path: path, program: adapter.Name, dirs: dirs, before: data}
	if format := adapter.Setup.Format(); format == program.ScriptFile {
		edit.content, err = parseScript(data)
	} else if edit.content, err = parse(data, format); err == nil {
		maps.Copy(edit.emptied(), readLedger(dirs).Filled[path])
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return edit, nil
}

// Diff is the change as a unified diff.
func (e *Edit) Diff() []byte { return diff.Diff(e.Path, e.before, e.Path, e.bytes()) }

// Save writes the change, and returns the id of the backup, or "" for a new file.
func (e *Edit) Save() (string, error) {
	if err := os.MkdirAll(e.dirs.State, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(e.dirs.State, "registered.lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	switch now, _ := os.ReadFile(e.Path); {
	case slices.Equal(now, e.bytes()):
		return "", nil
	case !slices.Equal(now, e.before):
		return "", fmt.Errorf("another program changed %s just now: try again", e.Path)
	}
	if err := e.remember(); err != nil {
		return "", err
	}
	id, err := backup.In(e.dirs).Replace(e.Path, e.bytes(), "register-hooks")
	if err == nil && len(e.bytes()) == 0 {
		err = os.Remove(e.Path)
	}
	return id, err
}

// ledger lists the settings files that were ever edited, so that an uninstall finds them all.
type ledger struct {
	Version int `json:"version"`
	// Files are those of firstProgram, and Others those of each other program by its name.
	Files  []string            `json:"files"`
	Others map[string][]string `json:"others,omitempty"`
	// Filled is by file. The file itself no longer shows which of its lists the user had left empty.
	Filled map[string]filled `json:"filled,omitempty"`
}

// firstProgram is the only program that the first release knew.
const firstProgram = "claude-code"

func (l ledger) filesOf(program string) []string {
	if program == firstProgram {
		return l.Files
	}
	return l.Others[program]
}

func (l *ledger) add(program, path string) {
	switch {
	case slices.Contains(l.filesOf(program), path):
	case program == firstProgram:
		l.Files = append(l.Files, path)
	case l.Others == nil:
		l.Others = map[string][]string{program: {path}}
	default:
		l.Others[program] = append(l.Others[program], path)
	}
}

func ledgerFile(dirs paths.Dirs) string { return filepath.Join(dirs.State, "registered.json") }

// readLedger takes a damaged ledger for an empty one: it only helps to find files.
func readLedger(dirs paths.Dirs) ledger {
	known := ledger{Version: 1}
	data, _ := os.ReadFile(ledgerFile(dirs))
	_ = json.Unmarshal(data, &known)
	return known
}

func (e *Edit) remember() error {
	known := readLedger(e.dirs)
	known.add(e.program, e.Path)
	if known.Filled == nil {
		known.Filled = map[string]filled{}
	}
	if known.Filled[e.Path] = e.emptied(); len(e.emptied()) == 0 {
		delete(known.Filled, e.Path)
	}
	data, err := json.Marshal(known)
	if err != nil {
		return err
	}
	return files.Replace(ledgerFile(e.dirs), data, 0o600)
}

// ScopeFiles lists the settings files that an agent started in the working folder reads, the user's first.
func ScopeFiles(setup program.Setup) []string {
	var found []string
	for _, scope := range program.Scopes() {
		if path, err := setup.SettingsFile(scope); err == nil && !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	return found
}

// KnownFiles is ScopeFiles, and every other file in which the hook was ever registered for the program.
func KnownFiles(dirs paths.Dirs, adapter program.Adapter) []string {
	found := ScopeFiles(adapter.Setup)
	for _, path := range readLedger(dirs).filesOf(adapter.Name) {
		if !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	return found
}

// Registered is true when one of the program's KnownFiles names the hook.
func Registered(dirs paths.Dirs, adapter program.Adapter) bool {
	return slices.ContainsFunc(KnownFiles(dirs, adapter), func(path string) bool {
		edit, err := Open(dirs, adapter, path)
		return err == nil && len(edit.Programs()) > 0
	})
}
