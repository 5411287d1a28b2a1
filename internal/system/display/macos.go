package display

import "cmp"

// The terminals on macOS that can be scripted, by bundle id.
const (
	AppleTerminal = "com.apple.Terminal"
	ITerm         = "com.googlecode.iterm2"
	Ghostty       = "com.mitchellh.ghostty"
)

// BundleID names the terminal application on macOS, or is "" when nothing tells.
func (e Env) BundleID(configured string) string { return cmp.Or(configured, detectBundleID(e)) }

func detectBundleID(env Env) string {
	byProgram := map[string]string{
		"Apple_Terminal": AppleTerminal, "iTerm.app": ITerm, "ghostty": Ghostty, "vscode": "com.microsoft.VSCode",
		"WezTerm": "com.github.wez.wezterm", "WarpTerminal": "dev.warp.Warp-Stable", "Hyper": "co.zeit.hyper",
		"Tabby": "org.tabby", "zed": "dev.zed.Zed",
	}
	// Under tmux TERM_PROGRAM is "tmux", and the emulator's own variables are all that is left.
	for _, trace := range [][2]string{{"ITERM_SESSION_ID", ITerm}, {"WEZTERM_PANE", byProgram["WezTerm"]}, {"KITTY_WINDOW_ID", "net.kovidgoyal.kitty"}} {
		if env[trace[0]] != "" {
			return cmp.Or(env["__CFBundleIdentifier"], byProgram[env["TERM_PROGRAM"]], trace[1])
		}
	}
	return cmp.Or(env["__CFBundleIdentifier"], byProgram[env["TERM_PROGRAM"]])
}
