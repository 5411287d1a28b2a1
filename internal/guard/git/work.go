package git

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Work is a file with content that no commit has. A file that was only deleted or renamed is not work.
type Work struct {
	// Path is absolute. That of a wholly untracked or ignored folder ends in a slash.
	Path                                 string
	Staged, Unstaged, Untracked, Ignored bool
}

// Listing says how much Uncommitted lists beyond the tracked files.
type Listing struct {
	// Untracked is a value of git's --untracked-files: "no", "normal" or "all".
	Untracked string
	Ignored   bool
}

// Uncommitted lists the work that pathspecs cover.
func (r Repo) Uncommitted(ctx context.Context, pathspecs []string, listing Listing) ([]Work, error) {
	root, _, err := r.ask(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	args := []string{"status", "--porcelain=v2", "-z", "--ignore-submodules=all", "--untracked-files=" + listing.Untracked}
	if listing.Ignored {
		args = append(args, "--ignored=matching")
	}
	out, _, err := r.withoutFilters(ctx).ask(ctx, slices.Concat(args, []string{"--"}, pathspecs)...)
	var all []Work
	for records := splitNul(out); len(records) > 0; records = records[1:] {
		kind := records[0][0]
		fields := strings.SplitN(records[0], " ", map[byte]int{'1': 9, '2': 10, 'u': 11, '?': 2, '!': 2}[kind])
		work := Work{Untracked: kind == '?', Ignored: kind == '!', Staged: kind == 'u'}
		if kind == '1' || kind == '2' {
			// The fields are the kind, the two states, the submodule's, three modes, and the ids in HEAD and in the index.
			states := fields[1]
			work.Staged, work.Unstaged = states[0] != 'D' && fields[6] != fields[7], states[1] != '.' && states[1] != 'D'
		}
		if kind == '2' {
			records = records[1:] // the old name
		}
		if work != (Work{}) {
			work.Path = filepath.Clean(strings.TrimSuffix(root, "\n")) + "/" + fields[len(fields)-1]
			all = append(all, work)
		}
	}
	return all, err
}

// withoutFilters turns off the filters that the repository's own settings name, since comparing files would run them.
func (r Repo) withoutFilters(ctx context.Context) Repo {
	out, _, _ := r.ask(ctx, "config", "-z", "--show-scope", "--name-only", "--get-regexp", `^filter\.`)
	count := 0
	for pair := range slices.Chunk(splitNul(out), 2) {
		if len(pair) == 2 && pair[0] != "global" && pair[0] != "system" {
			r.env = append(slices.Clip(r.env), fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, pair[1]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", count))
			count++
		}
	}
	if count > 0 {
		r.env = append(r.env, fmt.Sprint("GIT_CONFIG_COUNT=", count))
	}
	return r
}

// Names is true when name is a branch, a tag or another name of a commit.
func (r Repo) Names(ctx context.Context, name string) bool {
	_, ok, _ := r.ask(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	return ok
}

// Stashes counts the entries of the stash.
func (r Repo) Stashes(ctx context.Context) (int, error) {
	out, _, err := r.ask(ctx, "rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--")
	return strings.Count(out, "\n"), err
}

// StashIsApplied is true when the working files have all that a stash entry holds.
func (r Repo) StashIsApplied(ctx context.Context, entry string) (bool, error) {
	diff := []string{"diff", "--no-ext-diff", "--no-textconv", "--no-relative", "--no-renames", "--ignore-submodules=all"}
	out, _, err := r.ask(ctx, append(diff, "-z", "--name-only", entry+"^", entry, "--")...)
	if err != nil || out == "" {
		return false, err
	}
	args := append(diff, "--quiet", entry, "--")
	for _, name := range splitNul(out) {
		args = append(args, ":(top,literal)"+name)
	}
	_, same, err := r.withoutFilters(ctx).ask(ctx, args...)
	return same, err
}

// HasCommitsOnlyInReflog is true when the reflog is the only way back to some commit.
func (r Repo) HasCommitsOnlyInReflog(ctx context.Context) (bool, error) {
	out, _, err := r.ask(ctx, "rev-list", "--max-count=1", "--reflog", "--not", "--all", "--")
	return out != "", err
}

// ListBranches is what command, a `git branch` or a `git for-each-ref`, prints. It is false unless that is a plain list of local branches.
// git is given only the options that are known to be harmless.
func ListBranches(ctx context.Context, command *Command) (string, bool) {
	const names = "%(refname:short)"
	operands := command.Operands
	if command.Sub == "for-each-ref" {
		if !command.Has("format") || len(operands) != 1 || strings.TrimSuffix(operands[0], "/") != "refs/heads" {
			return "", false
		}
		operands = nil
	}
	if command.Has("remotes", "all", "delete", "move", "copy", "contains", "points-at") || command.Has("format") && command.Value("format") != names {
		return "", false
	}
	args := []string{"branch", "--list", "--no-color", "--no-column"}
	if command.Has("format") {
		args = append(args, "--format="+names)
	}
	for _, filter := range [...]string{"merged", "no-merged"} {
		if !command.Has(filter) {
			continue
		}
		commit := command.Value(filter)
		if commit == "" && len(operands) > 0 {
			commit, operands = operands[0], operands[1:]
		}
		args = append(args, "--"+filter+"="+cmp.Or(commit, "HEAD"))
	}
	for range command.Values("verbose") {
		args = append(args, "--verbose")
	}
	out, ok, _ := command.Repo.ask(ctx, slices.Concat(args, []string{"--"}, operands)...)
	return out, ok
}
