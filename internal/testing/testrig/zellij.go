package testrig

import (
	"fmt"
	"os"
	"strings"
)

// ZellijSession is a zellij session whose one client is attached inside a tmux pane, so that it is also the nested case.
// The embedded Pane shows and types what a person at that client would.
type ZellijSession struct {
	Pane
	Name string
	// Sockets is the folder of zellij's sockets.
	Sockets string
}

// StartZellij runs a shell command in the first pane, terminal_0, of a new session.
func (h *Home) StartZellij(name, command string) ZellijSession {
	h.T.Helper()
	_ = os.Symlink(Need(h.T, "zellij"), h.Path+"/zellij")
	config := h.Write(h.Root+"/zellij.kdl", `show_startup_tips false
show_release_notes false
session_serialization false
pane_frames false
default_mode "locked"
`)
	layout := h.Write(h.Root+"/"+name+".kdl", fmt.Sprintf("layout {\n pane command=\"sh\" {\n  args \"-c\" %q\n }\n}\n", command))
	h.Setenv("TMPDIR", h.Root+"/run") // for zellij's log
	z := ZellijSession{Name: name, Sockets: h.Root + "/run/zellij"}
	z.Pane = h.StartPane("outer-"+name, "zellij", "--config", config, "--new-session-with-layout", layout, "--session", name)
	z.awaitFocus("terminal_0")
	return z
}

func (z ZellijSession) action(args ...string) string {
	return z.home.Exec(z.home.Command("timeout", append([]string{"5", "zellij", "--session", z.Name, "action"}, args...)...)).Stdout
}

func (z ZellijSession) awaitFocus(pane string) {
	z.home.T.Helper()
	Eventually(z.home.T, "zellij to focus "+pane, func() bool { return strings.Contains(z.action("list-clients"), pane) })
}

// LookAway opens a shell in a second tab, and leaves the focus there.
func (z ZellijSession) LookAway() {
	z.home.T.Helper()
	z.action("new-tab", "--layout", z.home.Write(z.home.Root+"/shell.kdl", "layout {\n pane\n}\n"))
	z.awaitFocus("terminal_1")
}

// LookBack focuses the first pane again.
func (z ZellijSession) LookBack() {
	z.home.T.Helper()
	z.action("go-to-tab", "1")
	z.awaitFocus("terminal_0")
}
