package testrig

import (
	"os"
	"strconv"
	"strings"

	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
)

// Terminal is a pseudo-terminal without a window, which keeps all that it is sent.
type Terminal struct {
	home *Home
	log  string
	// PID is the program that runs in it.
	PID int
	TTY string
}

// StartTerminal runs a shell command in a new Terminal, with more variables.
func (h *Home) StartTerminal(command string, env ...string) Terminal {
	h.T.Helper()
	dir, err := os.MkdirTemp(h.Root, "terminal")
	h.check(err)
	log := dir + "/log"
	script := h.Command(Need(h.T, "script"), "-qfc", "stty rows 40 cols 120; echo $$ $(tty) >"+log+".id; exec "+command, log)
	script.Env = append(script.Env, env...)
	_, err = script.StdinPipe() // held open, or the program would read an end of file
	h.check(err)
	h.check(script.Start())
	h.T.Cleanup(func() { _ = script.Process.Kill(); _ = script.Wait() })
	Eventually(h.T, "the terminal", func() bool { return strings.HasSuffix(h.Read(log+".id"), "\n") })
	id := strings.Fields(h.Read(log + ".id"))
	pid, _ := strconv.Atoi(id[0])
	return Terminal{h, log, pid, id[1]}
}

// Received is every byte that was written to the terminal.
func (t Terminal) Received() string { return t.home.Read(t.log) }

// Attach attaches a tmux client, with more variables, to a session.
func (h *Home) Attach(session string, env ...string) Terminal {
	h.T.Helper()
	terminal := h.StartTerminal("tmux attach -t "+plain.Quote(session), env...)
	Eventually(h.T, "the client to attach", func() bool {
		return strings.Contains(h.Tmux("list-clients", "-F", "#{client_tty} "), terminal.TTY+" ")
	})
	return terminal
}

// Ref is the pane as a hook would record it.
func (p Pane) Ref() *pane.Ref {
	p.home.T.Helper()
	fields := strings.Fields(p.home.Tmux("display-message", "-p", "-t", p.ID, "#{socket_path} #{pid} #{session_name} #{pane_tty}"))
	server, _ := strconv.Atoi(fields[1])
	return &pane.Ref{Kind: pane.Tmux, Program: Need(p.home.T, "tmux"), Socket: fields[0], ServerPID: server, Session: fields[2], ID: p.ID, TTY: fields[3], PID: p.PID}
}

// Adopt gives the test's own process this user's variables, for code that reads them or finds programs on PATH.
func (h *Home) Adopt() {
	for _, entry := range h.Env {
		name, value, _ := strings.Cut(entry, "=")
		h.T.Setenv(name, value)
	}
}
