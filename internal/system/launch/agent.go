package launch

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
)

// Getenv reads a variable from a list of NAME=VALUE entries, in which the last one counts.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

// LookPath finds a program on the PATH of env. It skips relative folders, as exec.LookPath refuses them.
func LookPath(env []string, name string) (string, error) {
	for _, dir := range filepath.SplitList(Getenv(env, "PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH", name)
}

// Overlay joins environments. Of two entries for one variable, it keeps the later.
func Overlay(envs ...[]string) []string {
	return (&exec.Cmd{Env: append([]string{}, slices.Concat(envs...)...)}).Environ()
}

// WithoutTerminal is env without what describes its pane and its terminal.
func WithoutTerminal(env []string) []string {
	return without(env, func(name string) bool {
		return isOfPane(name) || slices.Contains([]string{"TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLUMNS", "LINES"}, name)
	})
}

// WithoutAgent is env without what it has from an agent or a destination that it descends from. A person's own settings stay.
func WithoutAgent(env []string, programs program.List) []string {
	isSet := func(name string) bool { return Getenv(env, name) != "" }
	inAgent := isSet("WAKERELAY_AGENT") || slices.ContainsFunc(programs, func(adapter program.Adapter) bool {
		return adapter.Launch != nil && slices.ContainsFunc(adapter.Launch.Traits().SessionVariables, isSet)
	})
	return without(env, func(name string) bool {
		return name == "WAKERELAY_OFF" || name == "WAKERELAY_CHILD" || inAgent && (programs.OwnsVariable(name) || isAgentSetting(name))
	})
}

func without(env []string, drop func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return drop(name)
	})
}
