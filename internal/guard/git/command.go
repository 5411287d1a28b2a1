// Package git reads git command lines, and asks a repository what they leave open.
package git

import (
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/shell"
)

// Command is one call of git. Its Options are those of the subcommand.
type Command struct {
	Sub  string
	Args []string
	shell.Options
	Repo Repo
	// Settings are those for this call alone, from -c and the environment.
	Settings Config
}

// Parse reads a command whose program is git.
func Parse(command *shell.Command) *Command {
	global := shell.ParseLeadingOptions(command.Args, "C= c= git-dir= work-tree= namespace= config-env= attr-source= h,help v,version")
	parsed := &Command{Repo: Repo{Dir: command.Dir}, Settings: settingsFromEnv(command)}
	for _, dir := range global.Values("C") {
		parsed.Repo.Dir = shell.Resolve(parsed.Repo.Dir, dir)
	}
	parsed.Repo.gitDir, parsed.Repo.workTree = command.Getenv("GIT_DIR"), command.Getenv("GIT_WORK_TREE")
	if global.Has("git-dir") {
		parsed.Repo.gitDir = global.Value("git-dir")
	}
	if global.Has("work-tree") {
		parsed.Repo.workTree = global.Value("work-tree")
	}
	for _, pair := range global.Values("c") {
		key, value, hasValue := strings.Cut(pair, "=")
		if !hasValue {
			value = "true"
		}
		parsed.Settings = append(parsed.Settings, Setting{key, value})
	}
	for _, pair := range global.Values("config-env") {
		key, variable, _ := strings.Cut(pair, "=")
		parsed.Settings = append(parsed.Settings, Setting{key, command.Getenv(variable)})
	}
	if len(global.Operands) == 0 || global.Has("help", "version") {
		return parsed
	}
	parsed.Sub, parsed.Args = global.Operands[0], global.Operands[1:]
	if parsed.Sub == "stage" {
		parsed.Sub = "add"
	}
	parsed.Options = shell.ParseOptions(parsed.Args, optionsOf(parsed.Sub))
	if parsed.Has("help", "h") {
		parsed.Sub = "help"
	}
	return parsed
}

func settingsFromEnv(command *shell.Command) Config {
	var settings Config
	for _, pair := range command.Env {
		name, value, _ := strings.Cut(pair, "=")
		if number, ok := strings.CutPrefix(name, "GIT_CONFIG_KEY_"); ok {
			settings = append(settings, Setting{value, command.Getenv("GIT_CONFIG_VALUE_" + number)})
		}
	}
	for pair := range strings.FieldsSeq(strings.ReplaceAll(command.Getenv("GIT_CONFIG_PARAMETERS"), "'", "")) {
		key, value, _ := strings.Cut(pair, "=")
		settings = append(settings, Setting{key, value})
	}
	return settings
}

// optionsOf lists the options that the guard asks about, those that take a value, and those that share a start with either.
func optionsOf(sub string) string {
	const (
		message  = "m,message= F,file= "
		strategy = "s,strategy= X,strategy-option= S,gpg-sign? "
		fetching = "all multiple depth= deepen= shallow-since= shallow-exclude= refmap= upload-pack= o,server-option= negotiation-tip= filter= "
	)
	switch sub {
	case "commit":
		return message + "n,no-verify verbose a,all s,signoff S,gpg-sign? u,untracked-files? C,reuse-message= c,reedit-message= t,template= " +
			"author= date= cleanup= fixup= squash= trailer= pathspec-from-file= amend allow-empty allow-empty-message dry-run " +
			"short porcelain long p,patch interactive"
	case "push":
		return "no-verify verbose f,force force-with-lease? force-if-includes follow-tags d,delete n,dry-run all branches mirror tags prune " +
			"repo= receive-pack= exec= o,push-option= recurse-submodules="
	case "merge":
		return message + strategy + "no-verify verify-signatures verbose into-name= cleanup= squash"
	case "pull":
		return strategy + fetching + "no-verify verify-signatures verbose r,rebase? j,jobs?"
	case "fetch":
		return fetching + "j,jobs= m,multiple"
	case "rebase":
		return strategy + "no-verify verbose x,exec= onto= C="
	case "am":
		return "n,no-verify S,gpg-sign? C= p= directory= exclude= include="
	case "stash":
		return "m,message= u,include-untracked a,all S,staged p,patch"
	case "reset":
		return "hard help soft"
	case "restore":
		return "s,source= S,staged W,worktree p,patch"
	case "clean":
		return "f,force n,dry-run i,interactive e,exclude="
	case "rm", "submodule", "checkout-index":
		return "f,force n,dry-run a,all cached prefix="
	case "reflog":
		return "n,dry-run expire= expire-unreachable="
	case "for-each-ref":
		return "format= sort= merged="
	case "tag", "notes":
		return message + "u,local-user?"
	case "add":
		return "n,dry-run f,force A,all u,update chmod= pathspec-from-file="
	case "branch":
		return "d,delete D,delete f,force r,remotes m,move M,move c,copy C,copy l,list a,all v,verbose u,set-upstream-to= unset-upstream show-current " +
			"edit-description contains merged points-at= sort= format= t,track?"
	case "checkout":
		return "b,create= B,create= orphan= d,detach t,track? p,patch f,force"
	case "switch":
		return "c,create= C,create= force-create= f,force discard-changes orphan= d,detach t,track?"
	case "worktree":
		return "b,create= B,create= reason= f,force"
	case "config":
		return "f,file= blob= t,type= default= comment= value= get get-all get-regexp l,list unset unset-all"
	case "remote":
		return "t,track= m,master="
	case "update-ref":
		return "d,delete m="
	}
	return ""
}

// MayBeAlias is false for the subcommands in everyday use, which no alias can replace.
func (c *Command) MayBeAlias() bool {
	const builtIn = " add am apply archive bisect blame branch bundle cat-file check-attr check-ignore checkout checkout-index cherry cherry-pick clean clone " +
		"commit config count-objects describe diff diff-files diff-index diff-tree fetch for-each-ref format-patch fsck gc grep hash-object " +
		"help init lfs log ls-files ls-remote ls-tree merge merge-base merge-tree mv name-rev notes prune pull push range-diff read-tree rebase reflog " +
		"remote reset restore rev-list rev-parse revert rm shortlog show show-branch show-ref sparse-checkout stash status submodule switch " +
		"symbolic-ref tag update-index update-ref var verify-commit verify-tag version worktree "
	return c.Sub != "" && shell.Known(c.Sub) && !strings.Contains(builtIn, " "+c.Sub+" ")
}

// NewBranch is the name that the command gives a branch, or "".
func (c *Command) NewBranch() string {
	switch {
	case c.Sub == "checkout" || c.Sub == "switch" || c.Sub == "worktree":
		return c.Value("create") + c.Value("force-create") + c.Value("orphan")
	case c.Sub != "branch" || len(c.Operands) == 0:
		return ""
	case c.Has("move", "copy"):
		return c.Operands[len(c.Operands)-1]
	case c.Has("delete", "list", "all", "remotes", "verbose", "set-upstream-to", "unset-upstream", "edit-description",
		"contains", "no-contains", "merged", "no-merged", "points-at"):
		return ""
	}
	return c.Operands[0]
}
