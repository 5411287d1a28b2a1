// Package setup knows Gemini CLI's settings files, and in which folders it runs hooks.
package setup

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/gemini"
	"github.com/wakerelay/wakerelay/internal/program/gemini/launch"
	"github.com/wakerelay/wakerelay/registry"
)

// Adapter is Gemini CLI with all of its parts.
func Adapter() program.Adapter {
	adapter := gemini.Adapter()
	adapter.Setup, adapter.Launch = setup{}, launch.Launch{}
	return adapter
}

// setup implements program.Setup.
type setup struct{}

func (setup) Wording() program.Wording {
	return program.Wording{
		Title: "Gemini CLI", Command: gemini.Name, Upgrade: "npm install -g @google/gemini-cli", Resume: "gemini --resume",
		Trust: "Gemini CLI runs no hook in a folder that you have not trusted: it asks at its first start there, and /permissions changes the answer.",
	}
}

func (setup) Version(ctx context.Context) (program.Version, error) {
	return program.AskVersion(ctx, gemini.Name)
}

// Supported refuses no version, because the program only warns of an event that it does not know.
func (setup) Supported(program.Version) error { return nil }

func (setup) Format() program.Format { return program.CommentedSettings }

func (setup) SettingsFile(scope program.Scope) (string, error) {
	switch scope {
	case program.ScopeProject:
		return filepath.Abs(filepath.Join(".gemini", "settings.json"))
	case program.ScopeLocal:
		return "", errors.New("--scope is user or project for Gemini CLI, which has no local settings")
	}
	return userFile("settings.json")
}

func userFile(name string) (path string, err error) {
	home := os.Getenv("GEMINI_CLI_HOME")
	if home == "" {
		if home, err = os.UserHomeDir(); err != nil {
			return "", err
		}
	}
	return filepath.Abs(filepath.Join(home, ".gemini", name))
}

func (setup) Hooks(_ program.Version, guard program.Guarding) program.Hooks {
	tools := guard.Pattern(gemini.ToolAsk, gemini.ToolShell, gemini.ToolWrite, gemini.ToolReplace)
	entry := func(event, matcher string, timeout time.Duration) program.HookEntry {
		return program.HookEntry{Event: event, Matcher: matcher, Timeout: float64(timeout.Milliseconds())}
	}
	const brief = 30 * time.Second
	return program.Hooks{Flags: []string{"--program", gemini.Name}, Entries: []program.HookEntry{
		entry(gemini.SessionStart, "", brief),
		entry(gemini.BeforeAgent, "", brief),
		// This is longer than the hook lets the guard take.
		entry(gemini.BeforeTool, tools, 90*time.Second),
		entry(gemini.Notification, "", brief),
		entry(gemini.AfterTool, "*", brief),
		entry(gemini.AfterAgent, "", registry.MaxDecisionTimeout+time.Minute),
		entry(gemini.PreCompress, "manual", brief),
		entry(gemini.SessionEnd, "", brief),
	}}
}

func (setup) Review(settings []byte, others []program.OtherHook) (review program.Review) {
	if gjson.GetBytes(standard(settings), "hooksConfig.enabled").Type == gjson.False {
		review.DisabledBy = "hooksConfig.enabled"
	}
	for _, hook := range others {
		if hook.Event == gemini.Notification {
			review.OtherAlerts = []string{"another Notification hook"}
		}
	}
	return review
}

func (setup) ToolFor(kind program.CallKind, _ program.Shell) string {
	if kind == program.CallWrite {
		return gemini.ToolWrite
	}
	return gemini.ToolShell
}

func (setup) SampleEnd(response string) string {
	payload, _ := json.Marshal(map[string]string{"hook_event_name": gemini.AfterAgent, "session_id": "doctor", "prompt_response": response})
	return string(payload)
}
