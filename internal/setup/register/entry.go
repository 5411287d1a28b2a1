package register

import (
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/wakerelay/wakerelay/internal/guard"
	"github.com/wakerelay/wakerelay/internal/program/claude"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
)

// group is one element of an event's list in settings.json.
type group struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []handler `json:"hooks"`
}

type handler struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	// Args, even when empty, makes Command a path instead of a line for the shell.
	Args    []string `json:"args,omitzero"`
	Timeout float64  `json:"timeout,omitempty"`
}

// Target is what a registration is made for.
type Target struct {
	Client Version
	// Hook is the path of wakerelay-hook.
	Hook string
	// GuardTools are the tools that the guard checks, "*" meaning all.
	GuardTools []string
}

// NewTarget is the registration of this installation's hook.
func NewTarget(client Version, config *registry.Config) (Target, error) {
	hook, err := hookPath()
	target := Target{Client: client, Hook: hook}
	if config.Guard.Enabled {
		target.GuardTools = claude.GuardedTools(guard.RuleTools(config.Guard))
	}
	return target, err
}

func (t Target) group(e event, flags []string) group {
	h := handler{Type: "command", Command: t.Hook, Args: append([]string{}, flags...), Timeout: e.timeout.Seconds()}
	if !t.Client.atLeast(execForm) {
		h.Command, h.Args = plain.Quote(filepath.ToSlash(t.Hook)), nil
		for _, flag := range flags {
			h.Command += " " + plain.Quote(flag)
		}
	}
	return group{e.matcher, []handler{h}}
}

// ownArgv is the command of a handler that runs wakerelay-hook and nothing else, or nil.
// A pipeline or script that merely includes the hook is its author's.
func (h handler) ownArgv() []string {
	argv := append([]string{h.Command}, h.Args...)
	if h.Args == nil {
		argv, _ = shell.Fields(h.Command, nil) // runs nothing, and fails on all but plain words
	}
	if len(argv) == 0 || strings.TrimSuffix(filepath.Base(argv[0]), ".exe") != install.Hook {
		return nil
	}
	return argv
}
