package steer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// pick carries out choose, enter and submit.
func (d *driver) pick(ctx context.Context, c Command) error {
	expected := c.Named != nil || c.Awaited != nil
	v, err := d.prepare(ctx, func(v view) bool { return v.choosing() || v.Input && v.Dialog == nil && !expected })
	if err != nil {
		return err
	}
	if err := d.mayPick(c, v); err != nil {
		return err
	}
	if v.Input {
		return d.submitDraft(ctx, v)
	}
	key := pane.Enter
	if c.Verb == fleet.VerbChoose {
		if key, err = optionKey(v, fleet.OptionNumber(c.Text)); err != nil {
			return err
		}
	} else if c.Verb == fleet.VerbSubmit && v.Dialog != nil {
		key = cmp.Or(v.Dialog.SubmitKey, key)
	}
	if err := d.settle(ctx, v); err != nil {
		return err
	}
	after, err := d.step(ctx, key, changedFrom(v))
	if err != nil || c.Verb != fleet.VerbSubmit || v.reviewing() || !after.reviewing() {
		return err
	}
	if err := d.settle(ctx, after); err != nil {
		return unconfirmed("the answers were not submitted", after, err)
	}
	_, err = d.step(ctx, cmp.Or(after.Dialog.SubmitKey, pane.Enter), changedFrom(after))
	return err
}

func (d *driver) mayPick(c Command, v view) error {
	if err := c.checkNamed(v); err != nil {
		return err
	}
	grants := func(kind wake.PromptKind) bool { return c.Named == nil && kind != wake.PromptQuestion }
	switch {
	case !v.readable():
		return notNow("%s", v)
	case v.Dialog != nil && grants(v.Dialog.Kind):
		return notNow("%s; use `wakerelay answer`, or name it with --prompt ID", v)
	case v.Menu && c.Awaited != nil && grants(c.Awaited.Kind):
		return notNow("the agent waits at a %s prompt, which the open menu may be; use `wakerelay answer`", c.Awaited.Kind)
	case v.Dialog != nil && v.Input:
		return notNow("%s", v)
	case !v.Input:
		return nil
	case c.Verb == fleet.VerbChoose:
		return fmt.Errorf("there is nothing to choose from: %s", v)
	case v.Draft == "":
		// Enter would send the client's dim suggestion, even one that appears at this moment.
		return fmt.Errorf("there is nothing to submit: %s", v)
	}
	return d.refuseShell(v.Draft, c.Raw)
}

func (c Command) checkNamed(v view) error {
	if c.Named != nil && !v.Shows(*c.Named) {
		return notNow("the prompt that --prompt names is not on the screen: %s", v)
	}
	return nil
}

func optionKey(v view, number int) (pane.Key, error) {
	if v.Dialog != nil && v.Dialog.Editing {
		return "", notNow("the cursor is in the text field of option %d, where a digit would be typed", v.Selected().Number)
	}
	for _, option := range v.Options {
		if option.Number == number && option.Key != "" {
			return option.Key, nil
		}
	}
	return "", fmt.Errorf("option %d cannot be chosen: %s", number, listOptions(v))
}

func listOptions(v view) string {
	if len(v.Options) == 0 {
		return "no numbered options are shown"
	}
	var shown []string
	for _, option := range v.Options {
		label, _, _ := strings.Cut(option.Label, "\n")
		shown = append(shown, fmt.Sprintf("%d %q", option.Number, plain.Clip(plain.Line(label), 40)))
	}
	return "the options are " + strings.Join(shown, ", ")
}

// escape is the way out of any screen, so it goes even to one that cannot be read.
func (d *driver) escape(ctx context.Context, c Command) error {
	v, err := d.prepare(ctx, func(v view) bool { return c.checkNamed(v) == nil })
	if err != nil {
		return err
	}
	if err := c.checkNamed(v); err != nil {
		return err
	}
	switch {
	case v.choosing():
		if err := d.settle(ctx, v); err != nil {
			return err
		}
		_, err = d.step(ctx, pane.Escape, changedFrom(v))
		return err
	case v.Busy:
		return d.interrupt(ctx, v)
	}
	if err := d.press(ctx, pane.Escape); err != nil {
		return failedToSend(err)
	}
	// A key that follows too soon would be read as Alt with that key.
	_, _ = d.await(ctx, settleTime, changedFrom(v))
	return nil
}

// interrupt stops a turn. Early in one, the client puts the prompt back into the input,
// where it would pass for a person's draft and block every later text.
func (d *driver) interrupt(ctx context.Context, before view) error {
	// With messages queued, the next turn starts at once.
	_, err := d.step(ctx, pane.Escape, func(v view) bool {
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
