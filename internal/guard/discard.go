package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/git"
	"github.com/wakerelay/wakerelay/internal/guard/shell"
)

// discard is the work that a git command would throw away, if there is any.
type discard struct {
	repo      git.Repo
	pathspecs []string
	// These say which sorts of work go.
	staged, unstaged, untracked, ignored bool
	// sparesFolders and excludes are git clean's.
	sparesFolders bool
	excludes      []string
	// ambiguous is set when the first pathspec of a git checkout may name a commit as well.
	ambiguous bool
}

// mayDiscard is true for a git command that can lose work. It starts no process.
func mayDiscard(s *step) bool {
	if s.git == nil {
		return false
	}
	_, discards := discardOf(s)
	return discards || dropsStash(s.git) || expiresReflog(s.git)
}

func discardOf(s *step) (discard, bool) {
	command := s.git
	d := discard{repo: command.Repo, staged: true, unstaged: true}
	operands, forced := command.Operands, command.Has("force")
	switch command.Sub {
	case "reset":
		return d, command.Has("hard")
	case "switch":
		return d, forced || command.Has("discard-changes")
	case "show": // git show HEAD:file > file
		if len(operands) != 1 || len(s.Changes) == 0 || s.Changes[0].Appends {
			return d, false
		}
		_, name, _ := strings.Cut(operands[0], ":")
		d.pathspecs, d.staged = []string{s.Changes[0].Path}, false
		return d, name != "" && strings.HasSuffix(s.Changes[0].Path, "/"+strings.TrimPrefix(name, "./"))
	case "apply": // git diff | git apply -R
		if len(operands) > 0 || len(s.earlier) == 0 || !command.Has("R", "reverse") || command.Has("cached", "check") {
			return d, false
		}
		diff := s.earlier[len(s.earlier)-1].git
		if diff == nil || diff.Sub != "diff" {
			return d, false
		}
		d.pathspecs, d.staged = diff.Operands, false
		return d, true
	case "read-tree":
		return d, command.Has("reset") && command.Has("u")
	case "checkout":
		return discardOfCheckout(command)
	case "restore":
		d.pathspecs, d.staged = operands, command.Has("staged")
		return d, len(operands) > 0 && !command.Has("patch") && (command.Has("worktree") || !command.Has("staged"))
	case "checkout-index":
		d.pathspecs, d.staged = operands, false
		return d, forced && !command.Has("prefix") && (len(operands) > 0 || command.Has("all"))
	case "rm":
		d.pathspecs = operands
		return d, forced && len(operands) > 0 && !command.Has("cached", "dry-run")
	case "clean":
		d = discard{repo: command.Repo, pathspecs: operands, untracked: !command.Has("X"), ignored: command.Has("x", "X"), excludes: command.Values("exclude")}
		if len(operands) == 0 {
			d.pathspecs, d.sparesFolders = []string{"."}, !command.Has("d")
		}
		_, unforced := command.Settings.Lookup("clean.requireForce")
		return d, (forced || unforced) && !command.Has("dry-run", "interactive")
	case "worktree", "submodule":
		if !forced || len(operands) < 2 || operands[0] != "remove" && operands[0] != "deinit" {
			return d, false
		}
		d.repo, d.untracked = git.Repo{Dir: worktreeNamed(command.Repo.Dir, operands[1])}, true
		return d, !shell.Known(d.repo.Dir) || exists(d.repo.Dir+"/.git")
	}
	return d, false
}

func discardOfCheckout(command *git.Command) (discard, bool) {
	d := discard{repo: command.Repo, pathspecs: command.Operands, unstaged: true}
	dashes := slices.Index(command.Args, "--")
	isPath := func(name string) bool {
		return isGlob(name) || strings.HasPrefix(name, ":") || exists(shell.Resolve(command.Repo.Dir, name))
	}
	switch {
	case command.Has("patch"):
		return d, false
	case dashes >= 0 && dashes+1 < len(command.Args):
		d.pathspecs = command.Args[dashes+1:]
		d.staged = len(d.pathspecs) < len(command.Operands)
	case command.NewBranch() != "" || len(d.pathspecs) == 0 || len(d.pathspecs) == 1 && !isPath(d.pathspecs[0]):
		d.pathspecs, d.staged = nil, true
		return d, command.Has("force")
	case isPath(d.pathspecs[0]):
		d.ambiguous = true
	default:
		d.pathspecs, d.staged = d.pathspecs[1:], true
	}
	return d, true
}

// worktreeNamed finds a worktree as git does, by its path or by the end of its path.
func worktreeNamed(dir, name string) string {
	if root := repositoryRoot(dir); root != "" {
		for _, worktree := range git.Worktrees(root) {
			if strings.HasSuffix(worktree, "/"+name) {
				return worktree
			}
		}
	}
	return shell.Resolve(dir, name)
}

func dropsStash(command *git.Command) bool {
	verb := strings.Join(command.Operands[:min(1, len(command.Operands))], "")
	return command.Sub == "stash" && (verb == "clear" || verb == "drop") || command.Sub == "update-ref" && command.Has("delete") && verb == "refs/stash"
}

func expiresReflog(command *git.Command) bool {
	return command.Sub == "reflog" && slices.Contains(command.Operands, "expire") && !command.Has("dry-run") &&
		slices.ContainsFunc([]string{command.Value("expire"), command.Value("expire-unreachable")}, func(when string) bool { return hasWord("now all 0", when) })
}

