package files

import (
	"errors"
	"io/fs"
	"os"
)

// SyncDir does nothing: Windows cannot sync a folder.
func SyncDir(string) error { return nil }

// private holds because the temporary folder is per user on Windows.
func private(fs.FileInfo) bool { return true }

// Publish syncs, closes and renames a written file, and returns nil: Windows cannot rename an open one.
func Publish(file *os.File, path string) (*os.File, error) {
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return nil, err
	}
	return nil, os.Rename(file.Name(), path)
}
