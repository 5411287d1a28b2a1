package steer

import (
	"cmp"
	"context"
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
	v, err := d.prepare(ctx, func(v view) bool {
		return v.choosing() || v.Aside != nil || v.Inline() != nil || v.Input && v.Dialog == nil && !expected
	})
	if err != nil {
		return err
	}
	if _, starting := d.Terminal.(AtStartup); starting && v.Menu {
		return d.pickAtStartup(ctx, c, v)
	}
	if err := d.mayPick(c, v); err != nil {
		return err
	}
	if v.Input {
		return d.submitDraft(ctx, v, v.Draft)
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
	case !v.readable() || v.Aside != nil:
		return blockedBy(v)
	case v.Inline() != nil:
		return notNow("%s; use `wakerelay answer`", v)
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
	case len(d.bindings.Submit) == 0:
		return d.unbound("submit a message")
	}
	return d.refuseShell(v.Draft, c.Raw)
}

// blockedBy refuses a screen that has no input for the main thread, and names the way out if there is one.
func blockedBy(v view) error {
	if v.Aside != nil && v.Aside.Back != "" {
		return notNow("%s; esc returns to that", v)
	}
	return notNow("%s", v)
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
