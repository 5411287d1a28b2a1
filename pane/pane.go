package pane

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// ErrUnfocused marks a pane that zellij 0.43 cannot reach until a person focuses it.
var ErrUnfocused = errors.New("zellij before 0.44 reaches only the focused pane")

// Capture is what a pane shows.
type Capture struct {
	Ref Ref
	// Styled has escape codes, except from zellij 0.43, which gives none.
	Styled string
	// InMode is true in tmux's copy mode and its like. Styled is the live screen all the same.
	InMode bool
	// InputOff is true when tmux drops what is typed into the pane.
	InputOff bool
	// Sessions are the tmux sessions that share the pane, the oldest first. Ref names that one. It is empty if there is only one.
	Sessions []string
}

// Key is a key by its tmux name. A digit or an ASCII letter is its own name. "C-" before a small letter adds Ctrl,
// and "M-" before any key adds Alt.
type Key string

// The keys that have names.
const (
	Enter     Key = "Enter"
	Escape    Key = "Escape"
	Tab       Key = "Tab"
	Up        Key = "Up"
	Down      Key = "Down"
	Right     Key = "Right"
	Backspace Key = "BSpace"
	EraseLine Key = "C-u"
	Bang      Key = "!"
)

// Capture reads the visible rows and up to lines of scrollback. Its Ref is usable even after an error.
func (r Ref) Capture(ctx context.Context, lines int) (Capture, error) {
	if err := cmp.Or(r.findProgram(), ctx.Err()); err != nil {
		return Capture{Ref: r}, err
	}
	if r.Kind == Zellij {
		styled, err := r.zellijDump(ctx, lines)
		return Capture{Ref: r, Styled: styled}, err
	}
	limit := time.Hour
	if deadline, set := ctx.Deadline(); set {
		limit = time.Until(deadline)
	}
	return r.beginTmuxCapture(lines)(limit)
}

// Pending is a capture under way. It must be called once, and then waits for at most limit.
type Pending func(limit time.Duration) (Capture, error)

// BeginCapture is Capture for a caller that has other work to do meanwhile.
func (r Ref) BeginCapture(lines int) Pending {
	if r.Kind == Tmux && r.findProgram() == nil {
		return r.beginTmuxCapture(lines)
	}
	ctx, cancel := context.WithCancel(context.Background())
	result := sync.OnceValues(func() (Capture, error) { return r.Capture(ctx, lines) })
	go func() { _, _ = result() }()
	return func(limit time.Duration) (Capture, error) {
		defer cancel()
		defer time.AfterFunc(limit, cancel).Stop()
		return result()
	}
}

// Paste leaves copy mode and sends text, without its control characters, as one bracketed paste.
func (r Ref) Paste(ctx context.Context, text string) error {
	if err := r.findProgram(); err != nil {
		return err
	}
	if r.Kind == Zellij {
		return r.zellijPaste(ctx, plain.Text(text))
	}
	return r.tmuxPaste(ctx, plain.Text(text))
}

// Press leaves copy mode and sends one key, to this pane alone.
func (r Ref) Press(ctx context.Context, key Key) error {
	sequence := key.sequence()
	if sequence == "" {
		return fmt.Errorf("unknown key %q", key)
	}
	if err := r.findProgram(); err != nil {
		return err
	}
	if r.Kind == Zellij {
		return r.zellijWrite(ctx, sequence)
	}
	return r.tmuxPress(ctx, key)
}

func (k Key) sequence() string {
	switch k {
	case Enter:
		return "\r"
	case Escape:
		return "\x1b"
	case Tab:
		return "\t"
	case Up:
		return "\x1b[A"
	case Down:
		return "\x1b[B"
	case Right:
		return "\x1b[C"
	case Backspace:
		return "\x7f"
	}
	const small = "abcdefghijklmnopqrstuvwxyz"
	if letter, ok := strings.CutPrefix(string(k), "C-"); ok && len(letter) == 1 && strings.Contains(small, letter) {
		return string(rune(letter[0] - 'a' + 1))
	}
	if rest, ok := strings.CutPrefix(string(k), "M-"); ok && Key(rest).sequence() != "" {
		return "\x1b" + Key(rest).sequence()
	}
	if len(k) == 1 && strings.Contains(small+"0123456789!", strings.ToLower(string(k))) {
		return string(k)
	}
	return ""
}

func (r *Ref) findProgram() (err error) {
	if r.Kind != Tmux && r.Kind != Zellij || r.ID == "" {
		return errors.New("the agent is in no tmux or zellij pane")
	}
	if r.Program == "" {
		r.Program, err = exec.LookPath(r.Kind)
	}
	return err
}

func (r Ref) command(ctx context.Context, args ...string) *exec.Cmd {
	return proc.Command(ctx, r.Program, args...)
}

// output runs a multiplexer's client; an error has what that said.
func (r Ref) output(ctx context.Context, cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// The client has succeeded even if its server, which may be busy or may have been started by it, still holds its pipes.
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", r.failure(cmp.Or(ctx.Err(), err), stderr.Bytes())
	}
	return stdout.String(), nil
}

func (r Ref) failure(err error, said []byte) error {
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return fmt.Errorf("%s did not answer: %w", r.Kind, err)
	}
	return fmt.Errorf("%s: %s (%w)", r.Kind, plain.Clip(plain.Line(string(said)), 200), err)
}

// lastRows keeps the end of text, whose rows end in newlines.
func lastRows(text string, count int) string {
	rows := strings.SplitAfter(strings.TrimSuffix(text, "\n"), "\n")
	return strings.Join(rows[max(len(rows)-count, 0):], "") + "\n"
}
