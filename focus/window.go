package focus

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/display"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/registry"
)

// errNoWindows marks a terminal that has no window within reach: a console, SSH, Windows.
var errNoWindows = errors.New("the agent's terminal has no window on a desktop here")

type window struct {
	id, title string
	active    bool
}

// manager is a desktop that can list the windows of a process.
type manager interface {
	windowsOf(ctx context.Context, pid int) ([]window, error)
	activate(ctx context.Context, id string) error
}

// managers are in the order to try. Under Wayland, X11 still serves the terminals that run on XWayland.
func (t terminal) managers() []manager {
	var managers []manager
	switch {
	case t.env.Remote() || t.env["WSL_DISTRO_NAME"] != "" && t.env["WINDOWID"] == "":
		return nil
	case t.env["SWAYSOCK"] != "":
		return []manager{sway{t.env}}
	case t.env["HYPRLAND_INSTANCE_SIGNATURE"] != "":
		return []manager{hyprland{t.env}}
	case t.onWayland("KDE"):
		managers = append(managers, doTool{t.env, "kdotool"})
	}
	if t.env["DISPLAY"] != "" {
		managers = append(managers, doTool{t.env, "xdotool"})
	}
	return managers
}

func (t terminal) onWayland(desktop string) bool {
	return t.env["WAYLAND_DISPLAY"] != "" && strings.Contains(strings.ToUpper(t.env["XDG_CURRENT_DESKTOP"]), desktop)
}

// windows belong to the nearest ancestor that has any, which is the emulator. Its pid is returned with them.
func (t terminal) windows(ctx context.Context, desktop manager) ([]window, int, error) {
	for ancestor := range proc.Lineage(t.pid) {
		found, err := desktop.windowsOf(ctx, ancestor.PID)
		if err != nil {
			return nil, 0, err
		}
		if index := slices.IndexFunc(found, func(w window) bool { return w.id == t.env["WINDOWID"] }); index >= 0 {
			return found[index : index+1], ancestor.PID, nil
		}
		if len(found) > 0 {
			return found, ancestor.PID, nil
		}
	}
	return nil, 0, nil
}

// raiseWindow finds the window by process. Where that leaves several, or the desktop
// knows only titles, the terminal is given title for a moment.
func (t terminal) raiseWindow(ctx context.Context, title string) error {
	var failures []error
	for _, desktop := range t.managers() {
		found, emulator, err := t.windows(ctx, desktop)
		if len(found) == 0 {
			failures = append(failures, err)
			continue
		}
		chosen := found[0]
		if len(found) > 1 {
			// Without a match, as for a tab in the background, any window of the emulator is the best there is.
			_ = t.whileTitled(ctx, title, func() (bool, error) {
				found, err := desktop.windowsOf(ctx, emulator)
				index := slices.IndexFunc(found, func(w window) bool { return strings.Contains(w.title, title) })
				if index >= 0 {
					chosen = found[index]
				}
				return index >= 0, err
			})
		}
		return desktop.activate(ctx, chosen.id)
	}

	var err error
	switch {
	case len(failures) == 0 && (t.env["WAYLAND_DISPLAY"] == "" || t.env["WSL_DISTRO_NAME"] != "" || t.env.Remote()):
		return errNoWindows
	case t.env["WINDOWID"] != "" && t.env["DISPLAY"] != "": // for an emulator that hides its pid
		err = doTool{t.env, "xdotool"}.activate(ctx, t.env["WINDOWID"])
	case t.onWayland("GNOME"):
		err = t.whileTitled(ctx, title, func() (bool, error) { return activateInGNOME(ctx, t.env, title) })
	case t.env["WAYLAND_DISPLAY"] != "" && !t.onWayland("KDE"):
		err = t.whileTitled(ctx, title, func() (bool, error) { return activateInWlroots(ctx, t.env, title) })
	default:
		err = errors.New("no window belongs to the agent's terminal")
	}
	if err == nil {
		return nil
	}
	return errors.Join(append(failures, err)...)
}

// whileTitled retitles the terminal until found says so, or for a second. The old title comes back from the terminal's
// title stack. Ghostty has no such stack, and goes back to its own title when it is given an empty one.
func (t terminal) whileTitled(ctx context.Context, title string, found func() (bool, error)) error {
	const push, pop, tries, pause = "\x1b[22;2t", "\x1b[23;2t", 10, 100 * time.Millisecond
	if err := display.WriteTTY(t.tty, push+"\x1b]2;"+title+"\a"); err != nil {
		return fmt.Errorf("cannot mark the terminal's window: %w", err)
	}
	defer func() { _ = display.WriteTTY(t.tty, "\x1b]2;\a"+pop) }()
	for range tries {
		if ok, err := found(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
	return errors.New("no window shows the title that the agent's terminal was given")
}

// attention is what the desktop says of a terminal's window.
type attention int

const (
	unknown attention = iota
	focused
	elsewhere
)

func (t terminal) focus(ctx context.Context, config *registry.Config) attention {
	if runtime.GOOS == "darwin" {
		return t.applicationFocus(ctx, config)
	}
	for _, desktop := range t.managers() {
		found, _, _ := t.windows(ctx, desktop)
		switch {
		case len(found) == 0:
		case len(found) == 1 && found[0].active:
			return focused
		default:
			// One process may serve many windows. That one of them is active does not show that the agent's is.
			return elsewhere
		}
	}
	return unknown
}

// showEmulatorPane selects the terminal's own tab and split in WezTerm or kitty. Their remote control may be off.
func (t terminal) showEmulatorPane(ctx context.Context) (shown bool) {
	if id := t.env["WEZTERM_PANE"]; id != "" {
		_, err := t.env.Run(ctx, "wezterm", "cli", "--no-auto-start", "activate-pane", "--pane-id", id)
		shown = err == nil
	}
	if id, socket := t.env["KITTY_WINDOW_ID"], t.env["KITTY_LISTEN_ON"]; id != "" && socket != "" {
		_, err := t.env.Run(ctx, "kitty", "@", "--to", socket, "focus-window", "--match", "id:"+id)
		shown = shown || err == nil
	}
	return shown
}
