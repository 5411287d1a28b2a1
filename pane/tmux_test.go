package pane_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
)

func inTmux(h *testrig.Home, name, draw string) *probe {
	p := newProbe(h, name, draw)
	h.StartPane(name, name).Await("ready")
	return p.await()
}

func TestTmuxCapture(t *testing.T) {
	t.Setenv("LC_ALL", "C")
	h := testrig.NewBareHome(t)
	p := inTmux(h, "agent", `seq 100; printf '\033[2m한글 ❯\033[0m\n'`)
	inTmux(h, "other", "echo elsewhere")
	h.Tmux("rename-session", "-t", "agent", "한 two; words")
	h.Tmux("copy-mode", "-t", p.Ref.ID)
	for lines, first := range map[int]string{0: "63\n", 10: "53\n", 500: "1\n"} {
		c, err := p.Ref.Capture(t.Context(), lines)
		must(t, err)
		if !strings.HasPrefix(c.Styled, first) || !strings.Contains(c.Styled, "\x1b[2m한글 ❯") || !c.InMode {
			t.Errorf("%d lines: %+v", lines, c)
		}
		if r := c.Ref; r.Session != "한 two; words" || r.PID != p.Process.PID || !strings.HasPrefix(r.TTY, "/dev/") || r.Program == "" {
			t.Errorf("incomplete: %+v", r)
		}
	}

	full := inTmux(h, "full", `seq 100; printf '\033[?1049h\033[Hdrawn\n'`)
	c, err := full.Ref.Capture(t.Context(), 100)
	if got := plain.Line(c.Styled); err != nil || got != "drawn ready" {
		t.Errorf("what ran before a full-screen agent is not its scrollback: %q, %v", got, err)
	}
}

func TestTmuxCaptureFailures(t *testing.T) {
	t.Parallel()
	h := testrig.NewBareHome(t)
	good := inTmux(h, "agent", "").Ref
	for says, change := range map[string]func(*pane.Ref){
		"restarted":         func(r *pane.Ref) { r.ServerPID++ },
		"can't find pane":   func(r *pane.Ref) { r.ID = "%99" },
		"no-such-socket":    func(r *pane.Ref) { r.Socket = h.Root + "/no-such-socket" },
		"no tmux or zellij": func(r *pane.Ref) { *r = pane.Ref{} },
	} {
		ref := good
		change(&ref)
		c, err := ref.Capture(t.Context(), 0)
		if wantError(t, err, says); c.Styled != "" || c.Ref.ID != ref.ID {
			t.Errorf("%s: %+v", says, c)
		}
	}
	good.Program = h.Script("hung", "sleep 600")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := good.Capture(ctx, 0); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestTmuxTypesIntoOnePane(t *testing.T) {
	t.Parallel()
	h := testrig.NewBareHome(t)
	p, twin := inTmux(h, "agent", ""), inTmux(h, "twin", "")
	h.Tmux("join-pane", "-s", twin.Ref.ID, "-t", p.Ref.ID)
	h.Tmux("set", "-w", "-t", p.Ref.ID, "synchronize-panes", "on")
	want := ""
	for _, text := range []string{"-a #{pid} $(b) 한글;", "two\nlines", strings.Repeat("long ", 20000)} {
		h.Tmux("copy-mode", "-t", p.Ref.ID)
		must(t, p.Ref.Paste(t.Context(), text+"\x1b[201~\r"))
		h.Tmux("copy-mode", "-t", p.Ref.ID)
		must(t, p.Ref.Press(t.Context(), pane.Enter))
		want += pasted(text) + "\r"
	}
	for _, key := range []pane.Key{pane.Escape, pane.Tab, pane.Down, pane.Right, pane.Backspace, pane.EraseLine, pane.Bang, "2"} {
		must(t, p.Ref.Press(t.Context(), key))
	}
	want += "\x1b\t\x1b[B\x1b[C\x7f\x15!2"
	wantError(t, p.Ref.Press(t.Context(), "x ; y"), "unknown key")
	p.receives(want)
	if left := h.Tmux("list-buffers") + h.Tmux("show", "-p", "-t", p.Ref.ID); left != "" {
		t.Errorf("left behind: %s", left)
	}

	// The same where the panes, not their window, have the option.
	h.Tmux("set", "-wu", "-t", p.Ref.ID, "synchronize-panes")
	for _, id := range []string{p.Ref.ID, twin.Ref.ID} {
		h.Tmux("set", "-p", "-t", id, "synchronize-panes", "on")
	}
	must(t, p.Ref.Press(t.Context(), "3"))
	h.Tmux("send-keys", "-t", p.Ref.ID, "both")
	twin.receives("both")
}

func TestHolds(t *testing.T) {
	t.Parallel()
	h := testrig.NewBareHome(t)
	p, other := inTmux(h, "agent", ""), inTmux(h, "other", "")
	c, err := p.Ref.Capture(t.Context(), 0)
	must(t, err)
	must(t, c.Ref.Holds(p.Process))
	wantError(t, c.Ref.Holds(other.Process), "another terminal")
	wantError(t, c.Ref.Holds(proc.ID{}), "not known")
	wantError(t, c.Ref.Holds(proc.ID{PID: p.Process.PID, Start: p.Process.Start + 1}), "exited")

	// As in an editor's terminal: below the pane's program and with its variables, but on another terminal.
	inner := newProbe(h, "inner", "")
	h.StartPane("editor", testrig.Need(t, "script"), "-qc", "inner", "/dev/null")
	c, err = inner.await().Ref.Capture(t.Context(), 0)
	must(t, err)
	wantError(t, c.Ref.Holds(inner.Process), "another terminal")
}

func BenchmarkTmuxCapture(b *testing.B) {
	ref := inTmux(testrig.NewBareHome(b), "agent", "seq 200").Ref
	for b.Loop() {
		_, err := ref.Capture(b.Context(), 100)
		must(b, err)
	}
}

func TestKeysHaveGoneOutThoughTheServerKeepsTheClientsPipes(t *testing.T) {
	h := testrig.NewBareHome(t)
	ref := pane.Ref{Kind: pane.Tmux, ID: "%0", Program: h.Script("lingering", "HOME="+h.Dir+" sleep 60 &")}
	must(t, errors.Join(ref.Paste(t.Context(), "text"), ref.Press(t.Context(), pane.Enter)))
}
