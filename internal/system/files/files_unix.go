//go:build unix

package files

import (
	"io/fs"
	"os"
	"syscall"
)

// SyncDir makes the names in a folder survive a power cut.
func SyncDir(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

func private(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Getuid() && info.Mode().Perm()&0o077 == 0
}

// Publish renames a written file. It stays open, so that others can read it while it is being synced.
func Publish(file *os.File, path string) (*os.File, error) {
	return file, syscall.Rename(file.Name(), path)
}
