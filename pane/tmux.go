package pane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// tmuxFacts ends with names that may hold spaces. A session's name has no colon and no dot.
// Its verb is the pane's id. For a shared pane, session_name may be any of its sessions, so they are all listed.
const tmuxFacts = "#{pid} #{pane_pid} #{pane_height} #{alternate_on} #{pane_in_mode} #{pane_input_off} #{pane_tty} #{session_name}" +
	"#{?#{||:#{window_linked},#{session_grouped}},#{S:#{W:#{P:#{?#{==:#{pane_id},%s},.#{session_id} #{session_name},}}}},}:#{window_name}"

func (r Ref) tmux(ctx context.Context, stdin string, args ...string) (string, error) {
	// Without -u, a client in an ASCII locale is sent "_" for other characters.
	cmd := r.command(ctx, append([]string{"-u", "-S", r.Socket}, args...)...)
	if stdin != "" {
		cmd.Stdin = strings.NewReader(stdin)
	}
	return r.output(ctx, cmd)
}

func (r Ref) beginTmuxCapture(lines int) Pending {
	end := "end-" + strconv.FormatUint(rand.Uint64(), 36) // no row of the pane can pass for it
	await := proc.Begin(end, r.Program, "-u", "-S", r.Socket,
		"display-message", "-p", "-t", r.ID, strings.Replace(tmuxFacts, "%s", r.ID, 1), ";",
		"capture-pane", "-p", "-e", "-t", r.ID, "-S", strconv.Itoa(-max(lines, 0)), ";",
		"display-message", "-p", end)
	return func(limit time.Duration) (Capture, error) {
		output, said, err := await(limit)
		if err != nil {
			return Capture{Ref: r}, r.failure(err, said)
		}
		return r.parseTmux(string(output))
	}
}

// Title is what the program in a tmux pane last called its terminal.
func (r Ref) Title(ctx context.Context) (string, error) {
	if r.Kind != Tmux {
		return "", errors.ErrUnsupported
	}
	if err := r.findProgram(); err != nil {
		return "", err
	}
	title, err := r.tmux(ctx, "", "display-message", "-p", "-t", r.ID, "#{pane_title}")
	return strings.TrimSuffix(title, "\n"), err
}

func (r Ref) parseTmux(output string) (Capture, error) {
	const server, panePID, height, alternate, inMode, inputOff, tty, session = 0, 1, 2, 3, 4, 5, 6, 7
	header, styled, _ := strings.Cut(output, "\n")
	facts := strings.SplitN(header, " ", session+1)
	if len(facts) <= session {
		return Capture{Ref: r}, fmt.Errorf("tmux did not describe pane %s", r.ID)
	}
	if facts[server] != strconv.Itoa(r.ServerPID) {
		return Capture{Ref: r}, fmt.Errorf("tmux was restarted, so %s is another pane now", r.ID)
	}
	r.TTY = facts[tty]
	r.Session, r.Window, _ = strings.Cut(facts[session], ":")
	reported, shared, _ := strings.Cut(r.Session, ".")
	sessions := oldestFirst(shared)
	r.Session = append(sessions, reported)[0]
	r.PID, _ = strconv.Atoi(facts[panePID])
	if facts[alternate] == "1" {
		// The history above an alternate screen is what ran before the agent.
		rows, _ := strconv.Atoi(facts[height])
		styled = lastRows(styled, max(rows, 0))
	}
	return Capture{Ref: r, Styled: styled, InMode: facts[inMode] != "0", InputOff: facts[inputOff] == "1", Sessions: sessions}, nil
}

// oldestFirst reads a list of session ids and names, such as "$10 viewer.$2 main".
func oldestFirst(list string) []string {
	sessions := strings.FieldsFunc(list, func(r rune) bool { return r == '.' })
	slices.SortFunc(sessions, func(a, b string) int {
		return cmp.Or(strings.IndexByte(a, ' ')-strings.IndexByte(b, ' '), strings.Compare(a, b))
	})
	for i, session := range sessions {
		_, sessions[i], _ = strings.Cut(session, " ")
	}
	return sessions
}

// tmuxPaste passes text on stdin, since tmux takes an argument's trailing ";" for a separator.
// A paste is not copied to synchronized panes, but in copy mode it would lose its brackets.
func (r Ref) tmuxPaste(ctx context.Context, text string) error {
	if text == "" {
		return nil
	}
	buffer := fmt.Sprintf("wakerelay-%d-%s", os.Getpid(), r.ID)
	_, err := r.tmux(ctx, text,
		"copy-mode", "-q", "-t", r.ID, ";",
		"load-buffer", "-b", buffer, "-", ";",
		"copy-mode", "-q", "-t", r.ID, ";",
		"paste-buffer", "-p", "-r", "-d", "-b", buffer, "-t", r.ID)
	return err
}

// tmuxPress takes the pane out of synchronize-panes for the one key. The server runs the list without a break.
func (r Ref) tmuxPress(ctx context.Context, key Key) error {
	send := fmt.Sprintf("send-keys -t %s %s", r.ID, key)
	alone := fmt.Sprintf(`set -p -t %[1]s synchronize-panes off ; %[2]s ; set -pu -t %[1]s synchronize-panes ; `+
		`if -F -t %[1]s "#{pane_synchronized}" "" "set -p -t %[1]s synchronize-panes on"`, r.ID, send)
	_, err := r.tmux(ctx, "",
		"copy-mode", "-q", "-t", r.ID, ";",
		"if-shell", "-F", "-t", r.ID, "#{pane_synchronized}", alone, send)
	return err
}
