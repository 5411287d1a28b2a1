// Package child runs a destination's program for one wake, and sees that it ends in time.
package child

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/internal/text/secrets"
	"github.com/wakerelay/wakerelay/registry"
)

// DefaultTimeout allows for a whole turn of an orchestrator.
const DefaultTimeout = 15 * time.Minute

// maxOutput is how much of the end of each output stream is kept.
const maxOutput = 4 << 20

// grace is the time between SIGTERM and SIGKILL. OpenClaw's turn runs on unless its CLI has time to abort it.
const grace = 5 * time.Second

// ErrTimedOut is a program that was ended at the destination's timeout.
var ErrTimedOut = errors.New("ended at its timeout")

// Command prepares a destination's program to run in the user's home folder, without the variables of any agent.
func Command(ctx context.Context, setup delivery.Setup, argv []string) *exec.Cmd {
	cmd := proc.Command(ctx, registry.ExpandHome(argv[0]), argv[1:]...)
	cmd.Cancel = func() error { return proc.EndGroup(cmd.Process, grace) }
	cmd.Env = append(launch.Environment(setup.Programs), "WAKERELAY_CHILD=1")
	cmd.Dir, _ = os.UserHomeDir()
	return cmd
}

// Run gives the program a complete file on stdin, so that a relay that dies never hands over half a wake.
// argv is told the file's name. The error is fit to be shown.
func Run(ctx context.Context, setup delivery.Setup, input string, argv func(file string) []string) (output string, err error) {
	file, err := inputFile(setup.Dirs.Spool(), input)
	if overflow := setup.Dirs.Overflow(); err != nil && files.MakePrivateDir(overflow) == nil {
		file, err = inputFile(overflow, input)
	}
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	words := argv(file.Name())
	if !slices.Contains(words, file.Name()) {
		_ = os.Remove(file.Name()) // then not even a kill leaves it behind
	}
	cmd := Command(ctx, setup, words)
	var stdout, stderr tail
	cmd.Stdin, cmd.Stdout, cmd.Stderr = file, &stdout, &stderr
	if err = cmd.Start(); err == nil {
		deadline, _ := ctx.Deadline()
		forget := note(setup.Dirs, cmd.Process.Pid, deadline)
		err = cmd.Wait()
		forget()
		if proc.GroupRuns(cmd.Process) {
			endBy(setup.Relay, cmd.Process, deadline, func() {})
		}
	}
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		err = nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = ErrTimedOut
	default:
		if said := cmp.Or(savedOnWindows(words), LastLine(string(stderr.data))); said != "" {
			err = fmt.Errorf("%w: %s", err, said)
		}
	}
	return string(stdout.data), err
}

// LastLine is the end of what a program said, made fit to be shown.
func LastLine(said string) string {
	said = strings.TrimSpace(secrets.Mask(said))
	return plain.Clip(plain.Line(said[strings.LastIndexByte(said, '\n')+1:]), 300)
}

func inputFile(dir, text string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "stdin-*.tmp")
	if err != nil {
		return nil, err
	}
	if _, err := file.WriteAt([]byte(text), 0); err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return file, nil
}

// tail keeps the end of what is written to it.
type tail struct{ data []byte }

func (t *tail) Write(more []byte) (int, error) {
	if t.data = append(t.data, more...); len(t.data) > 2*maxOutput {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-maxOutput:])]
	}
	return len(more), nil
}
