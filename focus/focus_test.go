package focus

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

var otter = wake.Session{Handle: "a1", Label: "bold-otter", Cwd: "/src/shop"}

func focusOn(t *testing.T, origin spool.Origin) error {
	return Agent(t.Context(), origin, otter, registry.Defaults())
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

// hiddenPane is an agent's pane that is neither its window's active one, nor in its session's current window.
func hiddenPane(h *testrig.Home, session string) *pane.Ref {
	agent := h.StartPane(session, "cat")
	h.Tmux("split-window", "-t", agent.ID, "cat", ";", "resize-pane", "-Z", ";", "new-window", "-t", session, "cat")
	return agent.Ref()
}

// shownIn is the pane that a client has in front.
func shownIn(h *testrig.Home, client testrig.Terminal) string {
	_, rest, _ := strings.Cut(h.Tmux("list-clients", "-F", "#{client_tty} #{pane_id}"), client.TTY+" ")
	id, _, _ := strings.Cut(rest, "\n")
	return id
}

func processOf(pid int) proc.ID {
	info, _ := proc.Lookup(pid)
	return info.ID
}

func TestTmuxMovesTheRightClient(t *testing.T) {
	h := testrig.NewBareHome(t)
	agent := hiddenPane(h, "work")
	other := h.StartPane("other", "cat")
	origin := spool.Origin{Pane: agent}
	wantError(t, focusOn(t, origin), "no terminal is attached")

	desk := h.Attach("other")
	phone := h.Attach("other", "SSH_TTY=/dev/pts/99")
	if err := focusOn(t, origin); err != nil || shownIn(h, desk) != agent.ID || shownIn(h, phone) != other.ID {
		t.Errorf("%v: the desk shows %s, and SSH %s", err, shownIn(h, desk), shownIn(h, phone))
	}

	h.Tmux("switch-client", "-c", desk.TTY, "-t", "other")
	near := h.Attach("work")
	h.Tmux("select-window", "-t", "work:1")
	if err := focusOn(t, origin); err != nil || shownIn(h, near) != agent.ID || shownIn(h, desk) != other.ID {
		t.Errorf("%v: the client on the session shows %s, and the other %s", err, shownIn(h, near), shownIn(h, desk))
	}

	t.Setenv("TMUX", agent.Socket+",1,0")
	view := tmuxView{places: []tmuxPlace{{session: "$0"}}, clients: []tmuxClient{{pid: phone.PID, session: "$1"}, {pid: near.PID, session: "$0"}}}
	if chosen := (tmux{*agent}).choose(view); chosen.pid != phone.PID {
		t.Error("a key pressed over SSH moves the client at the desk")
	}

	agent.ServerPID++
	wantError(t, focusOn(t, origin), "is gone")
	agent.Socket += "-gone"
	wantError(t, focusOn(t, origin), "does not answer")
}

func TestX11RaisesTheClientsWindow(t *testing.T) {
	h := testrig.NewBareHome(t)
	h.StartX()
	agent := hiddenPane(h, "work")
	right := h.StartXterm("60x10+0+0", "tmux", "attach", "-t", "work")
	testrig.Eventually(t, "the client", func() bool { return h.Tmux("list-clients") != "" })
	h.Output("xdotool", "set_desktop_for_window", right, "1")
	wrong := h.StartXterm("60x10+500+0", "sh", "-c", "echo $$ >pid; exec cat")
	// The pane's variables name the window that started the server.
	env := h.DisplayEnv()
	env["WINDOWID"] = wrong
	origin, longAgo := spool.Origin{Pane: agent, Env: env}, time.Now().Add(-time.Hour)
	raises := func(origin spool.Origin, window string) {
		t.Helper()
		if err := focusOn(t, origin); err != nil {
			t.Fatal(err)
		}
		testrig.Eventually(t, "the window to be raised", func() bool { return h.ActiveWindow() == window })
		testrig.Eventually(t, "the agent to count as watched", func() bool { return Watched(t.Context(), origin, registry.Defaults(), longAgo) })
	}
	raises(origin, right)

	testrig.Eventually(t, "the shell", func() bool { return strings.HasSuffix(h.Read(h.Project+"/pid"), "\n") })
	pid, _ := strconv.Atoi(strings.TrimSpace(h.Read(h.Project + "/pid")))
	bare := spool.Origin{Process: processOf(pid), Env: env}
	if Watched(t.Context(), bare, registry.Defaults(), longAgo) {
		t.Error("an agent in a window behind counts as watched")
	}
	raises(bare, wrong)
	if Watched(t.Context(), origin, registry.Defaults(), longAgo) {
		t.Error("a pane in a window behind counts as watched")
	}

	// One process with two windows and no WINDOWID, as with GNOME Terminal.
	owner := h.Output("xdotool", "getwindowpid", wrong)
	h.Output("xprop", "-id", right, "-f", "_NET_WM_PID", "32c", "-set", "_NET_WM_PID", owner)
	title := h.Output("xdotool", "getwindowname", wrong)
	h.Output("xdotool", "windowactivate", "--sync", right)
	if err := focusOn(t, spool.Origin{Process: bare.Process, Env: h.DisplayEnv()}); err != nil {
		t.Fatal(err)
	}
	testrig.Eventually(t, "the window with its old title", func() bool {
		return h.ActiveWindow() == wrong && h.Output("xdotool", "getwindowname", wrong) == title
	})

	// An emulator that hides its pid.
	h.Output("xdotool", "windowactivate", "--sync", right)
	if err := focusOn(t, spool.Origin{Env: env}); err != nil {
		t.Fatal(err)
	}
	testrig.Eventually(t, "the window of WINDOWID", func() bool { return h.ActiveWindow() == wrong })
}

func TestAgentsOutOfReach(t *testing.T) {
	h := testrig.NewBareHome(t)
	console := h.StartTerminal("cat")
	origin := spool.Origin{Process: processOf(console.PID)}
	wantError(t, focusOn(t, origin), "no window")
	wantError(t, Agent(t.Context(), origin, wake.Session{Headless: true}, registry.Defaults()), "without a terminal")
	if AgentTTY(origin) != console.TTY || OuterTTY(t.Context(), origin) != console.TTY || Watched(t.Context(), origin, registry.Defaults(), time.Time{}) {
		t.Error("a console is the agent's terminal, but no evidence of a person")
	}
	origin.Process.Start++
	wantError(t, focusOn(t, origin), "has ended")
	if origin.Pane = (&pane.Ref{TTY: console.TTY}); AgentTTY(origin) != "" {
		t.Error("an ended agent still has a terminal")
	}
}

func TestZellijFindsTheTabAndPane(t *testing.T) {
	h := testrig.NewBareHome(t)
	program := testrig.Need(t, "zellij")
	h.Setenv("ZELLIJ_SOCKET_DIR", h.Root+"/z")
	h.Write(h.Dir+"/.config/zellij/config.kdl", "show_startup_tips false\nshow_release_notes false\nsession_serialization false\n")
	layout := h.Write(h.Root+"/layout.kdl", `layout {
 tab { pane command="cat"; }
 tab { pane command="cat"; pane command="sh" { args "-c" "echo $ZELLIJ_PANE_ID >id; exec cat"; }; }
}`)
	client := h.StartTerminal(fmt.Sprintf("%s --session work --new-session-with-layout %s", program, layout))
	testrig.Eventually(t, "the agent's pane", func() bool { return strings.HasSuffix(h.Read(h.Project+"/id"), "\n") })
	h.Adopt()
	z := zellij{pane.Ref{Kind: pane.Zellij, Program: program, Socket: h.Root + "/z", Session: "work", ID: "terminal_" + strings.TrimSpace(h.Read(h.Project+"/id"))}}
	origin := spool.Origin{Pane: &z.Ref}
	inFront := func() string { panes, _ := z.focusedPanes(t.Context()); return strings.Join(panes, ",") }
	testrig.Eventually(t, "the first tab", func() bool { return inFront() == "terminal_0" })
	if Watched(t.Context(), origin, registry.Defaults(), time.Time{}) {
		t.Error("a pane in another tab counts as watched")
	}

	if err := focusOn(t, origin); err != nil || inFront() != z.ID {
		t.Fatalf("%v: %s is in front", err, inFront())
	}
	testrig.Eventually(t, "the pane to count as watched", func() bool { return Watched(t.Context(), origin, registry.Defaults(), time.Time{}) })
	testrig.Eventually(t, "the client's terminal", func() bool { return OuterTTY(t.Context(), origin) == client.TTY })

	agent := z.ID
	z.ID = "terminal_99"
	wantError(t, focusOn(t, origin), "is gone")
	if inFront() != agent {
		t.Errorf("a failed search left %s in front", inFront())
	}
}

func FuzzParseView(f *testing.F) {
	f.Add("pane|7|%1|$0|@0\nclient|8|/dev/pts/1|/dev/pts/1|$0|%1|17|attached,focused\nclient|")
	f.Fuzz(func(t *testing.T, output string) {
		view := tmux{pane.Ref{ID: "%1", ServerPID: 7}}.parseView(output)
		if len(view.places) > strings.Count(output, "|7|%1|") {
			t.Errorf("%q gives %+v", output, view)
		}
	})
}
