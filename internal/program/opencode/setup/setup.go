// Package setup knows where OpenCode loads plugins from, and holds the plugin that runs the hook.
package setup

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/opencode"
	"github.com/wakerelay/wakerelay/internal/program/opencode/launch"
)

//go:embed plugin.js
var plugin string

// Adapter is OpenCode with all of its parts.
func Adapter() program.Adapter {
	adapter := opencode.Adapter()
	adapter.Setup, adapter.Launch = setup{}, launch.Launch{}
	return adapter
}

// setup implements program.Setup.
type setup struct{}

func (setup) Wording() program.Wording {
	return program.Wording{
		Title: "OpenCode", Command: opencode.Name, Upgrade: "opencode upgrade", Resume: "opencode --continue",
		Pane: "an OpenCode server runs it, which does not tell which pane is whose; plain `opencode` gives an agent its pane",
	}
}

func (setup) Version(ctx context.Context) (program.Version, error) {
	return program.AskVersion(ctx, opencode.Name)
}

// Supported refuses no version, because OpenCode ignores the handlers that it does not know.
func (setup) Supported(program.Version) error { return nil }

func (setup) Format() program.Format { return program.ScriptFile }

func (setup) SettingsFile(scope program.Scope) (string, error) {
	const file = "plugins/wakerelay.js"
	switch config := os.Getenv("XDG_CONFIG_HOME"); {
	case scope == program.ScopeProject:
		return filepath.Abs(filepath.Join(".opencode", file))
	case scope == program.ScopeLocal:
		return "", errors.New("--scope is user or project for OpenCode, which has no local settings")
	case config != "":
		return filepath.Abs(filepath.Join(config, "opencode", file))
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".config", "opencode", file), err
}

// Hooks shows every call to the hook, so turning the guard on needs no new registration.
func (setup) Hooks(program.Version, program.Guarding) program.Hooks {
	return program.Hooks{Flags: []string{"--program", opencode.Name}, Script: plugin, NoShell: true}
}

func (setup) Review([]byte, []program.OtherHook) program.Review { return program.Review{} }

func (setup) Obstacles(context.Context) []program.Obstacle {
	if !program.SwitchedOn("OPENCODE_PURE") {
		return nil
	}
	return []program.Obstacle{{Summary: "OPENCODE_PURE is set, so OpenCode loads no plugin", Remedy: "unset it", CostsWakes: true}}
}

func (setup) ToolFor(kind program.CallKind, _ program.Shell) string {
	if kind == program.CallWrite {
		return opencode.ToolWrite
	}
	return opencode.ToolShell
}

func (setup) SampleEnd(response string) string {
	text, _ := json.Marshal(response)
	return fmt.Sprintf(`{"type":"session.idle","root":"doctor","properties":{"sessionID":"doctor"},"notes":[
{"properties":{"status":{"type":"busy"}}},
{"properties":{"part":{"type":"text","text":%s}}},
{"properties":{"part":{"type":"step-finish","reason":"stop"}}}]}`, text)
}
