package setup

import (
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/claude"
	"github.com/wakerelay/wakerelay/registry"
)

// execForm is the first version that starts a hook with "args" directly, without a shell.
var execForm = program.Version{2, 1, 139}

func (setup) Hooks(version program.Version, guard program.Guarding) program.Hooks {
	hooks := program.Hooks{NoShell: version.AtLeast(execForm)}
	for _, e := range events(matcher(guard)) {
		if version.AtLeast(e.since) {
			hooks.Entries = append(hooks.Entries, program.HookEntry{Event: e.name, Matcher: e.matcher, Timeout: e.timeout.Seconds()})
		}
	}
	return hooks
}

// matcher names the tools that the hook must see before they run.
func matcher(guard program.Guarding) string {
	tools := []string{claude.ToolAsk, claude.ToolPlan}
	if guard.On {
		tools = append(tools, GuardedTools(guard.RuleTools)...)
	}
	if slices.Contains(tools, "*") {
		return "*"
	}
	return strings.Join(tools, "|")
}

// event is a hook event that wakerelay-hook handles.
type event struct {
	name    string
	matcher string
	timeout time.Duration
	// since is zero for an event that the oldest version knows. Before 2.1.101 an unknown event voids the whole file.
	since program.Version
}

func events(tools string) []event {
	const brief = 30 * time.Second
	return []event{
		{name: "SessionStart", timeout: brief},
		{name: "UserPromptSubmit", timeout: brief},
		// Longer than the hook lets the guard take: the client allows a call whose hook timed out.
		{name: "PreToolUse", matcher: tools, timeout: 90 * time.Second},
		{name: "PermissionRequest", matcher: "*", timeout: 24 * time.Hour},
		{name: "PermissionDenied", matcher: "*", timeout: brief, since: program.Version{2, 1, 89}},
		{name: "PostToolUse", matcher: "*", timeout: brief},
		{name: "PostToolUseFailure", matcher: "*", timeout: brief},
		{name: "Notification", matcher: claude.NoticeTypes, timeout: brief},
		{name: "Stop", timeout: registry.MaxDecisionTimeout + time.Minute},
		{name: "StopFailure", timeout: brief, since: program.Version{2, 1, 78}},
		// Newer than 2.1.240; this is the first version in which it was seen.
		{name: "Interrupt", timeout: brief, since: program.Version{2, 1, 358}},
		{name: "SubagentStop", timeout: brief},
		{name: "PreCompact", timeout: brief},
		{name: "PostCompact", timeout: brief, since: program.Version{2, 1, 76}},
		{name: "SessionEnd", timeout: brief},
	}
}
