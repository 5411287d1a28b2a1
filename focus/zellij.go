package focus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/display"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
)

type zellij struct{ pane.Ref }

func (z zellij) action(ctx context.Context, args ...string) (string, error) {
	return display.Env{"ZELLIJ_SOCKET_DIR": z.Socket}.Run(ctx, cmp.Or(z.Program, pane.Zellij), append([]string{"--session=" + z.Session, "action"}, args...)...)
}

// focusedPanes has one pane for each attached client.
func (z zellij) focusedPanes(ctx context.Context) ([]string, error) {
	output, err := z.action(ctx, "list-clients")
	var panes []string
	for row := range strings.Lines(output) {
		if fields := strings.Fields(row); len(fields) > 1 && strings.Trim(fields[0], "0123456789") == "" {
			panes = append(panes, fields[1])
		}
	}
	if err == nil && len(panes) == 0 {
		err = fmt.Errorf("no terminal is attached to the agent's zellij; run: zellij attach %s", plain.Quote(z.Session))
	}
	return panes, err
}

func (z zellij) show(ctx context.Context, fallback display.Env) (terminal, error) {
	panes, err := z.focusedPanes(ctx)
	if err == nil && !slices.Contains(panes, z.ID) {
		err = z.goToPane(ctx, panes)
	}
	return z.client(fallback), err
}

// goToPane reads what zellij said, because a command that it does not know and a refusal by its server both exit with 2.
func (z zellij) goToPane(ctx context.Context, focused []string) error {
	_, err := z.action(ctx, "focus-pane-id", z.ID)
	failure, failed := errors.AsType[*display.RunError](err)
	switch {
	case !failed || strings.Contains(failure.Said, "already focused"):
		return nil
	case strings.Contains(failure.Said, "--help"): // A usage error ends with this advice.
		return z.search(ctx, focused)
	case strings.HasPrefix(failure.Said, "Pane") && strings.Contains(failure.Said, "not found"):
		return fmt.Errorf("the agent's pane %s is gone", z.ID)
	}
	return err
}

// search steps through the tabs and their panes: before 0.44.1 zellij can neither list a pane nor go to one.
// Each tab is left on the pane that it had.
func (z zellij) search(ctx context.Context, start []string) error {
	names, err := z.action(ctx, "query-tab-names")
	if err != nil {
		return err
	}
	home := 1
	for tab := 1; tab <= strings.Count(names, "\n")+1; tab++ {
		var seen [][]string
		for step := []string{"go-to-tab", strconv.Itoa(tab)}; ; step = []string{"focus-next-pane"} {
			if _, err := z.action(ctx, step...); err != nil {
				return err
			}
			panes, err := z.focusedPanes(ctx)
			if err != nil || slices.Contains(panes, z.ID) {
				return err
			}
			if slices.ContainsFunc(seen, func(earlier []string) bool { return slices.Equal(earlier, panes) }) {
				break
			}
			seen = append(seen, panes)
		}
		if slices.Equal(seen[0], start) {
			home = tab
		}
	}
	_, _ = z.action(ctx, "go-to-tab", strconv.Itoa(home))
	return fmt.Errorf("the agent's pane %s is gone, or floats hidden, where only zellij 0.44.1 and later can reach it", z.ID)
}

// client finds the process attached to the session, which zellij does not name:
// the one that has the session on its command line, or the only one.
func (z zellij) client(fallback display.Env) terminal {
	var all, named []int
	for _, pid := range processes() {
		if info, ok := proc.Lookup(pid); !ok || !strings.HasPrefix(info.Name, pane.Zellij) || ttyOf(pid) == "" {
			continue
		}
		args, environment := proc.CommandLine(pid)
		if slices.Contains(args, "--server") || slices.Contains(args, "action") || !z.servedFrom(environment) {
			continue
		}
		all = append(all, pid)
		if slices.Contains(args, z.Session) || slices.Contains(args, "--session="+z.Session) {
			named = append(named, pid)
		}
	}
	if len(named) == 0 && len(all) == 1 {
		named = all
	}
	if len(named) == 0 {
		return terminal{env: fallback}
	}
	pid := slices.MaxFunc(named, func(a, b int) int { return display.LastInput(ttyOf(a)).Compare(display.LastInput(ttyOf(b))) })
	return terminalOf(pid, ttyOf(pid), fallback)
}

// servedFrom is false for a client whose variables lead to another folder of sockets.
func (z zellij) servedFrom(environment []string) bool {
	for _, name := range []string{"ZELLIJ_SOCKET_DIR=", "XDG_RUNTIME_DIR="} {
		for _, entry := range environment {
			if dir, ok := strings.CutPrefix(entry, name); ok {
				return strings.HasPrefix(z.Socket+"/", filepath.Clean(dir)+"/")
			}
		}
	}
	return len(environment) > 0
}

func (z zellij) usedSince(ctx context.Context, fallback display.Env, since time.Time) []terminal {
	in := z.client(fallback)
	if !display.LastInput(in.tty).After(since) {
		return nil
	}
	// A row does not say whose it is, so all must agree.
	panes, err := z.focusedPanes(ctx)
	if err != nil || slices.ContainsFunc(panes, func(id string) bool { return id != z.ID }) {
		return nil
	}
	return []terminal{in}
}

func (z zellij) outerTTY(ctx context.Context) string {
	if _, err := z.focusedPanes(ctx); err != nil {
		return ""
	}
	return z.client(nil).tty
}
