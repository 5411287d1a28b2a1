// Package setup knows Claude Code's settings files, and which hooks each version accepts.
package setup

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/claude"
	"github.com/wakerelay/wakerelay/internal/program/claude/launch"
)

// Adapter is Claude Code with all four parts.
func Adapter() program.Adapter {
	adapter := claude.Adapter()
	adapter.Setup = setup{}
	adapter.Launch = launch.Launch{}
	return adapter
}

// setup implements program.Setup.
type setup struct{}

func (setup) Wording() program.Wording {
	return program.Wording{
		Title: "Claude Code", Command: "claude", OffVariable: claude.OffVariable,
		Upgrade: "claude update", Resume: "claude --continue", RemovePlugin: "claude plugin uninstall wakerelay",
	}
}

func (setup) Format() program.Format { return program.JSONSettings }

func (setup) Obstacles(context.Context) []program.Obstacle { return nil }

func (setup) SettingsFile(scope program.Scope) (string, error) {
	switch dir := os.Getenv("CLAUDE_CONFIG_DIR"); {
	case scope == program.ScopeProject:
		return filepath.Abs(filepath.Join(".claude", "settings.json"))
	case scope == program.ScopeLocal:
		return filepath.Abs(filepath.Join(".claude", "settings.local.json"))
	case dir != "":
		return filepath.Abs(filepath.Join(dir, "settings.json"))
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".claude", "settings.json"), err
}

func (setup) SampleEnd(response string) string {
	payload, _ := json.Marshal(map[string]string{"hook_event_name": claude.Stop, "session_id": "doctor", "last_assistant_message": response})
	return string(payload)
}
