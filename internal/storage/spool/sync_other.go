//go:build !darwin

package spool

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/wakerelay/wakerelay/internal/system/files"
)

func syncWithName(file *os.File) error {
	return errors.Join(file.Sync(), files.SyncDir(filepath.Dir(file.Name())))
}
