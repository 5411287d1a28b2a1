// Package githead tells which branch a folder is on.
package githead

import (
	"os"
	"path/filepath"
	"strings"
)

// Branch reads HEAD itself, which is far cheaper than starting git. A detached HEAD gives its short hash.
func Branch(dir string) string {
	for filepath.IsAbs(dir) {
		gitDir := filepath.Join(dir, ".git")
		if info, err := os.Stat(gitDir); err == nil {
			if !info.IsDir() {
				// A worktree or a submodule points to its folder.
				if gitDir = strings.TrimPrefix(smallFile(gitDir), "gitdir: "); !filepath.IsAbs(gitDir) {
					gitDir = filepath.Join(dir, gitDir)
				}
			}
			return branchOf(smallFile(filepath.Join(gitDir, "HEAD")))
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			break
		}
		dir = parent
	}
	return ""
}

func branchOf(head string) string {
	const shortHash, fullHash = 7, 40
	branch, onBranch := strings.CutPrefix(head, "ref: refs/heads/")
	switch {
	case onBranch && branch != ".invalid": // a reftable keeps the name elsewhere
		return branch
	case len(head) >= fullHash && !strings.Contains(head, " "):
		return head[:shortHash]
	}
	return ""
}

func smallFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}
