// Package launch knows how OpenCode is started and resumed.
package launch

import (
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/opencode"
	"github.com/wakerelay/wakerelay/internal/program/syntax"
	"github.com/wakerelay/wakerelay/pane"
)

// Launch implements program.Launch.
type Launch struct{}

// Traits are OpenCode's.
func (Launch) Traits() program.LaunchTraits {
	return program.LaunchTraits{Command: opencode.Name, SilentUntilPrompt: true, SessionVariables: []string{"OPENCODE_PID"}}
}

var options = syntax.Syntax{
	Switches: opencode.Switches,
	Valued:   "--prompt",
	Lists:    "--cors",
	Once:     "-c --continue -s --session --fork --prompt",
	NoAgent: `-h --help -v --version completion acp mcp attach run debug providers auth agent upgrade uninstall serve web models stats
		export import github pr session plugin plug db`,
}

// Invocation is false for every subcommand.
func (Launch) Invocation(commandLine []string) (program.Invocation, bool) {
	return options.Invocation(commandLine)
}

// Resume starts afresh where nothing has been said, because OpenCode makes a session only at its first prompt.
func (Launch) Resume(sessionID, _ string) (how program.Resumption) {
	if strings.HasPrefix(sessionID, "ses") {
		how.Args = []string{"--session", sessionID}
	}
	return how
}

// Blocked finds nothing, because OpenCode asks nothing before it takes input.
func (Launch) Blocked(pane.Capture) (program.StartupDialog, bool) {
	return program.StartupDialog{}, false
}
