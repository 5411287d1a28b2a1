// Package guard checks a tool call before it runs. It denies, warns or stays silent; it never grants a permission.
package guard

import (
	"context"

	"github.com/wakerelay/wakerelay/internal/logfile"
	"github.com/wakerelay/wakerelay/internal/paths"
	"github.com/wakerelay/wakerelay/internal/registry"
)

// Call is one tool call that an agent is about to make.
type Call struct {
	Tool string
	// Input is the whole tool_input JSON; nil with Oversized.
	Input          []byte
	Oversized      bool
	Cwd, SessionID string
}

// Setup is the configuration as it was loaded, mistakes included.
type Setup struct {
	Config     *registry.Config
	ConfigErr  error
	Project    *registry.Project
	ProjectErr error
	Dirs       paths.Dirs
	Log        logfile.Log
}

// Verdict is what the guard says about a call. No field holds a secret.
type Verdict struct {
	Deny bool
	// Reason has every finding of a denied call, with its code, message and hint.
	Reason string
	// Context has the warnings for a call that goes ahead.
	Context string
	// Notice is for the person.
	Notice string
	// Codes are those denied or, with Excepted, let through.
	Codes    []string
	Excepted bool
}

// Active says whether calls are to be checked.
func Active(s Setup) bool { return s.Config != nil && s.Config.Guard.Enabled }

// Check judges one call.
func Check(ctx context.Context, s Setup, c Call) Verdict { return Verdict{} }

// Tools lists the tools that PreToolUse must match while the guard is on; a single "*" means all.
func Tools(g registry.Guard) []string {
	return []string{"Bash", "Write", "Edit", "MultiEdit", "NotebookEdit"}
}
