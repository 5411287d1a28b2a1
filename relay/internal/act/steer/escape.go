package steer

import (
	"context"
	"errors"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/pane"
)

// escape is the way out of any screen, so it goes even to one that cannot be read.
func (d *driver) escape(ctx context.Context, c Command) error {
	if c.Working {
		// A program may report a prompt before it has begun the turn, and would ignore the key until then.
		_, _ = d.await(ctx, max(drawTime, min(d.habits.LoadTime, effectTime)), func(v view) bool { return v.Busy || v.readable() && !v.Input })
	}
	v, err := d.prepare(ctx, func(v view) bool { return c.checkNamed(v) == nil })
	if err != nil {
		return err
	}
	if err := c.checkNamed(v); err != nil {
		return err
	}
	switch {
	case v.Aside != nil:
		return d.leaveAside(ctx, v)
	case v.Inline() != nil:
		refusal, err := optionFor(v, fleet.Deny)
		if err != nil {
			return err
		}
		return d.answerInline(ctx, v, refusal.Key)
	case v.choosing():
		if err := d.settle(ctx, v); err != nil {
			return err
		}
		_, err = d.step(ctx, pane.Escape, changedFrom(v))
		return err
	case v.Busy:
		return d.interrupt(ctx, v)
	case v.Inserting:
		_, err = d.step(ctx, pane.Escape, lasting(func(v view) bool { return v.readable() && !v.Inserting }))
		return err
	}
	if err := d.press(ctx, pane.Escape); err != nil {
		return failedToSend(err)
	}
	// A key that follows too soon would be read as Alt with that key.
	_, _ = d.await(ctx, settleTime, changedFrom(v))
	return nil
}

// leaveAside follows the adapter's keys back to the main thread's input.
func (d *driver) leaveAside(ctx context.Context, v view) error {
	if v.Aside.Back == "" {
		return notNow("%s; only a person at the pane can leave it now", v)
	}
	const mostKeys = 20
	for range mostKeys {
		if err := d.press(ctx, v.Aside.Back); err != nil {
			return failedToSend(err)
		}
		// A move within a list can need the same key again, and then shows no change.
		var err error
		limit := effectTime
		if v.Aside.Back == pane.Up || v.Aside.Back == pane.Down {
			limit = drawTime
		}
		v, err = d.await(ctx, limit, changedFrom(v))
		switch {
		case err == nil && v.Aside == nil:
			return nil
		case err != nil && (limit == effectTime || !errors.Is(err, errNoChange)), v.Aside == nil, v.Aside.Back == "":
			return unconfirmed("the way back was begun", v, err)
		}
	}
	return unconfirmed("the way back was begun", v, nil)
}

// interrupt stops a turn, and leaves a modal editor in the mode that it had.
func (d *driver) interrupt(ctx context.Context, before view) error {
	if len(d.bindings.Stop) == 0 {
		return d.unbound("stop a turn")
	}
	if !before.Inserting || d.bindings.Stop[0] != pane.Escape {
		return d.stopTurn(ctx, before)
	}
	v, err := d.step(ctx, pane.Escape, lasting(func(v view) bool { return v.readable() && !v.Inserting }))
	switch {
	case err != nil:
		return err
	case !v.Input:
		return notNow("the screen has just changed: %s", v)
	case v.Busy:
		if err := d.stopTurn(ctx, v); err != nil {
			return err
		}
	}
	if v, err = d.look(ctx); err == nil && v.Input && v.Draft == "" {
		_, _ = d.insert(ctx, v) // The turn has stopped, whatever the mode.
	}
	return nil
}

// stopTurn also erases the prompt that a client puts back early in a turn.
// That would pass for a person's draft, and block every later text.
func (d *driver) stopTurn(ctx context.Context, before view) error {
	if before.StopAsksFirst {
		// Two presses that arrive together are read as one key, so the first must show.
		if v, err := d.chord(ctx, d.bindings.Stop, func(v view) bool { return v.readable() && !v.StopAsksFirst }); err != nil || !v.Busy {
			return err
		}
	}
	// With messages queued, the next turn starts at once.
	_, err := d.chord(ctx, d.bindings.Stop, func(v view) bool {
		return v.readable() && (!v.Busy || before.Queued && !v.Queued && v.Draft == "")
	})
	if err != nil || before.Draft != "" {
		return err
	}
	v, _ := d.await(ctx, settleTime, func(v view) bool { return v.Draft != "" })
	if !d.Terminal.DraftWasSent(v.Screen, before.lines) {
		return nil
	}
	if err := d.erase(ctx, v); err != nil {
		return errors.New("the turn was stopped, but its prompt is back in the input: " + err.Error())
	}
	return nil
}
