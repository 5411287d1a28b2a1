package focus

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/wakerelay/wakerelay/registry"
)

const (
	appleTerminal = "com.apple.Terminal"
	iTerm         = "com.googlecode.iterm2"
	ghostty       = "com.mitchellh.ghostty"
	vsCode        = "com.microsoft.VSCode"
)

// BundleID names the terminal application on macOS, or is "" when nothing tells.
func BundleID(env Env, config *registry.Config) string {
	return cmp.Or(config.Focus.BundleID, detectBundleID(env))
}

func detectBundleID(env Env) string {
	byProgram := map[string]string{
		"Apple_Terminal": appleTerminal, "iTerm.app": iTerm, "ghostty": ghostty, "vscode": vsCode,
		"WezTerm": "com.github.wez.wezterm", "WarpTerminal": "dev.warp.Warp-Stable", "Hyper": "co.zeit.hyper",
		"Tabby": "org.tabby", "zed": "dev.zed.Zed",
	}
	// Under tmux TERM_PROGRAM is "tmux", and the emulator's own variables are all that is left.
	for _, trace := range [][2]string{{"ITERM_SESSION_ID", iTerm}, {"WEZTERM_PANE", byProgram["WezTerm"]}, {"KITTY_WINDOW_ID", "net.kovidgoyal.kitty"}} {
		if env[trace[0]] != "" {
			return cmp.Or(env["__CFBundleIdentifier"], byProgram[env["TERM_PROGRAM"]], trace[1])
		}
	}
	return cmp.Or(env["__CFBundleIdentifier"], byProgram[env["TERM_PROGRAM"]])
}

// Each script takes what it looks for as an argument, never as code.
const (
	terminalScript = `on run argv
	tell application id "com.apple.Terminal"
		repeat with w in windows
			repeat with t in tabs of w
				if tty of t is item 1 of argv then
					set selected of t to true
					set miniaturized of w to false
					set index of w to 1
					return
				end if
			end repeat
		end repeat
	end tell
end run`
	iTermScript = `on run argv
	tell application id "com.googlecode.iterm2"
		repeat with w in windows
			repeat with t in tabs of w
				repeat with s in sessions of t
					if tty of s is item 1 of argv then
						select s
						select t
						select w
						return
					end if
				end repeat
			end repeat
		end repeat
	end tell
end run`
	ghosttyScript = `on run argv
	tell application id "com.mitchellh.ghostty"
		repeat with t in terminals
			if name of t is item 1 of argv then
				focus t
				return "found"
			end if
		end repeat
	end tell
end run`
)

// raiseApplication picks the window where the application can be scripted, which the user may forbid, and brings the application forward regardless.
func (t terminal) raiseApplication(ctx context.Context, config *registry.Config, folder, title string) error {
	if t.env.remote() {
		return errNoWindows
	}
	bundle := BundleID(t.env, config)
	open := []string{"-b", bundle}
	switch bundle {
	case "":
		return errors.New("the terminal application is not known; set bundle_id under [focus]")
	case appleTerminal:
		_, _ = t.env.Run(ctx, "osascript", "-e", terminalScript, t.tty)
	case iTerm:
		_, _ = t.env.Run(ctx, "osascript", "-e", iTermScript, t.tty)
	case ghostty:
		_ = t.whileTitled(ctx, title, func() (bool, error) {
			answer, err := t.env.Run(ctx, "osascript", "-e", ghosttyScript, title)
			return answer == "found", err
		})
	default:
		// An editor raises the window that has the folder open.
		if t.env["TERM_PROGRAM"] == "vscode" && strings.HasPrefix(folder, "/") {
			open = append(open, folder)
		}
	}
	_, err := t.env.Run(ctx, "open", open...)
	return err
}

// applicationFocus asks Launch Services, which needs no permission but cannot tell one window from another.
func (t terminal) applicationFocus(ctx context.Context) attention {
	bundle := detectBundleID(t.env)
	if bundle == "" || t.env.remote() {
		return unknown
	}
	front, _ := t.env.Run(ctx, "lsappinfo", "front")
	answer, err := t.env.Run(ctx, "lsappinfo", "info", "-only", "bundleid", front)
	if err == nil && !strings.Contains(answer, `"`+bundle+`"`) {
		return elsewhere
	}
	return unknown
}
