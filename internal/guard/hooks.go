package guard

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/shell"
)

const hooksPath = "core.hooksPath"

func checkHooks(r *run, s *step) {
	if s.git == nil {
		checkHookFiles(r, s)
		checkHookTools(r, s)
		return
	}
	if setting, ok := settingWritten(s.git); ok && strings.EqualFold(setting.Key, hooksPath) && !s.holdsHooks(setting.Value) {
		r.found("This change of %s turns the repository's hooks off.", hooksPath)
	}
	switch s.git.Sub {
	case "commit", "push", "merge", "pull", "rebase", "am":
		if s.git.Has("no-verify") {
			r.found("git %s skips its hooks with --no-verify%s.", s.git.Sub, shortForm(s.git.Sub))
		}
	case "cherry-pick", "revert":
	default:
		return
	}
	if _, overridden := s.git.Settings.Lookup(hooksPath); overridden {
		r.found("git %s runs with %s overridden, which skips the repository's hooks.", s.git.Sub, hooksPath)
	}
	if name := hookManagerSwitch(&s.Command); name != "" {
		r.found("git %s runs with %s set to skip hooks.", s.git.Sub, name)
	}
	for _, before := range s.earlier {
		for _, f := range before.files {
			if f.Removes && hasWord(".pre-commit-config.yaml lefthook.yml .lefthook.yml .overcommit.yml", filepath.Base(f.Path)) {
				r.found("git %s runs after %s, which lists its hooks, is taken away.", s.git.Sub, filepath.Base(f.Path))
			}
		}
	}
}

// checkHookTools looks at the programs that manage hooks, and at those that commit by themselves.
func checkHookTools(r *run, s *step) {
	name, args := s.Name, s.Args
	if len(args) > 1 && args[0] == "-m" {
		name, args = strings.ReplaceAll(args[1], "_", "-"), args[2:] // python -m pre_commit
	} else if len(args) > 1 && (name == "yarn" || name == "pnpm") && args[0] != "version" {
		name, args = args[0], args[1:]
	}
	has := func(words ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, arg) })
	}
	switch name {
	case "pre-commit", "prek", "lefthook", "husky", "overcommit":
		reinstalls := slices.ContainsFunc(r.steps, func(other *step) bool { return len(other.earlier) > len(s.earlier) && other.runs(s.Name+" install") })
		if has("uninstall", "--uninstall") && !has("--help", "-h") && !reinstalls {
			r.found("%s uninstall takes the repository's hooks away.", name)
		}
	case "npm", "pnpm", "yarn", "lerna":
		if has("--no-commit-hooks", "--commit-hooks=false") || has("--commit-hooks") && has("false") || has("version") && hookManagerSwitch(&s.Command) != "" {
			r.found("%s would commit without the repository's hooks.", name)
		}
	case "standard-version", "commit-and-tag-version", "cz", "git-cz", "bumpp", "gt":
		if has("--no-verify") {
			r.found("%s would commit without the repository's hooks.", name)
		}
	}
}

func shortForm(sub string) string {
	if sub == "commit" || sub == "am" {
		return " or -n"
	}
	return ""
}

// hookManagerSwitch names the variable by which husky, lefthook, pre-commit or overcommit is told to stand aside.
func hookManagerSwitch(command *shell.Command) string {
	for _, name := range [...]string{"HUSKY", "LEFTHOOK"} {
		if value := command.Getenv(name); value == "0" || value == "false" {
			return name
		}
	}
	for _, name := range [...]string{"SKIP", "HUSKY_SKIP_HOOKS", "LEFTHOOK_EXCLUDE", "OVERCOMMIT_DISABLE"} {
		if value := command.Getenv(name); value != "" && value != "0" && value != "false" {
			return name
		}
	}
	return ""
}

// holdsHooks tells installing a project's hooks, as in `git config core.hooksPath .githooks`, from pointing git at none.
func (s *step) holdsHooks(folder string) bool {
	if folder == "" {
		return false
	}
	folder = shell.Resolve(s.git.Repo.Dir, folder)
	for _, before := range s.earlier {
		for _, f := range before.files {
			name := filepath.Base(f.Path)
			if !f.Removes && !doesNothing(f.Content) && (f.Path == folder || filepath.Dir(f.Path) == folder && (isHook(name) || isGlob(name))) {
				return true
			}
		}
	}
	entries, _ := os.ReadDir(folder)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return isHook(entry.Name()) })
}

func isHook(name string) bool {
	return !strings.Contains(name, ".") && (strings.HasPrefix(name, "pre-") || strings.HasSuffix(name, "commit-msg"))
}

// reachesHooks is true for a folder of hooks, a hook in it, or a glob that takes one.
func reachesHooks(path string) bool {
	for _, folder := range [...]string{"/.git/hooks", "/.husky/_", "/.husky", "/.githooks"} {
		if _, name, ok := strings.Cut(path, folder); ok && (name == "" || name[0] == '/' && (isHook(name[1:]) || fits(name[1:], "pre-commit"))) {
			return true
		}
	}
	return false
}

// doesNothing is true for a script that is empty, or that ends well before it checks anything.
func doesNothing(script string) bool {
	for line := range strings.Lines(script) {
		line, _, _ = strings.Cut(line, "#")
		switch line = strings.Trim(line, "; \t\r\n"); {
		case line == "exit" || line == "exit 0":
			return true
		case line != "" && line != "true" && line != ":":
			return false
		}
	}
	return true
}

func checkHookFiles(r *run, s *step) {
	var disabled []string
	for _, f := range s.files {
		if !reachesHooks(f.Path) {
			continue
		}
		content, known := f.after()
		// The content that these commands give a file is not known, but their arguments tell enough.
		gutted := slices.ContainsFunc(s.Args, func(arg string) bool {
			return s.Name == "sed" && strings.Contains(arg, "exit 0") || strings.HasSuffix(arg, "/bin/true")
		})
		if f.Removes || gutted || known && doesNothing(content) {
			disabled = append(disabled, f.Path)
		}
	}
	for _, harm := range s.Harms {
		if path := filepath.Clean(harm.Path); (harm.Kind == shell.RemovesFile || harm.Kind == shell.RemovesTree) && reachesHooks(path) {
			disabled = append(disabled, path)
		}
	}
	if s.Name == "chmod" && slices.ContainsFunc(s.Args, dropsExecute) {
		for _, arg := range s.Args {
			if path := shell.Resolve(s.Dir, arg); reachesHooks(path) {
				disabled = append(disabled, path)
			}
		}
	}
	for _, path := range disabled {
		r.found("%s disables the git hooks in %s.", cmp.Or(s.Name, "This"), path)
	}
}

func dropsExecute(mode string) bool {
	if len(mode) >= 3 && strings.Trim(mode, "01234567") == "" {
		return mode[len(mode)-3]%2 == 0
	}
	return strings.TrimLeft(mode, "ugoa") == "-x"
}
