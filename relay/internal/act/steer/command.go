// Package steer drives an agent's pane. It reads the screen before every key, and confirms what it sent.
package steer

import (
	"context"
	"fmt"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// Agent is a client and its pane.
type Agent struct {
	Pane    pane.Ref
	Process proc.ID
	// Terminal is the screen part of the adapter for the client's program.
	Terminal program.Terminal
	// Transcript leads the adapter to the user's own keys.
	Transcript string
	// Hidden, if set, says why the pane shows something else than the agent just now.
	Hidden func() error
	// Advance, if set, is called before each step of an answer that must not be made twice. Its error stops the step.
	Advance func(journal.AnswerStage) error
}

// Command is one use of `send`.
type Command struct {
	// Text is the option's number for choose.
	Verb, Text string
	// Raw lets text start with the key that makes the client run it as a shell command.
	Raw bool
	// Named is the open prompt that --prompt names.
	Named *wake.Prompt
	// Awaited is the oldest prompt that the relay believes open. It can be stale.
	Awaited *wake.Prompt
	// Working is true if the relay believes that a turn runs. It can be stale.
	Working bool
	// BeforeKeys, if set, is called before each key and paste.
	BeforeKeys func()
}

// Witness reports the agent's events. Each method blocks until its event has come, since Run began
// or since it last returned, or until ctx ends.
type Witness interface {
	// Submitted waits for the agent to report a prompt.
	Submitted(ctx context.Context) error
	// Cleared waits for the agent to report a new, empty conversation.
	Cleared(ctx context.Context) error
}

// Run carries out a command. Only snapshot returns lines. The caller lets one command at a time into a pane.
func Run(ctx context.Context, a Agent, c Command, w Witness) (lines []string, err error) {
	if err := fleet.CheckSend(c.Verb, c.Text); err != nil {
		return nil, err
	}
	d := newDriver(a)
	d.witness, d.beforeKeys = w, c.BeforeKeys
	if err := d.refuseShell(fleet.AsTyped(c.Text), c.Raw); err != nil {
		return nil, err
	}
	switch c.Verb {
	case fleet.VerbSnapshot:
		return d.snapshot(ctx)
	case fleet.VerbType:
		return nil, d.typeText(ctx, fleet.AsTyped(c.Text), c.Awaited)
	case fleet.VerbClearThen:
		return nil, d.clearThen(ctx, c)
	case fleet.VerbEsc:
		return nil, d.escape(ctx, c)
	}
	return nil, d.pick(ctx, c)
}

func (d *driver) refuseShell(text string, raw bool) error {
	if _, isShell := d.shellCommand(text); isShell && !raw {
		return fmt.Errorf("text that starts with %q runs as a shell command, with no permission check; pass --raw if you mean that", d.habits.ShellKey)
	}
	return nil
}

// shellCommand is what text would run in the program's shell mode.
func (d *driver) shellCommand(text string) (command string, isShell bool) {
	command, isShell = strings.CutPrefix(text, string(d.habits.ShellKey))
	return command, isShell && d.habits.ShellKey != ""
}

// isLocal is true for text that the program runs by itself, without the model. A path such as /usr/bin is no command.
func (d *driver) isLocal(text string) bool {
	_, isShell := d.shellCommand(text)
	name, isCommand := strings.CutPrefix(strings.Fields(text)[0], d.habits.CommandPrefix)
	return isShell || isCommand && d.habits.CommandPrefix != "" && !strings.Contains(name, "/")
}
