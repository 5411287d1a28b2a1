package guard

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/git"
	"github.com/wakerelay/wakerelay/internal/guard/shell"
)

// replay is what is left of the work in the worktree at root once the steps before s have staged, committed, stashed or copied it.
func replay(s *step, root string, all []git.Work) []git.Work {
	var stashed [][]git.Work
	for _, before := range s.earlier {
		command := before.git
		if command == nil {
			if before.Name == "cp" || before.Name == "mv" {
				sources := shell.ParseOptions(before.Args, "").Operands
				all = slices.DeleteFunc(all, named(before.Dir, sources[:max(len(sources)-1, 0)]))
			}
			continue
		}
		if repositoryRoot(physical(command.Repo.Dir)) != root {
			continue
		}
		switch verb := stashVerb(command); {
		case verb == "push":
			stashed = append(stashed, slices.Clone(all))
		case (verb == "pop" || verb == "apply") && len(stashed) > 0:
			all, stashed = stashed[len(stashed)-1], stashed[:len(stashed)-1]
		}
		for i := range all {
			all[i] = after(before, all[i])
		}
	}
	return all
}

// after is work as the git command of s leaves it.
func after(s *step, work git.Work) git.Work {
	command := s.git
	covered := func(pathspecs []string) bool { return len(pathspecs) == 0 || named(command.Repo.Dir, pathspecs)(work) }
	switch {
	case command.Has("dry-run"), command.Sub != "diff" && command.Has("patch"):
	case command.Sub == "add" && covered(command.Operands):
		work.Staged = work.Staged || work.Unstaged || work.Untracked && !command.Has("update")
		work.Unstaged, work.Untracked = false, work.Untracked && command.Has("update")
	case command.Sub == "commit" && covered(command.Operands):
		work.Staged, work.Unstaged = false, work.Unstaged && !command.Has("all") && len(command.Operands) == 0
	case command.Sub == "reset" && !command.Has("soft", "hard"), command.Sub == "restore" && command.Has("staged") && covered(command.Operands):
		work.Staged, work.Unstaged = false, work.Unstaged || work.Staged
	case stashVerb(command) == "push" && covered(stashPathspecs(command)):
		work.Staged, work.Unstaged = false, work.Unstaged && command.Has("staged")
		work.Untracked = work.Untracked && !command.Has("include-untracked", "all")
		work.Ignored = work.Ignored && !command.Has("all")
	case command.Sub == "diff" && (len(s.Changes) > 0 || command.Has("output")) && !command.Has("stat", "name-only", "name-status"):
		// The changes are kept as a patch.
		paths := slices.DeleteFunc(slices.Clone(command.Operands), func(operand string) bool { return operand == "HEAD" })
		if staged := command.Has("cached", "staged"); covered(paths) {
			work.Staged, work.Unstaged = work.Staged && !staged && len(paths) == len(command.Operands), work.Unstaged && staged
		}
	}
	return work
}

// named gives a test for the work that names, which may be folders or globs, cover.
func named(dir string, names []string) func(git.Work) bool {
	dir = physical(dir)
	return func(work git.Work) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			reached, _ := reaches(shell.Resolve(dir, name), filepath.Clean(work.Path))
			return reached || name == ":/" || !shell.Known(name) || !strings.Contains(name, "/") && isGlob(name) && fits(name, filepath.Base(work.Path))
		})
	}
}

// stashVerb is "push", "pop" and so on for a git stash, and "" for any other command.
func stashVerb(command *git.Command) string {
	switch {
	case command == nil || command.Sub != "stash":
		return ""
	case len(command.Operands) == 0 || command.Operands[0] == "save" || strings.HasPrefix(command.Args[0], "-"):
		return "push"
	}
	return command.Operands[0]
}

func stashPathspecs(push *git.Command) []string {
	switch {
	case len(push.Operands) == 0 || push.Operands[0] == "save":
		return nil
	case push.Operands[0] == "push":
		return push.Operands[1:]
	}
	return push.Operands
}
