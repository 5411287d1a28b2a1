package pane_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/pane"
)

func TestRealZellijInsideTmux(t *testing.T) {
	t.Parallel()
	h := testrig.NewBareHome(t)
	p := newProbe(h, "agent", "seq 300; echo 한글")
	z := h.StartZellij("app", "exec agent")
	ref := p.await().Ref
	if want := (pane.Ref{Kind: pane.Zellij, Program: h.Path + "/zellij", Socket: z.Sockets, Session: "app", ID: "terminal_0"}); ref != want {
		t.Fatalf("got %+v, want %+v", ref, want)
	}
	z.Await("ready")
	must(t, ref.Holds(p.Process))
	for lines, want := range map[int][2]string{0: {"\n290\n", "\n250\n"}, 100: {"\n200\n", "\n100\n"}} {
		c, err := ref.Capture(t.Context(), lines)
		must(t, err)
		if !strings.Contains(c.Styled, "한글") || !strings.Contains(c.Styled, want[0]) || strings.Contains(c.Styled, want[1]) {
			t.Errorf("%d lines: %q", lines, c.Styled)
		}
	}
	text := "--two\nlines 한글 " + strings.Repeat("x", 99000)
	must(t, ref.Paste(t.Context(), text))
	must(t, ref.Press(t.Context(), pane.Enter))
	p.receives(pasted(text) + "\r")

	unreachable := func(says string) {
		t.Helper()
		c, err := ref.Capture(t.Context(), 0)
		for _, err := range []error{err, ref.Paste(t.Context(), "stray"), ref.Press(t.Context(), pane.Enter)} {
			if wantError(t, err, says); !errors.Is(err, pane.ErrUnfocused) || c.Styled != "" {
				t.Errorf("got %v and %q", err, c.Styled)
			}
		}
	}
	z.LookAway()
	unreachable("which is terminal_1")
	if strings.Contains(z.Screen(), "stray") {
		t.Error("the focused pane got the text")
	}
	z.LookBack()
	testrig.Kill(z.PID)
	testrig.Eventually(t, "the client to leave", func() bool {
		_, err := ref.Capture(t.Context(), 0)
		return err != nil
	})
	unreachable("nobody is attached")
	p.receives(pasted(text) + "\r")

	ref.Session = "gone"
	_, err := ref.Capture(t.Context(), 0)
	wantError(t, err, "not found")
}

func TestTmuxInsideRealZellij(t *testing.T) {
	t.Parallel()
	h := testrig.NewBareHome(t)
	p := newProbe(h, "agent", "")
	h.StartZellij("app", "unset TMUX; exec tmux -f /dev/null -S "+h.Root+"/inner new-session agent")
	if ref := p.await().Ref; ref.Kind != pane.Tmux || ref.Socket != h.Root+"/inner" {
		t.Errorf("got %+v", ref)
	}
}

// newZellij takes the command lines of 0.44 that name a pane. Any other is a usage error, or would reach the focused pane.
// The server refuses terminal_4 with the status of a usage error, and says nothing about other unknown panes.
const newZellij = `[ "$1 $2 $ZELLIJ_SOCKET_DIR" = "--session=app action /sockets" ] || { echo "Session not found" >&2; exit 1; }
shift 2; action=$1 pane= full= ansi=; shift
while [ $# -gt 0 ]; do case $action:$1 in
	*:--pane-id) pane=$2; shift 2;;
	dump-screen:--full) full=history; shift;;
	dump-screen:--ansi) ansi='\033[2m'; shift;;
	*:--) shift; break;;
	*:-*|dump-screen:*) echo "error: unexpected argument '$1'" >&2; exit 2;;
	*) break;;
esac; done
[ -n "$pane" ] || { echo "reached the focused pane" >&2; exit 1; }
[ "$pane" != terminal_4 ] || { echo "Pane with id Terminal(4) not found" >&2; exit 2; }
[ "$pane" = terminal_3 ] || exit 0
case $action:$# in
	dump-screen:0) printf "$full${ansi}screen\n";;
	paste:1) printf '\033[200~%s\033[201~' "$1" >>"$0.typed";;
	write:*) for code; do printf "\\$(printf %o "$code")" >>"$0.typed"; done;;
	*) exit 2;;
esac`

func TestZellijWithPaneIDs(t *testing.T) {
	t.Parallel()
	h := testrig.NewBareHome(t)
	ref := pane.Ref{Kind: pane.Zellij, Program: h.Script("zellij", newZellij), Socket: "/sockets", Session: "app", ID: "terminal_3"}
	for lines, want := range map[int]string{0: "\x1b[2mscreen\n", 9: "history\x1b[2mscreen\n"} {
		if c, err := ref.Capture(t.Context(), lines); err != nil || c.Styled != want {
			t.Errorf("got %q, %v", c.Styled, err)
		}
	}
	must(t, ref.Paste(t.Context(), "--flag\nline"))
	must(t, ref.Press(t.Context(), pane.Down))
	if got := h.Read(ref.Program + ".typed"); got != pasted("--flag\nline")+"\x1b[B" {
		t.Errorf("got %q", got)
	}
	for id, says := range map[string]string{"terminal_9": "nothing for pane terminal_9", "terminal_4": "Terminal(4) not found"} {
		ref.ID = id
		_, err := ref.Capture(t.Context(), 0)
		for _, err := range []error{err, ref.Paste(t.Context(), "lost"), ref.Press(t.Context(), pane.Enter)} {
			wantError(t, err, says)
		}
	}
}

func BenchmarkZellijCapture(b *testing.B) {
	h := testrig.NewBareHome(b)
	p := newProbe(h, "agent", "seq 200")
	h.StartZellij("app", "exec agent")
	ref := p.await().Ref
	for b.Loop() {
		_, err := ref.Capture(b.Context(), 100)
		must(b, err)
	}
}
