package git

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/shell"
)

// pointedAt reads one of the small files in which git keeps a path. It is "" if there is no such file.
func pointedAt(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return ""
	}
	data, _ := os.ReadFile(file)
	return shell.Resolve(filepath.Dir(file), strings.TrimSpace(strings.TrimPrefix(string(data), "gitdir:")))
}

// CommonDir is the folder that holds the history of the worktree at root. It starts no process.
func CommonDir(root string) string {
	dir := pointedAt(root + "/.git")
	if dir == "" {
		return root + "/.git"
	}
	if common := pointedAt(dir + "/commondir"); common != "" {
		return common
	}
	return dir
}

// Worktrees lists the worktrees that share a repository with the one at root, and still exist. It starts no process.
func Worktrees(root string) []string {
	common := CommonDir(root)
	var worktrees []string
	if filepath.Base(common) == ".git" {
		worktrees = append(worktrees, filepath.Dir(common))
	}
	entries, _ := os.ReadDir(common + "/worktrees")
	for _, entry := range entries {
		if link := pointedAt(filepath.Join(common, "worktrees", entry.Name(), "gitdir")); pointedAt(link) != "" {
			worktrees = append(worktrees, filepath.Dir(link))
		}
	}
	return worktrees
}
