package steer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// maxReason keeps a reason short enough to be read back from the dialog's text field.
const maxReason = 700

const noReason = "The user denied this."

// AnswerDialog answers a dialog by keys, where no hook may wait for the answer. Each of the replies is a label or free text.
// With no dialog at all it wraps fleet.ErrSettled; with something else in front, which this one may be behind, ErrNotNow.
func AnswerDialog(ctx context.Context, a Agent, p wake.Prompt, r fleet.Reply, w Witness) error {
	if !a.Terminal.Habits().KeysAnswer(p) {
		return errors.New("only a permission that names its tool can be answered by keys; see `wakerelay send AGENT snapshot`, then choose")
	}
	d := newDriver(a)
	d.witness, d.stage = w, journal.AnswerKeyed
	v, err := d.prepare(ctx, func(v view) bool { return v.Shows(p) && (v.choosing() || v.Inline() != nil) })
	switch {
	case err != nil:
		return err
	case v.Input && v.Dialog == nil:
		return fmt.Errorf("%w: its dialog is not on the screen: %s", fleet.ErrSettled, v)
	case !v.Shows(p):
		return notNow("this prompt is not the one on the screen: %s", v)
	case v.Input && v.Inline() == nil || v.Dialog.Editing:
		return notNow("a person is typing: %s", v)
	}
	if r.Decision == fleet.Respond && p.Kind == wake.PromptQuestion {
		return d.answerQuestions(ctx, v, p, r.Replies)
	}
	option, key, err := keyFor(v, r.Decision)
	if err != nil {
		return err
	}
	if err := d.settle(ctx, v); err != nil {
		return err
	}
	if v.Inline() != nil {
		return d.answerInline(ctx, v, key)
	}
	follows, reason := r.Decision == fleet.Deny && v.Dialog.ReasonFollows, plain.Clip(plain.Line(r.Reason), maxReason)
	if follows {
		d.stage = journal.AnswerReasonOwed
	}
	if option.Field {
		if err := d.fill(ctx, &v, func(now view) bool { return now.Shows(p) }, option.Meaning, cmp.Or(reason, noReason)); err != nil {
			return err
		}
	} else if r.Decision == fleet.Deny && reason != "" && !follows && key != pane.Escape {
		if key, err = d.writeReason(ctx, v, p, option, reason); err != nil {
			return err
		}
	}
	if _, err = d.step(ctx, key, func(v view) bool { return v.readable() && !v.Shows(p) }); err != nil || !follows {
		return err
	}
	return d.sendReason(ctx, r, false)
}

// SendReason finishes a denial that has closed its dialog. If Enter may have been pressed for the reason already,
// it only submits what is still in the input.
func SendReason(ctx context.Context, a Agent, r fleet.Reply, mayBeSent bool, w Witness) error {
	d := newDriver(a)
	d.witness = w
	return d.sendReason(ctx, r, mayBeSent)
}

func (d *driver) sendReason(ctx context.Context, r fleet.Reply, mayBeSent bool) error {
	if err := d.followWith(ctx, cmp.Or(fleet.AsTyped(r.Reason), noReason), mayBeSent); err != nil {
		return fmt.Errorf("%w: it was denied, which ended the turn, but the reason was not seen to arrive: %s", fleet.ErrUnconfirmed, err.Error())
	}
	return nil
}

// followWith submits the reason for a refusal as a prompt, so that the agent goes on.
func (d *driver) followWith(ctx context.Context, reason string, mayBeSent bool) error {
	if d.isLocal(reason) {
		reason = "The reason: " + reason // It must not run as a command.
	}
	v, _ := d.await(ctx, effectTime, func(v view) bool { return v.Dialog != nil || v.Input && !v.Busy })
	if mayBeSent && !v.DraftSpells(reason) {
		return errors.New(v.String())
	}
	before, err := d.enterText(ctx, reason, nil)
	if err == nil {
		d.stage = journal.AnswerReasonSent
		err = d.submit(ctx, before)
	}
	if err == nil {
		_, err = d.await(ctx, effectTime, changedFrom(before))
	}
	if err == nil && !before.Busy {
		// Until the new turn is reported, the watchdog would take the refusal for an interruption.
		ctx, cancel := context.WithTimeout(ctx, effectTime)
		defer cancel()
		_ = d.witness.Submitted(ctx)
	}
	return err
}

// keyFor finds the key that carries out a decision. A question has no option that refuses it.
func keyFor(v view, decision fleet.Decision) (program.Option, pane.Key, error) {
	if v.Dialog.Kind == wake.PromptQuestion && decision == fleet.Deny {
		return program.Option{}, pane.Escape, nil
	}
	option, err := optionFor(v, decision)
	if err != nil || option.Field {
		return option, pane.Enter, err
	}
	key, err := optionKey(v, option.Number)
	return option, key, err
}

// answerInline picks an option of the inline dialog in v. It works beside a draft, and has no field for a reason.
func (d *driver) answerInline(ctx context.Context, v view, key pane.Key) error {
	_, err := d.chord(ctx, []pane.Key{v.Dialog.Leader, key}, func(now view) bool { return now.readable() && !now.Shows(*v.Inline()) })
	return err
}

func optionFor(v view, decision fleet.Decision) (program.Option, error) {
	meanings := map[fleet.Decision]program.Meaning{fleet.Allow: program.AllowsOnce, fleet.Always: program.AllowsAlways, fleet.Deny: program.Refuses}
	if means, known := meanings[decision]; known {
		if option, found := v.OptionThat(means); found {
			return option, nil
		}
	}
	return program.Option{}, fmt.Errorf("the dialog has no option for --%s: %s", decision, listOptions(v))
}

// writeReason fills the text field of an option, if it has one, and returns the key that then chooses it.
func (d *driver) writeReason(ctx context.Context, v view, p wake.Prompt, no program.Option, reason string) (pane.Key, error) {
	// Each step checks that the dialog is still this one, as a person may answer it meanwhile.
	then := func(done func(view) bool) func(view) bool {
		gone := lasting(func(now view) bool { return !now.Shows(p) }) // A screen that is half drawn may not show it either.
		return func(now view) bool { return now.readable() && (gone(now) || now.Shows(p) && done(now)) }
	}
	reasonKey := v.Dialog.ReasonKey
	var err error
	for range v.Options {
		if at := v.Selected().Number; err == nil && v.Shows(p) && at < no.Number {
			v, err = d.step(ctx, pane.Down, then(lasting(func(now view) bool { return now.Selected().Number != at })))
		}
	}
	onRefusal := func() bool { return err == nil && v.Shows(p) && v.Selected().Number == no.Number }
	if onRefusal() {
		if reasonKey = cmp.Or(v.Dialog.ReasonKey, reasonKey); reasonKey == "" {
			return pane.Enter, nil
		}
		v, err = d.step(ctx, reasonKey, then(lasting(func(now view) bool { return now.Dialog.Editing })))
	}
	if onRefusal() {
		err = d.paste(ctx, reason)
	}
	if onRefusal() {
		v, err = d.await(ctx, effectTime, then(lasting(func(now view) bool {
			return strings.HasSuffix(squeeze(now.Selected().Label), squeeze(reason))
		})))
	}
	if !onRefusal() {
		return "", unconfirmed("the answer was begun, but not sent", v, err)
	}
	return pane.Enter, nil
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
