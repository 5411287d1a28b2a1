package spool

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// syncWithName hands a file and its name to the drive. File.Sync would also wait for the drive to empty
// its cache, which on macOS holds up the agent for tens of milliseconds. The relay's journal does that instead.
func syncWithName(file *os.File) error {
	dir, err := os.Open(filepath.Dir(file.Name()))
	if err != nil {
		return err
	}
	defer dir.Close()
	return errors.Join(syscall.Fsync(int(file.Fd())), syscall.Fsync(int(dir.Fd())))
}
