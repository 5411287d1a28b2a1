// Package steer drives an agent's pane. It reads the screen before every key, and confirms what it sent.
package steer

import (
	"context"
	"errors"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// Agent is a client and its pane.
type Agent struct {
	Pane    pane.Ref
	Process proc.ID
}

// Command is one use of `send`.
type Command struct {
	// Text is the option's number for choose.
	Verb, Text string
	// Raw lets text start with "!", which the client runs as a shell command.
	Raw bool
	// Named is the open prompt that --prompt names.
	Named *wake.Prompt
	// Awaited is the oldest prompt that the relay believes open. It can be stale.
	Awaited *wake.Prompt
}

// Witness reports the agent's events. Each method blocks until its event has come, since Run began
// or since it last returned, or until ctx ends.
type Witness interface {
	// Submitted waits for UserPromptSubmit.
	Submitted(ctx context.Context) error
	// Cleared waits for the SessionStart of /clear.
	Cleared(ctx context.Context) error
}

// Run carries out a command. Only snapshot returns lines. The caller lets one command at a time into a pane.
func Run(ctx context.Context, a Agent, c Command, w Witness) (lines []string, err error) {
	if err := fleet.CheckSend(c.Verb, c.Text); err != nil {
		return nil, err
	}
	if err := refuseShell(fleet.AsTyped(c.Text), c.Raw); err != nil {
		return nil, err
	}
	d := &driver{Agent: a, witness: w}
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

func refuseShell(text string, raw bool) error {
	if strings.HasPrefix(text, "!") && !raw {
		return errors.New(`text that starts with "!" runs as a shell command, with no permission check; pass --raw if you mean that`)
	}
	return nil
}
