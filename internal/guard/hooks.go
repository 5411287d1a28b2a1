package guard

import (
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
		return
	}
	if setting, ok := settingWritten(s.git); ok && strings.EqualFold(setting.Key, hooksPath) && !holdsHooks(s.git.Repo.Dir, setting.Value) {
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
func holdsHooks(dir, folder string) bool {
	if folder == "" {
		return false
	}
	entries, _ := os.ReadDir(shell.Resolve(dir, folder))
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return isHook(entry.Name()) })
}

func isHook(name string) bool {
	return !strings.Contains(name, ".") && (strings.HasPrefix(name, "pre-") || strings.HasSuffix(name, "commit-msg"))
}

func checkHookFiles(r *run, s *step) {
	var disabled []string
	for _, f := range s.files {
		if f.Removes {
			disabled = append(disabled, f.Path)
		}
	}
	if s.Name == "chmod" && slices.ContainsFunc(s.Args, dropsExecute) {
		for _, arg := range s.Args {
			disabled = append(disabled, shell.Resolve(s.Dir, arg))
		}
	}
	for _, path := range disabled {
		_, name, inHooks := strings.Cut(filepath.ToSlash(path)+"/", "/.git/hooks/")
		if name = strings.TrimSuffix(name, "/"); inHooks && (name == "" || name == "*" || isHook(name)) {
			r.found("%s disables the git hooks in %s.", s.Name, path)
		}
	}
}

func dropsExecute(mode string) bool {
	if len(mode) >= 3 && strings.Trim(mode, "01234567") == "" {
		return mode[len(mode)-3]%2 == 0
	}
	return strings.TrimLeft(mode, "ugoa") == "-x"
}
