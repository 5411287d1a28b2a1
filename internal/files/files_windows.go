package files

import "io/fs"

// SyncDir does nothing: Windows cannot sync a folder.
func SyncDir(string) error { return nil }

// private holds because the temporary folder is per user on Windows.
func private(fs.FileInfo) bool { return true }
