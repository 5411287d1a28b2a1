package pane

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// Server is a tmux server or a zellij session, which need not run. Its fields are as in a Ref.
type Server struct {
	Kind    string `json:"kind"`
	Program string `json:"program,omitempty"`
	Socket  string `json:"socket"`
	// Session is set for zellij only.
	Session string `json:"session,omitempty"`
}

// Server is the one that holds the pane.
func (r Ref) Server() Server {
	server := Server{Kind: r.Kind, Program: r.Program, Socket: r.Socket}
	if r.Kind == Zellij {
		server.Session = r.Session
	}
	return server
}

// Servers lists the server that this process runs in, if there is one, and then the user's default tmux server.
func Servers() (servers []Server) {
	tmux, _ := exec.LookPath(Tmux)
	if own, inPane := FromEnv(proc.ID{}); inPane {
		own.Program = cmp.Or(own.Program, tmux)
		servers = append(servers, own.Server())
	}
	dir := cmp.Or(os.Getenv("TMUX_TMPDIR"), "/tmp")
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved // tmux does the same
	}
	return append(servers, Server{Kind: Tmux, Program: tmux, Socket: filepath.Join(dir, "tmux-"+strconv.Itoa(os.Getuid()), "default")})
}

// client is a Ref that can run the multiplexer's commands.
func (s Server) client() (r Ref, err error) {
	r = Ref{Kind: s.Kind, Program: s.Program, Socket: s.Socket, Session: s.Session}
	if _, missing := os.Stat(r.Program); missing != nil {
		r.Program, err = exec.LookPath(r.Kind)
	}
	return r, err
}

// Panes lists the panes of a tmux server.
func (s Server) Panes(ctx context.Context) ([]Ref, error) {
	r, err := s.client()
	if err != nil {
		return nil, err
	}
	output, err := r.tmux(ctx, "", "list-panes", "-a", "-F", "#{pid} #{pane_pid} #{pane_id}")
	var panes []Ref
	for row := range strings.Lines(output) {
		if _, err := fmt.Sscan(row, &r.ServerPID, &r.PID, &r.ID); err == nil {
			panes = append(panes, r)
		}
	}
	return panes, err
}

// Opening describes a new pane.
type Opening struct {
	// Session is the tmux session, which gets a further window if it exists. Title names the window, or the zellij pane.
	Session, Title string
	Dir            string
	// Command is run without a shell, and must have at least two words.
	Command []string
	// Env is the environment of a server that has to be started.
	Env []string
}

// Open runs a command in a new pane, and starts the server if need be. It leaves tmux's focus where it is.
func (s Server) Open(ctx context.Context, opening Opening) error {
	r, err := s.client()
	if err != nil {
		return err
	}
	if r.Kind == Zellij {
		return r.zellijOpen(ctx, opening)
	}
	if err := os.MkdirAll(filepath.Dir(r.Socket), 0o700); err != nil { // A reboot takes this folder away.
		return err
	}
	// A server that is just leaving takes the first try with it.
	const mostTries = 3
	for try := 1; ; try++ {
		if err := r.tmuxOpen(ctx, opening); err == nil || try == mostTries || ctx.Err() != nil {
			return err
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func (r Ref) tmuxOpen(ctx context.Context, opening Opening) error {
	// Names are read as formats, and tmux itself replaces the dots and colons in a session's.
	literal := strings.NewReplacer("#", "##").Replace
	session := strings.NewReplacer(".", "_", ":", "_").Replace(opening.Session)
	args := []string{"new-session", "-d", "-x", "160", "-y", "50", "-s", literal(session)}
	listed, _ := r.tmux(ctx, "", "list-sessions", "-F", "#{session_id} #{session_name}") // fails while no server runs
	for row := range strings.Lines(listed) {
		if id, name, _ := strings.Cut(strings.TrimSuffix(row, "\n"), " "); name == session {
			args = []string{"new-window", "-d", "-t", id + ":"}
		}
	}
	args = append(append(args, "-n", literal(opening.Title), "--"), opening.Command...)
	for i, arg := range args {
		if start, separates := strings.CutSuffix(arg, ";"); separates {
			args[i] = start + `\;`
		}
	}
	cmd := r.command(ctx, append([]string{"-u", "-S", r.Socket}, args...)...)
	cmd.Dir, cmd.Env = opening.Dir, opening.Env // The pane gets the client's folder, whose name tmux then never reads.
	_, err := r.output(ctx, cmd)
	return err
}

func (r Ref) zellijOpen(ctx context.Context, opening Opening) error {
	if _, err := r.zellij(ctx, "query-tab-names"); err != nil {
		cmd := r.command(ctx, "attach", "--create-background", "--", r.Session)
		cmd.Dir, cmd.Env = opening.Dir, append(opening.Env[:len(opening.Env):len(opening.Env)], "ZELLIJ_SOCKET_DIR="+r.Socket)
		if _, err := r.output(ctx, cmd); err != nil {
			return err
		}
	}
	_, err := r.zellij(ctx, append([]string{"new-pane", "--close-on-exit", "--name=" + opening.Title, "--"}, opening.Command...)...)
	return err
}

// Linger keeps a tmux pane readable after its program has ended. Turning that off closes a pane whose program has.
func (r Ref) Linger(ctx context.Context, on bool) (err error) {
	switch {
	case r.Kind != Tmux:
	case on:
		_, err = r.tmux(ctx, "", "set-option", "-p", "-t", r.ID, "remain-on-exit", "on")
	default:
		ours := fmt.Sprintf("#{==:#{pid},%d}", r.ServerPID)
		_, err = r.tmux(ctx, "", "if-shell", "-F", "-t", r.ID, ours,
			fmt.Sprintf(`set -pu -t %[1]s remain-on-exit ; if -F -t %[1]s "#{pane_dead}" "kill-pane -t %[1]s"`, r.ID))
	}
	return err
}

// AwaitEnd waits, at no cost, until a tmux server ends. It is true if that was because its last pane had closed.
func (s Server) AwaitEnd(ctx context.Context) (emptied bool) {
	r, err := s.client()
	if err != nil {
		return false
	}
	// A server that ends lets all waiting clients go on. One that was told to end drops them before the pause is over.
	said, _ := r.tmux(ctx, "", "wait-for", "wakerelay-server-end", ";", "run-shell", "-d", "0.05", ";", "display-message", "-p", "emptied")
	return strings.TrimSpace(said) == "emptied"
}
