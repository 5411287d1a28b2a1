// Package command delivers wakes to a program: any orchestrator, or OpenClaw's CLI.
package command

import (
	"context"
	"encoding/json"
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

const (
	defaultTimeout = 15 * time.Minute
	// maxArgument is under Linux's limit for one argument. Stdin has the whole wake.
	maxArgument = 100 << 10
	// maxOutput is how much of the end of each output stream is kept.
	maxOutput = 256 << 10
)

type command struct{ setup delivery.Setup }

// New makes a destination of type command. The setup's Host must be a delivery.Keeper.
func New(setup delivery.Setup) delivery.Destination { return &command{setup} }

func (c *command) Traits() delivery.Traits {
	return delivery.Traits{Concurrency: 1, Timeout: defaultTimeout}
}

// Render gives a message in a destination's format, with a final newline.
func Render(destination registry.Destination, m delivery.Message) string {
	if destination.Format != registry.FormatJSON {
		return m.Wake.Text(m.TextOptions(destination))
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(m.Wake) // it has just been read from JSON
	return out.String()
}

func (c *command) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	text := Render(c.setup.Destination, m)
	fill := strings.NewReplacer("{message}", plain.Clip(text, maxArgument), "{id}", m.Wake.ID, "{agent_id}", plain.Line(m.Wake.Session.AgentID))
	return c.run(ctx, text, func(string) []string {
		argv := []string{c.setup.Command[0]}
		for _, argument := range c.setup.Command[1:] {
			argv = append(argv, fill.Replace(argument))
		}
		return argv
	})
}

// run gives the program a complete file on stdin, so that a relay that dies never hands over half a wake.
func (c *command) run(ctx context.Context, text string, argv func(file string) []string) delivery.Result {
	file, err := inputFile(c.setup.Dirs.Spool(), text)
	if overflow := c.setup.Dirs.Overflow(); err != nil && files.MakePrivateDir(overflow) == nil {
		file, err = inputFile(overflow, text)
	}
	if err != nil {
		return delivery.Result{Outcome: delivery.Again, Detail: err.Error()}
	}
	defer os.Remove(file.Name())
	defer file.Close()
	words := argv(file.Name())
	if !slices.Contains(words, file.Name()) {
		_ = os.Remove(file.Name()) // then not even a kill leaves it behind
	}
	cmd := proc.Command(ctx, registry.ExpandHome(words[0]), words[1:]...)
	var stdout, stderr tail
	cmd.Stdin, cmd.Stdout, cmd.Stderr = file, &stdout, &stderr
	cmd.Env = append(launch.Environment(c.setup.Programs), "WAKERELAY_CHILD=1")
	cmd.Dir, _ = os.UserHomeDir()
	if err = cmd.Start(); err == nil {
		deadline, _ := ctx.Deadline()
		forget := note(c.setup.Dirs, cmd.Process.Pid, deadline)
		err = cmd.Wait()
		forget()
		if proc.GroupRuns(cmd.Process) {
			endBy(c.setup.Host.(delivery.Keeper), cmd.Process, deadline, func() {})
		}
	}
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return delivery.Result{Output: stdout.data}
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return delivery.Result{Outcome: delivery.Again, Detail: "ended at its timeout"}
	}
	said := strings.TrimSpace(secrets.Mask(string(stderr.data)))
	said = plain.Clip(plain.Line(said[strings.LastIndexByte(said, '\n')+1:]), 300)
	return delivery.Result{Outcome: delivery.Again, Detail: strings.TrimSuffix(fmt.Sprintf("%v: %s", err, said), ": "), Output: stdout.data}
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

// Decision reads a {"decision":"block","reason":…} that is all of an orchestrator's reply, or its last line, fenced or not.
// It looks nowhere else, since a reply may quote the agent's own text.
func Decision(output []byte) (reason string, found bool) {
	text := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(string(output)), "```"))
	_, fenced, _ := strings.Cut(text, "```json")
	for _, candidate := range []string{text, fenced, text[strings.LastIndexByte(text, '\n')+1:]} {
		var reply struct{ Decision, Reason string }
		if json.Unmarshal([]byte(candidate), &reply) == nil {
			return reply.Reason, reply.Decision == "block" && strings.TrimSpace(reply.Reason) != ""
		}
	}
	return "", false
}
