// Package focus brings an agent's pane and its terminal's window to the front, and tells whether they already are.
//
// It works from the inside out: first the pane in tmux or zellij, then the emulator's own tab, then the desktop's window.
// Other programs call [Pane]. The remaining functions serve wakerelay, which knows more about where an agent runs.
package focus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/display"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	focusTimeout = 20 * time.Second
	// lookTimeout bounds what an alert waits for.
	lookTimeout = 2 * time.Second
)

// terminal is where a person sees an agent: a multiplexer's attached client, or else the agent's own process.
type terminal struct {
	// pid runs in it, so the emulator is among its ancestors. It is 0 when not known.
	pid int
	tty string
	// env is that process's. A pane's variables describe the terminal that started the multiplexer, which may be long gone.
	env display.Env
}

func terminalOf(pid int, tty string, fallback display.Env) terminal {
	if pid == 0 {
		return terminal{env: fallback}
	}
	return terminal{pid: pid, tty: tty, env: display.EnvOf(pid, fallback)}
}

// ownTerminal is the terminal of an agent outside a multiplexer.
func ownTerminal(origin spool.Origin) terminal {
	if _, running := origin.Process.Look(); !running {
		return terminal{env: origin.Env}
	}
	return terminal{pid: origin.Process.PID, tty: ttyOf(origin.Process.PID), env: origin.Env}
}

// Pane shows a pane in an attached client, and raises the window that holds that client.
func Pane(ctx context.Context, ref pane.Ref) error {
	return Agent(ctx, spool.Origin{Pane: &ref}, wake.Session{Handle: ref.ID, Label: ref.Kind}, registry.Defaults())
}

// Agent shows the agent's pane in an attached client, and raises the window that holds that client.
func Agent(ctx context.Context, origin spool.Origin, session wake.Session, config *registry.Config) error {
	if names.IsRemote(session.Handle) {
		return fmt.Errorf("it runs on %s, so it has no pane on this machine", session.Host)
	}
	ctx, cancel := context.WithTimeout(ctx, focusTimeout)
	defer cancel()
	var in terminal
	var err error
	switch {
	case session.Headless:
		return errors.New("the agent runs without a terminal")
	case origin.Pane == nil && origin.Process.Gone():
		return errors.New("the agent has ended")
	case origin.Shared:
		return errors.New("the agent runs in a daemon, so its terminal is not known")
	case origin.Pane == nil:
		in = ownTerminal(origin)
	case origin.Pane.Kind == pane.Zellij:
		in, err = zellij{*origin.Pane}.show(ctx, origin.Env)
	default:
		in, err = tmux{*origin.Pane}.show(ctx, origin.Env)
	}
	if err != nil {
		return err
	}

	inner := in.showEmulatorPane(ctx)
	title := plain.Line(fmt.Sprintf("[%s] %s", session.Handle, cmp.Or(session.Label, session.AgentID)))
	if runtime.GOOS == "darwin" {
		err = in.raiseApplication(ctx, config, session.Cwd, title)
	} else {
		err = in.raiseWindow(ctx, title)
	}
	switch {
	case origin.Pane == nil && errors.Is(err, errNoWindows) && inner:
		return nil
	case origin.Pane == nil:
		return err
	case err == nil || errors.Is(err, errNoWindows):
		return nil
	}
	return fmt.Errorf("the pane is selected, but its window is not raised: %w", err)
}

// Watched is true only on evidence that a person looks at the agent: its pane is on a terminal
// that had input since the given time, and whose window has the focus where that can be known.
func Watched(ctx context.Context, origin spool.Origin, config *registry.Config, since time.Time) bool {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	if origin.Pane == nil {
		// The agent reads reports of lost focus as input too, so input alone proves nothing.
		in := ownTerminal(origin)
		return display.LastInput(in.tty).After(since) && in.focus(ctx, config) == focused
	}
	var used []terminal
	if origin.Pane.Kind == pane.Zellij {
		used = zellij{*origin.Pane}.usedSince(ctx, origin.Env, since)
	} else {
		used = tmux{*origin.Pane}.usedSince(ctx, origin.Env, since)
	}
	for _, in := range used {
		if in.focus(ctx, config) != elsewhere && ctx.Err() == nil {
			return true
		}
	}
	return false
}

// AgentTTY is the device that the agent itself writes to, or "". Once its pane or process has gone,
// the same name may be someone else's terminal.
func AgentTTY(origin spool.Origin) string {
	if origin.Shared || origin.Process.Gone() {
		return ""
	}
	if origin.Pane != nil && origin.Pane.TTY != "" {
		return origin.Pane.TTY
	}
	return ownTerminal(origin).tty
}

// OuterTTY is the device of the emulator itself, past any multiplexer, or "" when nobody is attached.
func OuterTTY(ctx context.Context, origin spool.Origin) string {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	switch {
	case origin.Pane == nil:
		return ownTerminal(origin).tty
	case origin.Pane.Kind == pane.Zellij:
		return zellij{*origin.Pane}.outerTTY(ctx)
	}
	return tmux{*origin.Pane}.outerTTY(ctx)
}
