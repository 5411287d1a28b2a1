package focus

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/wakerelay/wakerelay/internal/system/display"
	"github.com/wakerelay/wakerelay/registry"
)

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
	// ghosttyScript takes the name of the property to compare.
	ghosttyScript = `on run argv
	tell application id "com.mitchellh.ghostty"
		repeat with t in terminals
			if %s of t is item 1 of argv then
				focus t
				return "found"
			end if
		end repeat
	end tell
end run`
)

// raiseApplication picks the window where the application can be scripted, which the user may forbid, and brings the application forward regardless.
func (t terminal) raiseApplication(ctx context.Context, config *registry.Config, folder, title string) error {
	if t.env.Remote() {
		return errNoWindows
	}
	bundle := t.env.BundleID(config.Focus.BundleID)
	open := []string{"-b", bundle}
	switch bundle {
	case "":
		return errors.New("the terminal application is not known; set bundle_id under [focus]")
	case display.AppleTerminal:
		_, _ = t.env.Run(ctx, "osascript", "-e", terminalScript, t.tty)
	case display.ITerm:
		_, _ = t.env.Run(ctx, "osascript", "-e", iTermScript, t.tty)
	case display.Ghostty:
		t.selectInGhostty(ctx, title)
	default:
		// An editor raises the window that has the folder open.
		if t.env["TERM_PROGRAM"] == "vscode" && strings.HasPrefix(folder, "/") {
			open = append(open, folder)
		}
	}
	_, err := t.env.Run(ctx, "open", open...)
	return err
}

// selectInGhostty finds the terminal by its device. Up to 1.3.1 Ghostty tells scripts only the title.
func (t terminal) selectInGhostty(ctx context.Context, title string) {
	selectBy := func(property, value string) (bool, error) {
		answer, err := t.env.Run(ctx, "osascript", "-e", fmt.Sprintf(ghosttyScript, property), value)
		return answer == "found", err
	}
	if t.tty == "" {
		return
	}
	if found, _ := selectBy("tty", t.tty); !found {
		_ = t.whileTitled(ctx, title, func() (bool, error) { return selectBy("name", title) })
	}
}

// applicationFocus asks Launch Services, which needs no permission. It cannot tell one window from another,
// so the answer is never focused. On some machines it prints nothing, which is no evidence either way.
func (t terminal) applicationFocus(ctx context.Context, config *registry.Config) attention {
	bundle := t.env.BundleID(config.Focus.BundleID)
	if bundle == "" || t.env.Remote() {
		return unknown
	}
	front, _ := t.env.Run(ctx, "lsappinfo", "front")
	answer, _ := t.env.Run(ctx, "lsappinfo", "info", "-only", "bundleid", front)
	_, value, _ := strings.Cut(answer, `="`)
	if named, _, _ := strings.Cut(value, `"`); named != "" && !strings.EqualFold(named, bundle) {
		return elsewhere
	}
	return unknown
}
