// Package worktree gives an agent a git worktree of its own. It never removes one.
package worktree

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// For returns the folder of the worktree that has branch, in the repository that dir belongs to. It makes one beside the repository if need be.
func For(ctx context.Context, dir, branch string, env []string) (string, error) {
	program, err := launch.LookPath(env, "git")
	if err != nil {
		return "", err
	}
	// Inside one of git's hooks, these name another repository.
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	git := func(args ...string) (string, error) {
		var said bytes.Buffer
		cmd := proc.Command(ctx, program, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = dir, env, &said
		output, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("git %s: %s (%w)", args[0], plain.Line(said.String()), err)
		}
		return string(output), nil
	}
	if _, err := git("check-ref-format", "refs/heads/"+branch); err != nil || strings.HasPrefix(branch, "-") || branch == "@" || branch == "HEAD" {
		return "", fmt.Errorf("%q cannot be the name of a branch", branch)
	}
	listing, err := git("worktree", "list", "--porcelain")
	if err != nil {
		return "", err
	}
	main, folder := find(listing, branch)
	add := []string{"worktree", "add"}
	if folder == "" {
		folder = filepath.Join(main+".worktrees", branch)
	} else if _, err := os.Stat(folder); err == nil {
		return folder, nil
	} else {
		add = append(add, "--force") // Its folder was deleted without git.
	}
	refs, err := git("for-each-ref", "--format=%(refname)", "refs/heads/"+branch, "refs/remotes/*/"+branch)
	if err != nil {
		return "", err
	}
	// The first pattern also fits the branches below this name.
	if strings.Contains(refs, "/"+branch+"\n") {
		_, err = git(append(add, "--", folder, branch)...)
	} else {
		_, err = git(append(add, "-b", branch, "--", folder)...)
	}
	return folder, err
}

// find reads git's list of worktrees, in which the main one comes first.
func find(listing, branch string) (main, withBranch string) {
	var folder string
	for line := range strings.SplitSeq(listing, "\n") {
		if path, found := strings.CutPrefix(line, "worktree "); found {
			folder, main = path, cmp.Or(main, path)
		} else if line == "branch refs/heads/"+branch {
			withBranch = folder
		}
	}
	return main, withBranch
}
