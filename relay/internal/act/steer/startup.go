package steer

import (
	"context"
	"fmt"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/pane"
)

// AtStartup is the Terminal of an agent that may show a start-up dialog, which it reads as a menu.
type AtStartup struct {
	program.Terminal
	Launch program.Launch
}

// Read implements program.Terminal.
func (t AtStartup) Read(capture pane.Capture) program.Screen {
	if dialog, blocked := t.Launch.Blocked(capture); blocked || len(dialog.Options) > 0 {
		return program.Screen{Menu: true, Options: dialog.Options, ContextPercent: -1}
	}
	return t.Terminal.Read(capture)
}

// pickAtStartup takes only an option that was named, because the highlighted one may trust a folder or end the agent.
func (d *driver) pickAtStartup(ctx context.Context, c Command, v view) error {
	number := fleet.OptionNumber(c.Text)
	switch {
	case c.Verb != fleet.VerbChoose && len(v.Options) > 0:
		return fmt.Errorf("a start-up dialog is open, so name an option with choose: %s", listOptions(v))
	case number > len(v.Options):
		return fmt.Errorf("option %d cannot be chosen: %s", number, listOptions(v))
	}
	if err := d.settle(ctx, v); err != nil {
		return err
	}
	offered := listOptions(v)
	for range v.Options {
		at := v.Selected().Number
		if at == number {
			break
		}
		key := pane.Down
		if at > number {
			key = pane.Up
		}
		var err error
		if v, err = d.step(ctx, key, lasting(func(v view) bool { return v.Selected().Number != at })); err != nil {
			return err
		}
	}
	if v.Selected().Number != number || listOptions(v) != offered {
		return unconfirmed("the dialog has changed, so Enter was not pressed", v, nil)
	}
	// The client may draw anything next, or exit.
	if _, err := d.step(ctx, pane.Enter, func(next view) bool { return next.state() != v.state() }); err != nil && !d.exits(ctx) {
		return err
	}
	return nil
}
