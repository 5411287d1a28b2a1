package guard

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/shell"
)

// refspec is one argument of git push.
type refspec struct {
	// branch is the destination; it may be a glob, or HEAD.
	branch          string
	forced, deletes bool
}

func pushed(s *step) []refspec {
	push := s.git
	if push.Has("dry-run") {
		return nil
	}
	written := push.Operands[min(1, len(push.Operands)):]
	switch {
	case push.Has("mirror"):
		return []refspec{{branch: "*", forced: true}}
	case push.Has("all", "branches"):
		written = []string{"*"}
	case len(written) == 0 && !push.Has("tags", "delete"):
		written = []string{""}
	case len(written) == 2 && written[0] == "tag":
		return nil
	}
	var specs []refspec
	for _, text := range written {
		text, plus := strings.CutPrefix(strings.ReplaceAll(text, shell.CurrentBranch, "HEAD"), "+")
		from, to, both := strings.Cut(text, ":")
		switch {
		case !both:
			to = from
		case text == ":":
			from, to = "*", "*"
		}
		specs = append(specs, refspec{
			branch:  branchOf(to),
			forced:  plus || push.Has("force", "force-with-lease"),
			deletes: push.Has("delete") || both && from == "" || push.Has("prune") && strings.Contains(to, "*"),
		})
	}
	return specs
}

func branchOf(ref string) string {
	if ref == "@" {
		return "HEAD"
	}
	return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/"), "heads/")
}

func checkForcePush(r *run, s *step) {
	if s.git == nil {
		if branch, forced := forcedOnForge(s); forced {
			r.protect(s, branch, "force-pushes")
		}
		return
	}
	for _, spec := range pushed(s) {
		if spec.forced && !spec.deletes {
			r.protect(s, spec.branch, "force-pushes")
		}
	}
}

// forcedOnForge reads a `gh repo sync --force`, or a `gh api` that moves a branch by force.
func forcedOnForge(s *step) (branch string, forced bool) {
	if s.runs("gh repo sync") {
		sync := shell.ParseOptions(s.Args, "b,branch= s,source=")
		return cmp.Or(sync.Value("branch"), shell.Unknown), sync.Has("force")
	}
	api, branch := apiCall(s)
	body := ""
	if api.Has("input") {
		body = strings.Join(strings.Fields(s.contentOf(s.Dir, api.Value("input"))), "")
	}
	return branch, branch != "" && (slices.Contains(api.Values("field"), "force=true") || strings.Contains(body, `"force":true`))
}

// apiCall reads a `gh api`; branch is the one whose ref it addresses, or "".
func apiCall(s *step) (api shell.Options, branch string) {
	api = shell.ParseOptions(s.Args, "X,method= F,field= f,field= raw-field= H,header= input= q,jq=")
	for _, operand := range api.Operands {
		if _, name, ok := strings.Cut(operand, "/git/refs/heads/"); ok {
			branch = name
		}
	}
	return api, branch
}

func checkDeletion(r *run, s *step) {
	switch {
	case s.git == nil:
		if api, branch := apiCall(s); strings.EqualFold(api.Value("method"), "DELETE") && r.protects(branch) {
			r.found("This deletes the protected branch %s.", branch)
		}
	case s.git.Sub == "push":
		for _, spec := range pushed(s) {
			if spec.deletes {
				r.protect(s, spec.branch, "deletes")
			}
		}
	case s.git.Has("delete") && len(s.git.Operands) > 0:
		r.protect(s, branchOf(s.git.Operands[0]), "deletes")
	}
}

func checkLocalDeletion(r *run, _ *step) {
	for _, s := range r.likelySteps {
		if s.git == nil || s.git.Sub != "branch" || !s.git.Has("delete") || s.git.Has("remotes") {
			continue
		}
		// Without force git deletes only what is merged, so an unknown name is no reason to warn.
		forced := s.git.Has("force") || s.hasOption("-D")
		for _, branch := range s.git.Operands {
			// A star is the mark that git's own listing puts before the current branch.
			if branch != "" && branch != "*" && (forced || shell.Known(branch)) {
				r.protect(s, branch, "deletes")
			}
		}
	}
}

// protect reports a harm done to branch, which is empty where git's settings choose it.
func (r *run) protect(s *step, branch, harm string) {
	if len(r.ProtectedBranches) == 0 {
		return
	}
	switch branch {
	case "":
		branch = r.defaultDestination(s)
	case "HEAD":
		if s.git != nil {
			branch = r.currentBranch(s)
		}
	}
	prefix, _, isGlob := strings.Cut(branch, "*")
	known, _, _ := strings.Cut(strings.ReplaceAll(branch, shell.Backticks, shell.Unknown), shell.Unknown)
	switch {
	case isGlob && r.mayProtect(prefix):
		r.found("This %s every branch that fits %s, protected ones included.", harm, branch)
	case r.protects(branch):
		r.found("This %s the protected branch %s.", harm, branch)
	case known != branch && r.mayProtect(known):
		r.unsure("This %s a branch whose name is known only when it runs; it may be a protected one.", harm)
	}
}

// mayProtect is true when the name of a protected branch can start with prefix.
func (r *run) mayProtect(prefix string) bool {
	return slices.ContainsFunc(r.ProtectedBranches, func(pattern string) bool {
		fixed, _, isGlob := strings.Cut(pattern, "*")
		return strings.HasPrefix(fixed, prefix) || isGlob && strings.HasPrefix(prefix, fixed)
	})
}

// defaultDestination is where a push with no refspec goes.
func (r *run) defaultDestination(s *step) string {
	branch := r.currentBranch(s)
	config, _ := r.gitConfig(s) // without it, git's own default holds
	switch config.Get("push.default") {
	case "matching":
		return "*"
	case "upstream", "tracking":
		if upstream := config.Get("branch." + branch + ".merge"); upstream != "" {
			return branchOf(upstream)
		}
	}
	return branch
}

// currentBranch is the branch that will be checked out when s runs.
func (r *run) currentBranch(s *step) string {
	for _, before := range slices.Backward(s.earlierGit()) {
		switches := before.Sub == "checkout" || before.Sub == "switch"
		switch name := before.NewBranch(); {
		case name != "" && (switches || before.Has("move") && len(before.Operands) == 1):
			return name
		case before.Sub == "rebase" && len(before.Operands) == 2:
			return before.Operands[1]
		case !switches || len(before.Operands) != 1 || slices.Contains(before.Args, "--") || before.Has("patch"):
		case before.Operands[0] == "-":
			return shell.Unknown
		case before.Has("track"):
			_, name, _ = strings.Cut(before.Operands[0], "/")
			return name
		case before.Sub == "switch" || r.protects(before.Operands[0]) || !exists(shell.Resolve(before.Repo.Dir, before.Operands[0])):
			return before.Operands[0]
		}
	}
	ctx, cancel := r.limited()
	defer cancel()
	branch, err := s.git.Repo.Branch(ctx)
	if err != nil {
		return shell.Unknown
	}
	return branch
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func checkBranchName(r *run, s *step) {
	name := s.git.NewBranch()
	if name == "" || !shell.Known(name) || r.protects(name) || r.BranchPattern == "" {
		return
	}
	if _, ok := firstMatch([]string{r.BranchPattern}, name); !ok {
		r.found("The branch name %s does not fit %s", name, r.BranchPattern)
	}
}
