package spool

import (
	"os"

	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/registry"
)

// Origin is what the relay needs to know about an agent beyond its wakes.
// Each event brings it, because the relay outlives the pane that started it.
type Origin struct {
	// Process is the client; zero when it could not be found.
	Process proc.ID `json:"process"`
	// Shared is true when Process also runs other agents, so that only the session id tells them apart.
	Shared bool `json:"shared,omitempty"`
	// Control is the address of the program's server, through which an agent without a pane can be answered and steered.
	Control string `json:"control,omitempty"`
	// Viewer is the process in the pane, where that only shows a client which runs elsewhere.
	Viewer proc.ID `json:"viewer,omitzero"`
	// Pane is nil outside a multiplexer, and for a headless run.
	Pane       *pane.Ref `json:"pane,omitempty"`
	Transcript string    `json:"transcript,omitempty"`
	// TranscriptEnd divides the records that began before the event from later ones. It is 0 on tool use.
	TranscriptEnd int64             `json:"transcript_end,omitempty"`
	Settings      registry.Settings `json:"settings"`
	// Named is true when the agent_id comes from WAKERELAY_AGENT, so that the config does not replace it.
	Named bool `json:"named,omitempty"`
	// Env holds the variables of DisplayVariables that the agent had.
	Env map[string]string `json:"env,omitempty"`
}

// DisplayVariables is the allow-list of what is copied from an agent's environment, which also holds secrets.
func DisplayVariables() []string {
	return []string{
		"DISPLAY", "XAUTHORITY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR",
		"XDG_CURRENT_DESKTOP", "SWAYSOCK", "HYPRLAND_INSTANCE_SIGNATURE", "PULSE_SERVER",
		"WINDOWID", "TERM_PROGRAM", "__CFBundleIdentifier", "ITERM_SESSION_ID",
		"WEZTERM_PANE", "WEZTERM_UNIX_SOCKET", "KITTY_WINDOW_ID", "KITTY_LISTEN_ON",
		"WSL_DISTRO_NAME", "WSL_INTEROP", "SSH_TTY", "LANG", "LC_ALL", "LC_MESSAGES",
	}
}

// DisplayEnv reads DisplayVariables from this process.
func DisplayEnv() map[string]string {
	env := map[string]string{}
	for _, name := range DisplayVariables() {
		if value := os.Getenv(name); value != "" {
			env[name] = value
		}
	}
	return env
}

// SharedDisplayEnv is DisplayEnv for a process that serves several terminals. It leaves out what names the window of the first.
func SharedDisplayEnv() map[string]string {
	env := DisplayEnv()
	for _, name := range []string{"WINDOWID", "ITERM_SESSION_ID", "WEZTERM_PANE", "KITTY_WINDOW_ID", "SSH_TTY"} {
		delete(env, name)
	}
	return env
}
