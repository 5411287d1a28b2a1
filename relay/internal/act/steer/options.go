package steer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/pane"
)

// The methods in this file work within one step of a dialog, which is there for as long as open is true.
// They stop when it has gone, because a person may answer meanwhile, and they leave in v what the screen shows.

// nudge presses a key that must have an effect, and must leave the step open.
func (d *driver) nudge(ctx context.Context, v *view, open func(view) bool, key pane.Key, done func(view) bool) (err error) {
	*v, err = d.step(ctx, key, lasting(func(now view) bool { return now.readable() && (!open(now) || done(now)) }))
	if err == nil && !open(*v) {
		return unconfirmed("the answer was begun, but not sent", *v, nil)
	}
	return err
}

// moveTo goes down the options until a wanted one is selected. A long list scrolls, so that one may be out of sight.
func (d *driver) moveTo(ctx context.Context, v *view, open func(view) bool, wanted func(program.Option) bool) error {
	for passed := []int{}; !wanted(v.Selected()); {
		at := v.Selected().Number
		if slices.Contains(passed, at) {
			return fmt.Errorf("the dialog has no option for this answer: %s", listOptions(*v))
		}
		passed = append(passed, at)
		if err := d.nudge(ctx, v, open, pane.Down, func(now view) bool { return now.Selected().Number != at }); err != nil {
			return err
		}
	}
	return nil
}

// reach returns the key that chooses an option: its own, or else Enter once it is selected.
func (d *driver) reach(ctx context.Context, v *view, open func(view) bool, number int) (pane.Key, error) {
	if key, err := optionKey(*v, number); err == nil {
		return key, nil
	}
	return pane.Enter, d.moveTo(ctx, v, open, func(o program.Option) bool { return o.Number == number })
}

// tick checks options of a question that takes several, and then selects the one that finishes it.
func (d *driver) tick(ctx context.Context, v *view, open func(view) bool, numbers []int) error {
	for _, number := range numbers {
		key, err := d.reach(ctx, v, open, number)
		if err != nil {
			return err
		}
		if err := d.nudge(ctx, v, open, key, func(now view) bool {
			return slices.ContainsFunc(now.Options, func(o program.Option) bool { return o.Number == number && o.Checked })
		}); err != nil {
			return err
		}
	}
	return d.moveTo(ctx, v, open, func(o program.Option) bool { return o.Meaning == program.Finishes })
}

// fill selects the field with this meaning, and returns once that is seen to hold the text and nothing else.
func (d *driver) fill(ctx context.Context, v *view, open func(view) bool, means program.Meaning, text string) error {
	if err := d.moveTo(ctx, v, open, func(o program.Option) bool { return o.Field && o.Meaning == means }); err != nil {
		return err
	}
	if v.Dialog.Editing {
		return notNow("a person has begun to write an answer: %s", *v)
	}
	if err := d.paste(ctx, text); err != nil {
		return failedToSend(err)
	}
	holds := func(now view) bool {
		field := now.Selected()
		// A field of several rows may have scrolled.
		return field.Field && d.Terminal.DraftIs(program.Screen{Input: true, Draft: field.Label, HiddenRows: strings.Count(field.Label, "\n")}, text)
	}
	var err error
	*v, err = d.await(ctx, effectTime, lasting(func(now view) bool { return now.readable() && (!open(now) || holds(now)) }))
	if err != nil || !open(*v) {
		return unconfirmed("the answer was begun, but not sent", *v, err)
	}
	return nil
}
