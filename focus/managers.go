package focus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/wakerelay/wakerelay/internal/system/display"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// doTool is xdotool, or kdotool, which gives KWin the same verbs.
type doTool struct {
	env     display.Env
	program string
}

func (d doTool) windowsOf(ctx context.Context, pid int) ([]window, error) {
	search := []string{"search"}
	if d.program == "kdotool" {
		// Without --all it takes windows that match the pid or the empty pattern, which is every window.
		search = append(search, "--all")
	}
	ids, err := d.env.Run(ctx, d.program, append(search, "--pid", strconv.Itoa(pid))...)
	if failure, ok := errors.AsType[*display.RunError](err); ok && exited(err) && !strings.Contains(failure.Said, "Failed") {
		return nil, nil // finding nothing is an exit status too
	}
	if err != nil || ids == "" {
		return nil, err
	}
	active, _ := d.env.Run(ctx, d.program, "getactivewindow")
	var windows []window
	for id := range strings.FieldsSeq(ids) {
		// Toolkits keep hidden windows, which are on no desktop.
		if _, err := d.env.Run(ctx, d.program, "get_desktop_for_window", id); err != nil && d.program == "xdotool" {
			continue
		}
		title, _ := d.env.Run(ctx, d.program, "getwindowname", id)
		windows = append(windows, window{id, title, id == active})
	}
	return windows, nil
}

func (d doTool) activate(ctx context.Context, id string) error {
	_, err := d.env.Run(ctx, d.program, "windowactivate", id)
	return err
}

func exited(err error) bool {
	_, ok := errors.AsType[*exec.ExitError](err)
	return ok
}

type sway struct{ env display.Env }

type swayNode struct {
	ID       int        `json:"id"`
	PID      int        `json:"pid"`
	Name     string     `json:"name"`
	Focused  bool       `json:"focused"`
	Nodes    []swayNode `json:"nodes"`
	Floating []swayNode `json:"floating_nodes"`
}

func (n swayNode) windowsOf(pid int) (windows []window) {
	if n.PID == pid {
		windows = append(windows, window{strconv.Itoa(n.ID), n.Name, n.Focused})
	}
	for _, child := range slices.Concat(n.Nodes, n.Floating) {
		windows = append(windows, child.windowsOf(pid)...)
	}
	return windows
}

func (s sway) windowsOf(ctx context.Context, pid int) ([]window, error) {
	root, err := runJSON[swayNode](ctx, s.env, "swaymsg", "-t", "get_tree")
	return root.windowsOf(pid), err
}

func (s sway) activate(ctx context.Context, id string) error {
	_, err := s.env.Run(ctx, "swaymsg", "[con_id="+id+"] focus")
	return err
}

type hyprland struct{ env display.Env }

type hyprlandClient struct {
	Address string `json:"address"`
	PID     int    `json:"pid"`
	Title   string `json:"title"`
	// Recency is 0 for the window that has the focus.
	Recency int `json:"focusHistoryID"`
}

func (h hyprland) windowsOf(ctx context.Context, pid int) ([]window, error) {
	clients, err := runJSON[[]hyprlandClient](ctx, h.env, "hyprctl", "-j", "clients")
	var windows []window
	for _, client := range clients {
		if client.PID == pid {
			windows = append(windows, window{client.Address, client.Title, client.Recency == 0})
		}
	}
	return windows, err
}

// activate tries the form of before 0.55, then the Lua one. hyprctl reports a refusal in words, not by its status.
func (h hyprland) activate(ctx context.Context, id string) error {
	if answer, _ := h.env.Run(ctx, "hyprctl", "dispatch", "focuswindow", "address:"+id); answer == "ok" {
		return nil
	}
	answer, err := h.env.Run(ctx, "hyprctl", "dispatch", fmt.Sprintf("hl.dsp.focus({ window = %q })", "address:"+id))
	if err == nil && answer != "ok" {
		err = fmt.Errorf("hyprctl: %s", plain.Clip(plain.Line(answer), 300))
	}
	return err
}

func runJSON[T any](ctx context.Context, env display.Env, program string, args ...string) (value T, err error) {
	output, err := env.Run(ctx, program, args...)
	if err == nil {
		err = json.Unmarshal([]byte(output), &value)
	}
	return value, err
}

func activateInWlroots(ctx context.Context, env display.Env, title string) (bool, error) {
	_, err := env.Run(ctx, "wlrctl", "toplevel", "focus", "title:"+title)
	if exited(err) {
		return false, nil
	}
	return err == nil, err
}

func activateInGNOME(ctx context.Context, env display.Env, title string) (found bool, err error) {
	bus, err := env.SessionBus(ctx)
	if err != nil {
		return false, err
	}
	defer bus.Close()
	err = bus.Object("org.gnome.Shell", "/de/lucaswerkmeister/ActivateWindowByTitle").
		CallWithContext(ctx, "de.lucaswerkmeister.ActivateWindowByTitle.activateBySubstring", 0, title).Store(&found)
	if err != nil {
		return false, fmt.Errorf("GNOME needs the extension Activate Window By Title: %w", err)
	}
	return found, nil
}
