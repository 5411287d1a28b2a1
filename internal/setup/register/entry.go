package register

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// group is one element of an event's list.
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

// flags are the target's own, and then those that the user has added to an earlier registration.
func (t Target) flags(earlier []string) []string {
	added := slices.Clone(earlier)
	if at := slices.Index(added, "--program"); at >= 0 {
		added = slices.Delete(added, at, min(at+2, len(added)))
	}
	return slices.Concat(t.Flags, added)
}

func (t Target) group(e program.HookEntry, flags []string) group {
	h := handler{Type: "command", Command: t.Hook, Args: append([]string{}, flags...), Timeout: e.Timeout}
	if !t.NoShell {
		h.Command, h.Args = plain.Quote(filepath.ToSlash(t.Hook)), nil
		for _, flag := range flags {
			h.Command += " " + plain.Quote(flag)
		}
	}
	return group{e.Matcher, []handler{h}}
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
