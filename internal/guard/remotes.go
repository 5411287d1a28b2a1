package guard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/git"
	"github.com/wakerelay/wakerelay/internal/guard/shell"
)

// remotesNamed lists the remotes, URLs or paths on the command line.
func remotesNamed(command *git.Command) []string {
	names := command.Operands
	if !command.Has("multiple") {
		names = names[:min(1, len(names))]
	}
	if len(names) == 0 {
		return command.Values("repo")
	}
	return names
}

func checkRemoteExists(r *run, s *step) {
	cloned := slices.ContainsFunc(s.earlier, func(before *step) bool { return before.runs("git clone") || before.runs("gh repo") })
	for _, name := range remotesNamed(s.git) {
		if cloned || !shell.Known(name) || strings.Contains(name, ":") || exists(shell.Resolve(s.git.Repo.Dir, name)) {
			continue
		}
		config, err := r.gitConfig(s)
		if err != nil {
			r.skipped(err)
			return
		}
		if known := remotesIn(config); !slices.Contains(known, name) && config.Get("remotes."+name) == "" {
			r.found("There is no remote named %s; the repository has: %s.", name, cmp.Or(strings.Join(known, ", "), "none"))
		}
	}
}

func remotesIn(config git.Config) []string {
	var names []string
	for _, setting := range config {
		rest, isRemote := strings.CutPrefix(setting.Key, "remote.")
		if name, isURL := strings.CutSuffix(rest, ".url"); isRemote && isURL && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func checkRemoteAllowed(r *run, s *step) {
	names := remotesNamed(s.git)
	if len(names) == 0 {
		config, err := r.gitConfig(s)
		if err != nil {
			r.skipped(err)
			return
		}
		names = r.remotesImplied(s, config)
	}
	for _, name := range names {
		switch {
		case name == "." || anyFits(r.AllowedRemotes, name):
		case !shell.Known(name):
			r.unsure("The remote is known only when the command runs; it may not be an allowed one.")
		default:
			r.found("The remote %s is not one of: %s.", name, strings.Join(r.AllowedRemotes, ", "))
		}
	}
}

func (r *run) remotesImplied(s *step, config git.Config) []string {
	if s.git.Sub != "push" && s.git.Has("all") {
		return remotesIn(config)
	}
	branch := "branch." + r.currentBranch(s)
	name := cmp.Or(config.Get(branch+".remote"), "origin")
	if s.git.Sub == "push" {
		name = cmp.Or(config.Get(branch+".pushRemote"), config.Get("remote.pushDefault"), name)
	}
	return []string{name}
}
