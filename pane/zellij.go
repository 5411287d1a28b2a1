package pane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const terminalPrefix = "terminal_"

func (r Ref) zellij(ctx context.Context, action ...string) (string, error) {
	cmd := r.command(ctx, append([]string{"--session=" + r.Session, "action"}, action...)...)
	cmd.Env = append(os.Environ(), "ZELLIJ_SOCKET_DIR="+r.Socket)
	return r.output(ctx, cmd)
}

// lacksPaneIDs is true when zellij rejected the command line, as 0.43 does with --pane-id, having done nothing.
// The exit status alone does not tell: from 0.44, a refusal by the server has the same one.
func lacksPaneIDs(err error) bool {
	exit, exited := errors.AsType[*exec.ExitError](err)
	return exited && exit.ExitCode() == 2 && strings.Contains(err.Error(), "'--pane-id' which wasn't expected")
}

// requireFocus passes only if every attached client is on this pane, as 0.43 acts for one of them.
func (r Ref) requireFocus(ctx context.Context) error {
	// Two actions at once, such as a hook's and the relay's, can leave one with no answer, not even the header.
	const mostTries = 4
	for try := 1; ; try++ {
		output, err := r.zellij(ctx, "list-clients")
		if err != nil {
			return err
		}
		if strings.TrimSpace(output) != "" || try == mostTries {
			return r.parseFocus(output)
		}
	}
}

func (r Ref) parseFocus(clients string) error {
	attached := false
	for row := range strings.Lines(clients) {
		fields := strings.Fields(row)
		if len(fields) < 2 || !isNumber(fields[0]) {
			continue
		}
		if fields[1] != r.ID {
			return fmt.Errorf("%w, which is %s; the agent is in %s", ErrUnfocused, fields[1], r.ID)
		}
		attached = true
	}
	if !attached {
		return fmt.Errorf("%w, and nobody is attached to session %q", ErrUnfocused, r.Session)
	}
	return nil
}

func (r Ref) zellijDump(ctx context.Context, lines int) (string, error) {
	dump := []string{"dump-screen"}
	if lines > 0 {
		dump = append(dump, "--full")
	}
	styled, err := r.zellijDumpByID(ctx, dump...)
	if lacksPaneIDs(err) {
		styled, err = r.zellijDumpFocused(ctx, dump)
	}
	if err != nil || lines <= 0 {
		return styled, err
	}
	// A dump does not say where the scrollback ends.
	const screenRows = 60
	return lastRows(styled, lines+screenRows), nil
}

func (r Ref) zellijDumpByID(ctx context.Context, dump ...string) (string, error) {
	styled, err := r.zellij(ctx, append(dump, "--pane-id", r.ID, "--ansi")...)
	if err == nil && styled == "" {
		err = fmt.Errorf("zellij shows nothing for pane %s", r.ID)
	}
	return styled, err
}

func (r Ref) zellijDumpFocused(ctx context.Context, dump []string) (string, error) {
	if err := r.requireFocus(ctx); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "wakerelay-dump")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "screen")
	if _, err := r.zellij(ctx, append(dump, path)...); err != nil {
		return "", err
	}
	// The focus may have moved meanwhile.
	if err := r.requireFocus(ctx); err != nil {
		return "", err
	}
	text, err := os.ReadFile(path)
	return string(text), err
}

func (r Ref) zellijPaste(ctx context.Context, text string) error {
	return r.zellijType(ctx, []string{"paste", "--pane-id", r.ID, "--", text}, []string{"write-chars", "--", "\x1b[200~" + text + "\x1b[201~"})
}

func (r Ref) zellijWrite(ctx context.Context, sequence string) error {
	var codes []string
	for _, code := range []byte(sequence) {
		codes = append(codes, strconv.Itoa(int(code)))
	}
	return r.zellijType(ctx, append([]string{"write", "--pane-id", r.ID}, codes...), append([]string{"write"}, codes...))
}

// zellijType runs action, or on 0.43 focusedAction. It looks at the pane first,
// because zellij reports success for typing into a pane that does not exist.
func (r Ref) zellijType(ctx context.Context, action, focusedAction []string) error {
	_, err := r.zellijDumpByID(ctx, "dump-screen")
	if lacksPaneIDs(err) {
		action, err = focusedAction, r.requireFocus(ctx)
	}
	if err == nil {
		_, err = r.zellij(ctx, action...)
	}
	return err
}
