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

// Edit is a change to a settings file that has not been written yet.
type Edit struct {
	*Settings
	Path   string
	dirs   paths.Dirs
	before []byte
}

// Open reads a settings file; a missing one is empty.
func Open(dirs paths.Dirs, path string) (*Edit, error) {
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxSettingsSize) {
		return nil, fmt.Errorf("%s: it is not a plain file of at most 16 MiB", path)
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	settings, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	maps.Copy(settings.filled, readLedger(dirs).Filled[path])
	return &Edit{settings, path, dirs, data}, nil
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
	if err := remember(e.dirs, e.Path, e.filled); err != nil {
		return "", err
	}
	return backup.In(e.dirs).Replace(e.Path, e.bytes(), "register-hooks")
}

// ledger lists the settings files that were ever edited, so that an uninstall finds them all.
type ledger struct {
	Version int      `json:"version"`
	Files   []string `json:"files"`
	// Filled is by file. The file itself no longer shows which of its lists the user had left empty.
	Filled map[string]filled `json:"filled,omitempty"`
}

func ledgerFile(dirs paths.Dirs) string { return filepath.Join(dirs.State, "registered.json") }

// readLedger takes a damaged ledger for an empty one: it only helps to find files.
func readLedger(dirs paths.Dirs) ledger {
	known := ledger{Version: 1}
	data, _ := os.ReadFile(ledgerFile(dirs))
	_ = json.Unmarshal(data, &known)
	return known
}

func remember(dirs paths.Dirs, path string, wasEmpty filled) error {
	known := readLedger(dirs)
	if !slices.Contains(known.Files, path) {
		known.Files = append(known.Files, path)
	}
	if known.Filled == nil {
		known.Filled = map[string]filled{}
	}
	if known.Filled[path] = wasEmpty; len(wasEmpty) == 0 {
		delete(known.Filled, path)
	}
	data, err := json.Marshal(known)
	if err != nil {
		return err
	}
	return files.Replace(ledgerFile(dirs), data, 0o600)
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

// KnownFiles is ScopeFiles, and every other file in which the hook was ever registered.
func KnownFiles(dirs paths.Dirs, setup program.Setup) []string {
	found := ScopeFiles(setup)
	for _, path := range readLedger(dirs).Files {
		if !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	return found
}
