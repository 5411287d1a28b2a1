// Package steer drives an agent's pane. It reads the screen before every key, and confirms what it sent.
package steer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/wakerelay/wakerelay/internal/pane"
	"github.com/wakerelay/wakerelay/internal/plain"
	"github.com/wakerelay/wakerelay/internal/proc"
	"github.com/wakerelay/wakerelay/wake"
)

// The verbs.
const (
	Type      = "type"
	Choose    = "choose"
	Enter     = "enter"
	Esc       = "esc"
	Submit    = "submit"
	ClearThen = "clear_then"
	Snapshot  = "snapshot"
)

// MaxText is the most bytes that one command types. zellij takes them as one argument, which Linux limits to 128 KiB.
const MaxText = 100_000

// ErrNotNow marks a refusal that left nothing in the pane, and that may pass later.
var ErrNotNow = errors.New("not now")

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

// Verbs lists what Run does.
func Verbs() []string { return []string{Type, Choose, Enter, Esc, Submit, ClearThen, Snapshot} }

// Check finds mistakes of usage.
func (c Command) Check() error {
	switch {
	case !slices.Contains(Verbs(), c.Verb):
		return fmt.Errorf("unknown verb %q: use %s", c.Verb, strings.Join(Verbs(), ", "))
	case len(c.Text) > MaxText:
		return fmt.Errorf("the text has %d bytes, and the limit is %d: put it in a file, and send the path", len(c.Text), MaxText)
	case c.Verb == Type || c.Verb == ClearThen:
		if c.typed() == "" {
			return fmt.Errorf("%s needs text", c.Verb)
		}
	case c.Verb == Choose:
		if c.number() < 1 {
			return fmt.Errorf("choose needs an option's number, from 1, not %q", plain.Clip(c.Text, 40))
		}
	case c.Text != "":
		return fmt.Errorf("%s takes no text", c.Verb)
	}
	return nil
}

// typed is the text without control characters, and with nothing invisible in front to hide a "!".
func (c Command) typed() string {
	text := strings.TrimLeftFunc(plain.Text(c.Text), func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
	return strings.TrimSpace(text)
}

func (c Command) number() int {
	number, err := strconv.Atoi(strings.TrimSpace(c.Text))
	if err != nil {
		return 0
	}
	return number
}

// Run carries out a command. Only snapshot returns lines. The caller lets one command at a time into a pane.
func Run(ctx context.Context, a Agent, c Command, w Witness) (lines []string, err error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	if err := refuseShell(c.typed(), c.Raw); err != nil {
		return nil, err
	}
	d := &driver{Agent: a, witness: w}
	switch c.Verb {
	case Snapshot:
		return d.snapshot(ctx)
	case Type:
		return nil, d.typeText(ctx, c.typed(), c.Awaited)
	case ClearThen:
		return nil, d.clearThen(ctx, c)
	case Esc:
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
