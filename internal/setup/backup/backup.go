// Package backup changes a person's files, keeping what they held before.
package backup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/paths"
)

const (
	formatVersion = 1
	// keptPerFile bounds a file's backups. Its first, from before wakerelay touched it, always stays.
	keptPerFile = 20
)

// Backup describes one earlier content of a file.
type Backup struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	Path string    `json:"path"`
	// Before names the command that changed the file.
	Before string `json:"before"`
}

type stored struct {
	Version int `json:"version"`
	Backup
	Content []byte `json:"content"`
}

// Store is one user's backups.
type Store struct{ dir string }

// In is the store in a state folder.
func In(dirs paths.Dirs) Store { return Store{filepath.Join(dirs.State, "backups")} }

// Replace backs path up and gives it new content, through any symlink and keeping its mode.
// It returns the backup's id, or "" for a new file.
func (s Store) Replace(path string, content []byte, command string) (id string, err error) {
	path, err = filepath.Abs(path)
	if err != nil {
		return "", err
	}
	target, err := followLinks(path)
	if err != nil {
		return "", err
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(target); err == nil {
		mode = info.Mode().Perm()
		if id, err = s.save(path, command); err != nil {
			return "", fmt.Errorf("%s is unchanged, because it could not be backed up: %w", path, err)
		}
	}
	return id, files.Replace(target, content, mode)
}

// followLinks is filepath.EvalSymlinks for a file that need not exist yet.
func followLinks(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return target, err
	}
	link, _ := os.Readlink(path)
	if link == "" {
		return path, nil
	}
	if filepath.IsAbs(link) {
		return followLinks(link)
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	return followLinks(filepath.Join(dir, link))
}

func (s Store) save(path, command string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	now := time.Now().UTC()
	id := now.Format("20060102-150405.000000")
	data, err := json.Marshal(stored{formatVersion, Backup{id, now, path, command}, content})
	if err != nil {
		return "", err
	}
	if err := files.Replace(s.file(id), data, 0o600); err != nil {
		return "", err
	}
	s.prune(path)
	return id, nil
}

func (s Store) prune(path string) {
	all, _ := s.List()
	var ids []string
	for _, backup := range all {
		if backup.Path == path {
			ids = append(ids, backup.ID)
		}
	}
	for i := 1; i <= len(ids)-keptPerFile; i++ {
		_ = os.Remove(s.file(ids[i]))
	}
}

func (s Store) file(id string) string { return filepath.Join(s.dir, id+".json") }

// List returns the backups, oldest first. With an error it still returns those that could be read.
func (s Store) List() ([]Backup, error) {
	backups := []Backup{}
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return backups, nil
	}
	for _, entry := range entries {
		id, ok := strings.CutSuffix(entry.Name(), ".json")
		if !ok {
			continue
		}
		one, unreadable := s.read(id)
		if unreadable == nil {
			backups = append(backups, one.Backup)
		}
		err = errors.Join(err, unreadable)
	}
	return backups, err
}

func (s Store) read(id string) (stored, error) {
	var one stored
	data, err := os.ReadFile(s.file(filepath.Base(id)))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return one, fmt.Errorf("there is no backup %q; `wakerelay backup list` shows them", id)
	case err != nil:
		return one, err
	case json.Unmarshal(data, &one) != nil || one.Path == "":
		return one, fmt.Errorf("%s is damaged", s.file(id))
	case one.Version > formatVersion:
		return one, fmt.Errorf("%s is from a newer wakerelay: upgrade this one", s.file(id))
	}
	return one, nil
}

// Restore puts a backup's content back. What the file held until then becomes the backup undo.
func (s Store) Restore(id string) (path, undo string, err error) {
	one, err := s.read(id)
	if err != nil {
		return "", "", err
	}
	undo, err = s.Replace(one.Path, one.Content, "backup restore")
	return one.Path, undo, err
}
