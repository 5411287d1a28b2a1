package guard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/foreign"
	"github.com/wakerelay/wakerelay/internal/guard/git"
	"github.com/wakerelay/wakerelay/internal/guard/shell"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// follower turns a command line into steps. It goes on into git's aliases, the commands that git
// is told to run, and the code that other languages are given.
type follower struct {
	call  *inspection
	parse func(source, dir string, env []string) *shell.Script
	steps []*step
	// followed counts the scripts within the command line.
	followed int
	// unfollowed says why some of it was not seen.
	unfollowed string
}

const maxFollowed = 64

// start returns the script of the command line itself.
func (f *follower) start() *shell.Script {
	source := f.call.Command
	if f.call.Shell == program.PowerShell {
		source = f.fromPowerShell(source)
	}
	script := f.parse(source, f.call.Cwd, nil)
	f.add(script)
	return script
}

func (f *follower) fromPowerShell(code string) string {
	source, unread := foreign.PowerShell(code)
	if unread != "" {
		f.unfollowed = "The guard reads only part of PowerShell, and did not check what " + unread + " does."
	}
	return source
}

func (f *follower) add(script *shell.Script) {
	if script.Err != nil {
		f.unfollowed = "The command could not be followed to its end: " + script.Err.Error() + "."
	}
	for _, command := range script.Commands {
		next := &step{Command: *command, earlier: slices.Clip(f.steps)}
		for _, change := range command.Changes {
			next.files = append(next.files, file{Change: change, partial: change.Appends})
		}
		f.steps = append(f.steps, next)
		if command.Name == "git" {
			next.git = git.Parse(command)
			f.followGit(next)
		} else if code := foreign.PowerShellCode(command); code != "" {
			f.follow(next, f.fromPowerShell(code), command.Dir)
		} else {
			f.follow(next, foreign.OneLiner(command, func(name string) string {
				text, _ := next.writtenTo(shell.Resolve(command.Dir, name))
				return text
			}), command.Dir)
		}
	}
}

func (f *follower) follow(s *step, source, dir string) {
	if source == "" {
		return
	}
	if f.followed++; f.followed > maxFollowed {
		f.unfollowed = "The command has too many aliases or inner scripts to follow."
		return
	}
	f.add(f.parse(source, dir, s.Env))
}

func (f *follower) followGit(s *step) {
	args := s.git.Args
	switch {
	case s.git.Sub == "rebase":
		for _, source := range s.git.Values("exec") {
			f.follow(s, source, s.git.Repo.Dir)
		}
	case s.git.Sub == "submodule" && slices.Contains(args, "foreach"):
		f.follow(s, strings.Join(shell.ParseLeadingOptions(args[slices.Index(args, "foreach")+1:], "").Operands, " "), shell.Unknown)
	case s.git.MayBeAlias() && f.followed <= maxFollowed:
		config, _ := f.call.gitConfig(s) // what could be read will do
		alias := config.Get("alias." + s.git.Sub)
		if source, isShell := strings.CutPrefix(alias, "!"); isShell {
			// git runs it at the top of the worktree.
			f.follow(s, source+quoted(args), cmp.Or(repositoryRoot(s.git.Repo.Dir), s.git.Repo.Dir))
		} else if alias != "" {
			f.follow(s, "git"+quoted(s.Args[:len(s.Args)-len(args)-1])+" "+alias+quoted(args), s.Dir)
		}
	}
}

func quoted(args []string) string {
	var out strings.Builder
	for _, arg := range args {
		out.WriteString(" " + plain.Quote(arg))
	}
	return out.String()
}