func checkDiscard(r *run, _ *step) {
	for _, s := range r.likelySteps {
		// A folder that the call itself makes has no work in it yet.
		if !mayDiscard(s) || shell.Known(s.git.Repo.Dir) && !exists(s.git.Repo.Dir) {
			continue
		}
		var lost string
		var err error
		ctx, cancel := r.limited()
		switch {
		case dropsStash(s.git):
			lost, err = r.lostStash(ctx, s)
		case expiresReflog(s.git):
			lost, err = lostReflog(ctx, s)
		default:
			d, _ := discardOf(s)
			lost, err = r.lostWork(ctx, s, d)
		}
		outOfTime := ctx.Err() != nil
		cancel()
		switch {
		case errors.Is(err, git.ErrRefused): // the command will fail in the same way
		case err != nil:
			r.unsure("git %s may throw away work that is not committed; that could not be checked, because %v.", s.git.Sub, err)
		case lost != "":
			r.found("git %s would throw away %s.", s.git.Sub, lost)
		}
		if outOfTime || len(r.report.Findings) >= maxFindingsPerCode {
			return
		}
	}
}

// lostWork describes the files whose changes would be lost, or is "".
func (r *run) lostWork(ctx context.Context, s *step, d discard) (string, error) {
	if d.ambiguous && d.repo.Names(ctx, d.pathspecs[0]) {
		if d.pathspecs, d.staged = d.pathspecs[1:], true; len(d.pathspecs) == 0 && !s.git.Has("force") {
			return "", nil
		}
	}
	named := allKnown(d.pathspecs)
	if !named {
		d.pathspecs = nil
	}
	listing := git.Listing{Untracked: "no", Ignored: d.ignored}
	switch {
	case d.sparesFolders:
		listing.Untracked = "normal"
	case d.untracked || d.ignored || slices.ContainsFunc(s.earlierGit(), func(before *git.Command) bool { return before.Sub == "add" }):
		listing.Untracked = "all"
	}
	all, err := d.repo.Uncommitted(ctx, d.pathspecs, listing)
	if err != nil {
		return "", err
	}
	root := repositoryRoot(physical(d.repo.Dir))
	if popsOlderStash(s) && (len(d.pathspecs) == 0 || d.pathspecs[0] == ".") {
		if count, _ := d.repo.Stashes(ctx); count > 0 {
			all = append(all, git.Work{Path: root + "/what git stash pop brings back", Unstaged: true})
		}
	}
	var names []string
	for _, work := range replay(s, root, all) {
		name := strings.TrimPrefix(work.Path, root+"/")
		// Of the ignored files only those such as .env count: the rest are what builds make.
		isNew := d.untracked && work.Untracked && !slices.ContainsFunc(strings.Split(name, "/"), isScratch) || d.ignored && work.Ignored && r.blocks(work.Path)
		if d.staged && work.Staged || d.unstaged && work.Unstaged || isNew && !d.spares(name) {
			names = append(names, name)
		}
	}
	const shown = 5
	switch {
	case len(names) == 0:
		return "", nil
	case !named:
		return "", errors.New("its files are known only when it runs")
	case len(names) > shown:
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	return "work that is not committed: " + strings.Join(names, ", "), nil
}

// spares is true for an untracked file that git clean leaves. A folder in the listing is one that it does not enter.
func (d discard) spares(name string) bool {
	return strings.HasSuffix(name, "/") || slices.ContainsFunc(d.excludes, func(exclude string) bool {
		exclude = strings.Trim(exclude, "!/")
		return listed([]string{exclude, exclude + "/"}, "/"+name, "")
	})
}

// popsOlderStash is true when the call, before s, takes an entry off the stash that it did not put there.
func popsOlderStash(s *step) bool {
	balance := 0
	for _, before := range s.earlierGit() {
		switch stashVerb(before) {
		case "push":
			balance++
		case "pop":
			balance--
		}
	}
	return balance < 0
}

func (r *run) lostStash(ctx context.Context, s *step) (string, error) {
	// Follow what the call itself does to the stash.
	var pushed []*step
	applied, popped := false, 0
	for _, before := range s.earlier {
		switch verb := stashVerb(before.git); {
		case verb == "push":
			pushed, applied = append(pushed, before), false
		case verb == "apply":
			applied = true
		case verb == "pop" && len(pushed) > 0:
			pushed = pushed[:len(pushed)-1]
		case verb == "pop":
			popped++
		}
	}
	dropsOne := s.git.Operands[0] == "drop"
	if applied && dropsOne {
		return "", nil
	}
	if len(pushed) > 0 && !applied {
		push := pushed[len(pushed)-1]
		d := discard{repo: s.git.Repo, pathspecs: stashPathspecs(push.git), staged: true, unstaged: true, untracked: push.git.Has("include-untracked", "all")}
		if lost, err := r.lostWork(ctx, push, d); lost != "" || err != nil {
			return lost, err
		}
	}
	count, err := s.git.Repo.Stashes(ctx)
	if count -= popped; err != nil || count <= 0 {
		return "", err
	}
	entry := "stash@{0}"
	if dropsOne && len(s.git.Operands) > 1 {
		if entry = s.git.Operands[1]; !shell.Known(entry) {
			return "", errors.New("its entry is known only when it runs")
		} else if !strings.HasPrefix(entry, "stash") {
			entry = "stash@{" + entry + "}"
		}
	}
	if !dropsOne && count > 1 {
		return fmt.Sprintf("the work in %d stash entries", count), nil
	}
	if applied, err = s.git.Repo.StashIsApplied(ctx, entry); applied || err != nil {
		return "", err
	}
	return "the work in " + entry + ", which the working files do not have", nil
}

func lostReflog(ctx context.Context, s *step) (string, error) {
	if count, err := s.git.Repo.Stashes(ctx); err == nil && count > 0 && s.git.Has("all") {
		return "the list of stash entries", nil
	}
	if has, err := s.git.Repo.HasCommitsOnlyInReflog(ctx); !has {
		return "", err
	}
	return "the only way back to commits that are on no branch", nil
}
