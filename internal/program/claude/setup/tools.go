package setup

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
)

func (setup) ToolFor(kind program.CallKind, shell program.Shell) string {
	switch {
	case kind == program.CallWrite:
		return "Write"
	case shell == program.PowerShell:
		return "PowerShell"
	}
	return "Bash"
}

// GuardedTools lists the tools that PreToolUse must match while the guard is on: those that run commands or
// write files, and those that the user's rules name. A single "*" means all.
func GuardedTools(named []string) []string {
	tools := []string{"Bash", "PowerShell", "Write", "Edit", "MultiEdit", "NotebookEdit"}
	for _, tool := range named {
		if slices.ContainsFunc(tools, func(known string) bool { return strings.EqualFold(known, tool) }) {
			continue
		}
		// The client's matcher knows no globs and minds case, so it cannot be given "mcp__*" or "read".
		if strings.ContainsAny(tool, `*?[{\`) || tool == strings.ToLower(tool) && !strings.HasPrefix(tool, "mcp__") {
			return []string{"*"}
		}
		tools = append(tools, tool)
	}
	return tools
}
