// Package display reaches the desktop and the terminal of an agent, which need not be those of this process.
package display

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// Env holds the display variables of one agent or terminal.
type Env map[string]string

// Run runs a program with these display variables in place of this process's, and returns its trimmed output.
func (e Env) Run(ctx context.Context, program string, args ...string) (string, error) {
	cmd := proc.Command(ctx, program, args...)
	names := spool.DisplayVariables()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
	for name, value := range e {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", &RunError{filepath.Base(program), lastLine(stderr.String()), cmp.Or(ctx.Err(), err)}
	}
	return strings.TrimSpace(stdout.String()), nil
}

// RunError is a program's failure.
type RunError struct {
	Program string
	// Said is the last line of its standard error.
	Said string
	Err  error
}

func (e *RunError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %v: %s", e.Program, e.Err, e.Said), ": ")
}

func (e *RunError) Unwrap() error { return e.Err }

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return plain.Clip(plain.Line(text[strings.LastIndexByte(text, '\n')+1:]), 300)
}

// Graphical is true where there is an X11 or Wayland display.
func (e Env) Graphical() bool { return e["DISPLAY"] != "" || e["WAYLAND_DISPLAY"] != "" }

// Remote is true at the far end of SSH.
func (e Env) Remote() bool { return e["SSH_TTY"] != "" }

// EnvOf reads the display variables of another process, and nothing else of its environment.
func EnvOf(pid int, fallback Env) Env {
	_, entries := proc.CommandLine(pid)
	if len(entries) == 0 {
		return fallback
	}
	env, names := Env{}, spool.DisplayVariables()
	for _, entry := range entries {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(names, name) {
			env[name] = value
		}
	}
	return env
}
