// Package setup knows where Codex's hooks are set, and whether the user has trusted them.
package setup

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/codex"
	"github.com/wakerelay/wakerelay/internal/program/codex/daemon"
	"github.com/wakerelay/wakerelay/internal/program/codex/launch"
	"github.com/wakerelay/wakerelay/registry"
)

// Adapter is Codex with all of its parts.
func Adapter() program.Adapter {
	adapter := codex.Adapter()
	adapter.Setup, adapter.Launch, adapter.Control = setup{}, launch.Launch{}, daemon.Control{}
	return adapter
}

// setup implements program.Setup.
type setup struct{}

func (setup) Wording() program.Wording {
	return program.Wording{
		Title: "Codex", Command: codex.Name, Upgrade: "codex update", Resume: "codex resume --last",
		Trust: `Codex runs a new or changed hook only after you have trusted it: start codex, and do so at "Hooks need review" or in /hooks.`,
		Pane:  "Codex runs it in a daemon that does not tell which pane is whose; `codex --no-daemon` gives an agent its pane",
	}
}

func (setup) Version(ctx context.Context) (program.Version, error) {
	return program.AskVersion(ctx, codex.Name)
}

// Supported refuses no version, because Codex ignores the events that it does not know.
func (setup) Supported(program.Version) error { return nil }

func (setup) Format() program.Format { return program.JSONSettings }

func (setup) SettingsFile(scope program.Scope) (string, error) {
	switch scope {
	case program.ScopeProject:
		return filepath.Abs(filepath.Join(".codex", "hooks.json"))
	case program.ScopeLocal:
		return "", errors.New("--scope is user or project for Codex, which has no local settings")
	}
	return filepath.Abs(filepath.Join(codex.Home(), "hooks.json"))
}

// Hooks are the same whatever the version, because the user has to trust each change.
func (setup) Hooks(_ program.Version, guard program.Guarding) program.Hooks {
	const brief, longestAllowed = 30, 3
	return program.Hooks{Flags: []string{"--program", codex.Name}, Entries: []program.HookEntry{
		{Event: codex.SessionStart, Timeout: brief},
		{Event: codex.UserPromptSubmit, Timeout: brief},
		// This is longer than the hook lets the guard take.
		{Event: codex.PreToolUse, Matcher: guard.Pattern(codex.ToolAsk, codex.ToolShell, codex.ToolPatch), Timeout: 90},
		{Event: codex.PermissionRequest, Timeout: brief},
		{Event: codex.PostToolUse, Timeout: brief},
		{Event: codex.Stop, Timeout: (registry.MaxDecisionTimeout + time.Minute).Seconds()},
		{Event: codex.Interrupt, Timeout: longestAllowed},
		{Event: codex.SubagentStop, Timeout: brief},
		{Event: codex.PreCompact, Timeout: brief},
		{Event: codex.PostCompact, Timeout: brief},
		{Event: codex.SessionEnd, Timeout: longestAllowed},
	}}
}

func (setup) Review([]byte, []program.OtherHook) program.Review { return program.Review{} }

func (setup) ToolFor(kind program.CallKind, _ program.Shell) string {
	if kind == program.CallWrite {
		return codex.ToolPatch
	}
	return codex.ToolShell
}

func (setup) SampleEnd(response string) string {
	payload, _ := json.Marshal(map[string]string{"hook_event_name": codex.Stop, "session_id": "doctor", "last_assistant_message": response})
	return string(payload)
}
