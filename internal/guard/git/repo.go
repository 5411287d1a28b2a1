package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/shell"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// Repo is where a command runs. Each of its methods starts a git process.
type Repo struct {
	Dir              string
	gitDir, workTree string
	env              []string
}

// ErrRefused marks an error that git itself reported.
var ErrRefused = errors.New("git said")

// ask returns git's output, and false when git answered "no" by exit status 1.
func (r Repo) ask(ctx context.Context, args ...string) (string, bool, error) {
	if !shell.Known(r.Dir + r.gitDir + r.workTree) {
		return "", false, errors.New("its folder is known only when it runs")
	}
	// A repository's fsmonitor setting names a program, which a mere check must not start.
	cmd := proc.Command(ctx, "git", append([]string{"-c", "core.fsmonitor=false", "--no-optional-locks"}, args...)...)
	cmd.Dir, cmd.Env = r.Dir, append(os.Environ(), r.env...)
	if r.gitDir != "" {
		cmd.Env = append(cmd.Env, "GIT_DIR="+r.gitDir)
	}
	if r.workTree != "" {
		cmd.Env = append(cmd.Env, "GIT_WORK_TREE="+r.workTree)
	}
	out, err := cmd.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || exited && exit.ExitCode() == 1:
		return string(out), err == nil, nil
	case ctx.Err() != nil:
		return "", false, errors.New("git did not answer in time")
	case exited:
		line, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return "", false, fmt.Errorf("%w %q", ErrRefused, line)
	}
	return "", false, err
}

func splitNul(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

// Branch is the branch that is checked out, or "" for a detached HEAD.
func (r Repo) Branch(ctx context.Context) (string, error) {
	out, _, err := r.ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(strings.TrimSpace(out), "refs/heads/"), err
}

// Untracked lists the new files that `git add` would take for pathspecs, relative to Dir.
func (r Repo) Untracked(ctx context.Context, pathspecs []string, evenIgnored bool) ([]string, error) {
	args := []string{"ls-files", "-z", "--others"}
	if !evenIgnored {
		args = append(args, "--exclude-standard")
	}
	out, _, err := r.ask(ctx, slices.Concat(args, []string{"--"}, pathspecs)...)
	return splitNul(out), err
}

// Ignores is true when git would leave out path, which need not exist yet.
func (r Repo) Ignores(ctx context.Context, path string) (bool, error) {
	_, ignored, err := r.ask(ctx, "check-ignore", "--quiet", "--", path)
	return ignored, err
}

// NothingStaged is true when a plain commit would have nothing to record; the end of a merge always has.
func (r Repo) NothingStaged(ctx context.Context) (bool, error) {
	if _, merging, err := r.ask(ctx, "rev-parse", "--quiet", "--verify", "MERGE_HEAD"); merging || err != nil {
		return false, err
	}
	_, same, err := r.ask(ctx, "diff", "--cached", "--quiet", "--no-ext-diff", "--no-textconv")
	return same, err
}

// Setting is one entry of git's configuration.
type Setting struct{ Key, Value string }

// Config is a list of settings, the strongest last.
type Config []Setting

// Config reads every level of the configuration.
func (r Repo) Config(ctx context.Context) (Config, error) {
	out, _, err := r.ask(ctx, "config", "-z", "--list")
	var config Config
	for _, entry := range splitNul(out) {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		config = append(config, Setting{key, value})
	}
	return config, err
}

// Lookup finds the value in force for key.
func (c Config) Lookup(key string) (string, bool) {
	for _, setting := range slices.Backward(c) {
		if strings.EqualFold(setting.Key, key) {
			return setting.Value, true
		}
	}
	return "", false
}

// Get is Lookup for a key whose absence is the same as "".
func (c Config) Get(key string) string {
	value, _ := c.Lookup(key)
	return value
}

// True reads a boolean.
func (c Config) True(key string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(c.Get(key)))
}

// Imagine is the repository that `git init` would make here, kept in the empty folder scratch.
func (r Repo) Imagine(ctx context.Context, scratch string) (Repo, error) {
	r.gitDir, r.workTree = scratch, r.Dir
	_, _, err := r.ask(ctx, "init", "--quiet", "--template=")
	return r, err
}
