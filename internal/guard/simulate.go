package guard

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/git"
	"github.com/wakerelay/wakerelay/internal/guard/shell"
)

// simulate reads the command line again with the likeliest values of its variables and listings,
// if a step that can lose something depends on one. Otherwise the steps stay as they are.
func (c *inspection) simulate() []*step {
	if !slices.ContainsFunc(c.steps, func(s *step) bool { return harmsUnknown(s) || discardsUnknown(s) || deletesUnknownBranch(s) }) {
		return c.steps
	}
	second := follower{call: c, parse: func(source, dir string, env []string) *shell.Script {
		return shell.Simulate(source, dir, env, c.gitOutput)
	}}
	second.start()
	return second.steps
}

// harmsUnknown counts a glob too, since a loop may test each of its files first.
func harmsUnknown(s *step) bool {
	return !shell.Known(s.Name) || slices.ContainsFunc(s.Harms, func(harm shell.Harm) bool { return !shell.Known(harm.Path) || isGlob(harm.Path) })
}

func discardsUnknown(s *step) bool {
	return s.git != nil && (!shell.Known(s.git.Repo.Dir) || isGlob(s.git.Repo.Dir) || !allKnown(s.Args)) && mayDiscard(s)
}

func deletesUnknownBranch(s *step) bool {
	return s.git != nil && s.git.Sub == "branch" && s.git.Has("delete") && !allKnown(s.git.Operands)
}

func allKnown(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !shell.Known(word) })
}

// gitOutput is what a git command would print, or shell.Unknown. git is asked only for a list that another git command is to destroy.
func (c *inspection) gitOutput(command *shell.Command) string {
	asked := git.Parse(command)
	root := repositoryRoot(asked.Repo.Dir)
	if root == "" || !shell.Known(asked.Repo.Dir) {
		return shell.Unknown
	}
	ctx, cancel := c.limited()
	defer cancel()
	switch strings.TrimSuffix(strings.TrimSpace(asked.Sub+" "+strings.Join(asked.Args, " ")), " -z") {
	case "rev-parse --show-toplevel":
		return root + "\n"
	case "rev-parse --git-dir", "rev-parse --git-common-dir", "rev-parse --absolute-git-dir":
		return root + "/.git\n"
	case "ls-files":
		return "./**\n"
	case "diff --name-only", "ls-files -m", "ls-files --modified":
		if !slices.ContainsFunc(c.steps, discardsUnknown) {
			break
		}
		all, err := asked.Repo.Uncommitted(ctx, nil, git.Listing{Untracked: "no"})
		if err != nil {
			break
		}
		var out strings.Builder
		for _, work := range all {
			if work.Unstaged {
				out.WriteString(strings.TrimPrefix(work.Path, physical(root)+"/") + "\n")
			}
		}
		return out.String()
	}
	if (asked.Sub == "branch" || asked.Sub == "for-each-ref") && slices.ContainsFunc(c.steps, deletesUnknownBranch) {
		if out, ok := git.ListBranches(ctx, asked); ok {
			return out
		}
	}
	return shell.Unknown
}
