package focus

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/display"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
)

type tmux struct{ pane.Ref }

// tmuxView is where the pane is, and who is attached to its server.
type tmuxView struct {
	// places are several when the pane's window is linked into several sessions.
	places []tmuxPlace
	// clients has the one that was used last first.
	clients []tmuxClient
}

type tmuxPlace struct{ session, window string }

type tmuxClient struct {
	pid                int
	name, tty          string
	session, pane      string
	used               time.Time
	focused, isControl bool
}

func (t tmux) run(ctx context.Context, args ...string) (string, error) {
	return display.Env{}.Run(ctx, cmp.Or(t.Program, pane.Tmux), append([]string{"-u", "-S", t.Socket}, args...)...)
}

func (t tmux) view(ctx context.Context) (tmuxView, error) {
	output, err := t.run(ctx,
		"list-panes", "-a", "-F", "pane|#{pid}|#{pane_id}|#{session_id}|#{window_id}", ";",
		"list-clients", "-F", "client|#{client_pid}|#{client_name}|#{client_tty}|#{session_id}|#{pane_id}|#{client_activity}|#{client_flags}")
	if err != nil {
		return tmuxView{}, fmt.Errorf("the agent's tmux server does not answer: %w", err)
	}
	view := t.parseView(output)
	if len(view.places) == 0 {
		return view, fmt.Errorf("the agent's pane %s is gone", t.ID)
	}
	return view, nil
}

func (t tmux) parseView(output string) (view tmuxView) {
	for line := range strings.Lines(output) {
		switch f := strings.Split(strings.TrimSpace(line), "|"); {
		case f[0] == "pane" && len(f) == 5:
			// A restarted server gives the same ids to other panes.
			if f[2] == t.ID && (t.ServerPID == 0 || f[1] == strconv.Itoa(t.ServerPID)) {
				view.places = append(view.places, tmuxPlace{session: f[3], window: f[4]})
			}
		case f[0] == "client" && len(f) == 8 && f[3] != "": // without a tty it is a script
			pid, _ := strconv.Atoi(f[1])
			used, _ := strconv.ParseInt(f[6], 10, 64)
			flags := strings.Split(f[7], ",")
			view.clients = append(view.clients, tmuxClient{
				pid: pid, name: f[2], tty: f[3], session: f[4], pane: f[5], used: time.Unix(used, 0),
				focused: slices.Contains(flags, "focused"), isControl: slices.Contains(flags, "control-mode"),
			})
		}
	}
	slices.SortStableFunc(view.clients, func(a, b tmuxClient) int { return b.used.Compare(a.used) })
	return view
}

func (c tmuxClient) terminal(fallback display.Env) terminal {
	if c.isControl { // its tty carries tmux's protocol, which a stray sequence would break
		return terminalOf(c.pid, "", fallback)
	}
	return terminalOf(c.pid, c.tty, fallback)
}

// placeFor keeps a client in its session where that holds the pane.
func (v tmuxView) placeFor(client tmuxClient) (place tmuxPlace, there bool) {
	index := slices.IndexFunc(v.places, func(place tmuxPlace) bool { return place.session == client.session })
	return v.places[max(index, 0)], index >= 0
}

// choose picks the client to move: one at the desk, and the nearest to the pane, so that the least changes.
func (t tmux) choose(view tmuxView) tmuxClient {
	remote := func(client tmuxClient) bool { return client.terminal(nil).env.Remote() }
	// Someone who asks from inside this tmux, over SSH, is not at the desk.
	if last := view.clients[0]; strings.HasPrefix(os.Getenv("TMUX"), t.Socket+",") && remote(last) {
		return last
	}
	distance := func(client tmuxClient) (steps int) {
		if remote(client) {
			steps += 4
		}
		if _, there := view.placeFor(client); !there {
			steps += 2
		}
		if client.pane != t.ID {
			steps++
		}
		return steps
	}
	return slices.MinFunc(view.clients, func(a, b tmuxClient) int { return distance(a) - distance(b) })
}

func (t tmux) show(ctx context.Context, fallback display.Env) (terminal, error) {
	view, err := t.view(ctx)
	if err != nil {
		return terminal{}, err
	}
	var client tmuxClient
	if len(view.clients) > 0 {
		client = t.choose(view)
	}
	place, there := view.placeFor(client)
	commands := []string{"select-window", "-t", place.session + ":" + place.window, ";", "select-pane", "-t", t.ID}
	if client.name != "" && !there {
		commands = append(commands, ";", "switch-client", "-c", client.name, "-t", place.session)
	}
	if _, err := t.run(ctx, commands...); err != nil {
		return terminal{}, err
	}
	if client.name == "" {
		return terminal{}, fmt.Errorf("no terminal is attached to the agent's tmux; run: tmux -S %s attach -t %s", plain.Quote(t.Socket), plain.Quote(place.session))
	}
	return client.terminal(fallback), nil
}

func (t tmux) usedSince(ctx context.Context, fallback display.Env, since time.Time) []terminal {
	view, err := t.view(ctx)
	if err != nil {
		return nil
	}
	var used []terminal
	for _, client := range view.clients {
		if client.pane == t.ID && client.focused && client.used.After(since) {
			used = append(used, client.terminal(fallback))
		}
	}
	return used
}

// outerTTY is the terminal that was used last, whichever session it shows: the person is there.
func (t tmux) outerTTY(ctx context.Context) string {
	view, err := t.view(ctx)
	if index := slices.IndexFunc(view.clients, func(client tmuxClient) bool { return !client.isControl }); err == nil && index >= 0 {
		return view.clients[index].tty
	}
	return ""
}
