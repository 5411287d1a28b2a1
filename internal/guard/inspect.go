package guard

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/guard/git"
	"github.com/wakerelay/wakerelay/internal/guard/shell"
	"github.com/wakerelay/wakerelay/internal/program"
)

// maxFile is the largest file that is read from disk.
const maxFile = 4 << 20

// inspection is a call taken apart. Validators share it, and only read it.
type inspection struct {
	Call
	*policy
	ctx      context.Context
	deadline time.Time
	// text is the command line, or the text that the call puts into a file.
	text   string
	script shell.Script
	steps  []*step
	// likelySteps are the steps with the likeliest values in place of unknown ones.
	likelySteps []*step
	// tooLarge and unfollowed say why some of the call was not seen.
	tooLarge, unfollowed string
}

// step is one command of a command line, or the whole of any other call.
type step struct {
	shell.Command
	git   *git.Command
	files []file
	// earlier are the steps before this one.
	earlier []*step
}

// file is a file that a step writes or removes, or that another tool names.
type file struct {
	shell.Change
	edits []program.Edit
	// partial marks Content that is only a piece of the file, in no known place.
	partial bool
}

func inspect(ctx context.Context, c Call, policy *policy) *inspection {
	call := &inspection{Call: c, policy: policy, ctx: ctx, deadline: time.Now().Add(cmp.Or(policy.Timeout.Duration, 3*time.Second))}
	switch {
	case c.Oversized:
		call.tooLarge = "The call's input is larger than 16 MiB."
	case c.Kind == program.CallCommand:
		call.inspectCommand(c.Command)
		if len(c.Files) > 0 {
			call.steps = append(call.steps, c.fileStep())
		}
	default:
		call.inspectFiles()
	}
	if len(call.steps) == 0 {
		call.steps = []*step{{}}
	}
	call.likelySteps = call.steps
	if c.Kind == program.CallCommand {
		call.likelySteps = call.simulate()
	}
	return call
}

// limited is the context for a program that a check starts.
func (c *inspection) limited() (context.Context, context.CancelFunc) {
	return context.WithDeadline(c.ctx, c.deadline)
}

func (c *inspection) inspectFiles() {
	var texts []string
	for _, named := range c.Files {
		texts = append(texts, named.Content)
	}
	c.text, c.steps = strings.Join(texts, "\n"), []*step{c.fileStep()}
}

// fileStep holds the files that the call's adapter has named.
func (c Call) fileStep() *step {
	s := &step{}
	for _, named := range c.Files {
		if named.Path != "" {
			target := file{edits: named.Edits, partial: named.Partial}
			target.Path, target.Content, target.Removes = shell.Resolve(c.Cwd, named.Path), named.Content, named.Removes
			s.files = append(s.files, target)
		}
	}
	return s
}

func (c *inspection) inspectCommand(command string) {
	c.text = command
	if len(command) > shell.MaxSource {
		c.tooLarge = fmt.Sprintf("The command is longer than %d KiB.", shell.MaxSource>>10)
		return
	}
	first := follower{call: c, parse: shell.Parse}
	c.script = *first.start()
	c.steps, c.unfollowed = first.steps, first.unfollowed
}

// gitConfig is git's configuration as a step will find it, with what the call itself sets.
func (c *inspection) gitConfig(s *step) (git.Config, error) {
	ctx, cancel := c.limited()
	defer cancel()
	config, err := s.git.Repo.Config(ctx)
	for _, before := range s.earlierGit() {
		if setting, ok := settingWritten(before); ok {
			config = append(config, setting)
		}
		if args := before.Operands; before.Sub == "remote" && len(args) == 3 && (args[0] == "add" || args[0] == "rename") {
			name := args[1]
			if args[0] == "rename" {
				name = args[2]
			}
			config = append(config, git.Setting{Key: "remote." + name + ".url", Value: args[2]})
		}
	}
	return append(config, s.git.Settings...), err
}

// settingWritten reads a `git config` that sets a key or, giving an empty value, unsets it.
func settingWritten(command *git.Command) (git.Setting, bool) {
	args := command.Operands
	switch {
	case command.Sub != "config" || len(args) == 0 || command.Has("get", "get-all", "get-regexp", "list") || args[0] == "get":
	case command.Has("unset", "unset-all"):
		return git.Setting{Key: args[0]}, true
	case args[0] == "unset" && len(args) > 1:
		return git.Setting{Key: args[1]}, true
	case args[0] == "set" && len(args) > 2:
		return git.Setting{Key: args[1], Value: args[2]}, true
	case len(args) > 1:
		return git.Setting{Key: args[0], Value: args[1]}, true
	}
	return git.Setting{}, false
}

// earlierGit lists the git commands that run before s in its folder, or in one above or below.
func (s *step) earlierGit() []*git.Command {
	var commands []*git.Command
	for _, before := range s.earlier {
		if before.git != nil && (within(before.git.Repo.Dir, s.git.Repo.Dir) || within(s.git.Repo.Dir, before.git.Repo.Dir)) {
			commands = append(commands, before.git)
		}
	}
	return commands
}

func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || os.IsPathSeparator(rest[0]))
}

// contentOf is the text that s would find in a file that it is given, "-" being its input.
func (s *step) contentOf(dir, name string) string {
	if name == "-" || name == "/dev/stdin" {
		return s.Stdin
	}
	path := shell.Resolve(dir, name)
	written, whole := s.writtenTo(path)
	if whole {
		return written
	}
	if content, ok := readFile(path); ok {
		return content + written
	}
	return shell.Unknown + written
}

// writtenTo is what the steps before s write to a file. Unless whole, that is appended to what the file has.
func (s *step) writtenTo(path string) (text string, whole bool) {
	for _, before := range slices.Backward(s.earlier) {
		for _, written := range before.files {
			if written.Path != path {
				continue
			}
			if text = written.Content + text; !written.Appends {
				return text, true
			}
		}
	}
	return text, false
}

// readFile reads nothing that could be endless, such as a pipe.
func readFile(path string) (string, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return "", false
	}
	data, err := os.ReadFile(path)
	return string(data), err == nil
}

// after is the file's whole content once the call has run, if that can be known.
func (f *file) after() (string, bool) {
	if f.edits == nil {
		return f.Content, !f.partial && !f.Removes && shell.Known(f.Content)
	}
	content, exists := readFile(f.Path)
	for _, change := range f.edits {
		if strings.Contains(content, "\r\n") && !strings.Contains(change.Old+change.New, "\r") {
			// The client edits a CRLF file with LF text, and keeps its line ends.
			change.Old, change.New = strings.ReplaceAll(change.Old, "\n", "\r\n"), strings.ReplaceAll(change.New, "\n", "\r\n")
		}
		count := min(1, strings.Count(content, change.Old))
		if change.All {
			count = strings.Count(content, change.Old)
		}
		if count == 0 || change.Old == "" && exists && content != "" || count*len(change.New) > maxFile {
			return "", false
		}
		content = strings.Replace(content, change.Old, change.New, count)
	}
	return content, true
}
