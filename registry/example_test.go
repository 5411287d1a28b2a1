package registry_test

import (
	"fmt"

	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// This finds the agent of a tmux session, and the settings that hold for it.
func Example() {
	config, err := registry.Parse("config.toml", []byte(`
[hook_settings]
pane_capture_lines = 50

[[agents]]
agent_id = "warden"
tmux_session_name = "warden-*"
hook_settings = { hook_mode = "bidirectional" }

[relay]
idle_exti = "1m"
`))
	fmt.Println(err) // the config still holds all that could be read

	agent := config.AgentFor(wake.Session{TmuxSessionName: "warden-main", Folder: "/src/shop"})
	settings, _ := registry.Resolve(registry.Layer{Values: config.HookSettings}, registry.Layer{Values: agent.HookSettings})
	fmt.Println(agent.AgentID, settings.PaneCaptureLines, settings.HookMode)
	// Output:
	// config.toml:11: relay.idle_exti: unknown key; did you mean "idle_exit"?
	// warden 50 bidirectional
}
