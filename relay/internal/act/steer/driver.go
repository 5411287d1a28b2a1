package steer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
)

const (
	// callTime bounds one call of the multiplexer.
	callTime = 5 * time.Second
	// effectTime is how long the client gets to show that it took a paste or a key.
	effectTime = 10 * time.Second
	// drawTime is how long the client gets to draw what its events have announced.
	drawTime = 2 * time.Second
	// settleTime is how long a dialog must have been there: it drops keys for up to 200 ms,
	// and a key is never sent twice, as the second could land in whatever comes next.
	settleTime = 500 * time.Millisecond
	// echoTime is how long pasted text must have been shown: the old client draws it before it would submit it.
	echoTime = 150 * time.Millisecond
	pollTime = 40 * time.Millisecond

	snapshotLines = 100
)

// errNoChange ends a wait that ran out of time.
var errNoChange = errors.New("no change")

type driver struct {
	Agent
	habits     program.Habits
	bindings   program.Bindings
	witness    Witness
	beforeKeys func()
	// stage, if set, is the one that an answer reaches with the next key.
	stage journal.AnswerStage
}

func newDriver(a Agent) *driver {
	d := &driver{Agent: a, habits: a.Terminal.Habits(), bindings: program.UsualBindings()}
	if d.habits.Bindings != nil {
		d.bindings = d.habits.Bindings(a.Transcript)
	}
	return d
}

// unbound is the refusal for a job that the user's bindings leave without a key.
func (d *driver) unbound(job string) error {
	return fmt.Errorf("%s leaves no key that can be sent to %s; bind one with Ctrl or Alt and a letter", d.bindings.File, job)
}

// view is one reading of the screen.
type view struct {
	program.Screen
	lines []string
	// height is the number of rows in the capture.
	height int
}

func (v view) readable() bool { return v.Input || v.Dialog != nil || v.Menu || v.Aside != nil }

// choosing is true when keys go to a dialog or a menu.
func (v view) choosing() bool { return (v.Dialog != nil || v.Menu) && !v.Input }

func (v view) reviewing() bool { return v.Dialog != nil && v.Dialog.Reviewing }

// state differs between two views if a key would act differently. Subagents may write above a dialog meanwhile.
func (v view) state() string {
	switch {
	case v.Dialog != nil:
		return fmt.Sprint(v.Dialog.Text, v.Options, v.Input, v.Dialog.Editing, v.Draft)
	case v.Input:
		return fmt.Sprint("input ", v.HiddenRows, v.Draft)
	case v.Aside != nil:
		return fmt.Sprint(*v.Aside)
	}
	return strings.Join(v.lines, "\n")
}

// String says what was seen, for an error.
func (v view) String() string {
	const quoted, fewRows = 80, 10
	switch {
	case v.Aside != nil:
		return "keys would go to " + v.Aside.Name + ", and not to the agent's own input"
	case v.Dialog != nil && v.Draft != "" && v.Inline() == nil:
		return fmt.Sprintf("a %s dialog is open, behind the draft %q", v.Dialog.Kind, plain.Clip(v.Draft, quoted))
	case v.Dialog != nil:
		return fmt.Sprintf("a %s dialog is open (%s)", v.Dialog.Kind, plain.Clip(plain.Line(v.Dialog.Text), quoted))
	case v.Menu:
		return "a menu is open"
	case v.Draft != "":
		return fmt.Sprintf("the input holds the draft %q", plain.Clip(v.Draft, quoted))
	case v.Input && v.Busy:
		return "the agent is working, and its input is empty"
	case v.Input:
		return "the agent is idle, and its input is empty"
	case len(v.lines) == 0:
		return "the screen is blank"
	case v.height < fewRows:
		return fmt.Sprintf("the screen has neither an input box nor a dialog in its %d rows; the pane may be too small", v.height)
	}
	return fmt.Sprintf("the screen has neither an input box nor a dialog, and ends in %q", plain.Clip(plain.Line(v.lines[len(v.lines)-1]), quoted))
}

func (d *driver) capture(ctx context.Context, lines int) (pane.Capture, error) {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	capture, err := d.Pane.Capture(ctx, lines)
	d.Pane = capture.Ref
	return capture, err
}

// look reads the screen, provided that keys would reach the agent.
func (d *driver) look(ctx context.Context) (view, error) {
	v, err := d.read(ctx, 0)
	if err == nil && !v.readable() {
		// A client that scrolls may have pushed the top of its input box out of the pane.
		if deeper, err := d.read(ctx, snapshotLines); err == nil && deeper.Input {
			return deeper, nil
		}
	}
	return v, err
}

func (d *driver) read(ctx context.Context, scrollback int) (view, error) {
	capture, err := d.capture(ctx, scrollback)
	if err == nil || d.Process.Gone() {
		err = d.Pane.Holds(d.Process)
	}
	if err == nil && d.Hidden != nil {
		if cause := d.Hidden(); cause != nil {
			err = notNow("%v", cause)
		}
	}
	if err == nil && capture.InputOff {
		err = fmt.Errorf("input to pane %s is off; `tmux select-pane -e` turns it on", d.Pane.ID)
	}
	return view{d.Terminal.Read(capture), d.Terminal.Lines(capture), strings.Count(capture.Styled, "\n")}, err
}

// await looks until done is true. With an error, it returns the last screen that it could read.
func (d *driver) await(ctx context.Context, limit time.Duration, done func(view) bool) (view, error) {
	var last view
	for deadline := time.Now().Add(limit); ; {
		late := time.Now().After(deadline)
		v, err := d.look(ctx)
		switch {
		case err != nil:
			return last, err
		case done(v):
			return v, nil
		case late:
			return v, errNoChange
		}
		last = v
		select {
		case <-ctx.Done():
			return last, ctx.Err()
		case <-time.After(pollTime):
		}
	}
}

// prepare gives the screen a moment to become as wanted, and returns it either way. Nothing has been typed yet.
func (d *driver) prepare(ctx context.Context, wanted func(view) bool) (view, error) {
	v, err := d.await(ctx, drawTime, wanted)
	if errors.Is(err, errNoChange) {
		return v, nil
	}
	return v, beforeTyping(err)
}

// settle waits out a dialog's first moments, and fails if it changes meanwhile.
func (d *driver) settle(ctx context.Context, v view) error {
	now, err := d.await(ctx, settleTime, changedFrom(v))
	if errors.Is(err, errNoChange) && !now.readable() {
		// Caught half-way through a redraw.
		if now, err = d.prepare(ctx, view.readable); err == nil && now.state() == v.state() {
			return nil
		}
	}
	switch {
	case err == nil:
		return notNow("the screen has just changed: %s", now)
	case errors.Is(err, errNoChange):
		return nil
	}
	return beforeTyping(err)
}

func (d *driver) press(ctx context.Context, keys ...pane.Key) error {
	for i, key := range keys {
		if i > 0 {
			time.Sleep(pollTime) // Keys that arrive together are read as a paste.
		}
		if err := d.send(ctx, func(ctx context.Context) error { return d.Pane.Press(ctx, key) }); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) paste(ctx context.Context, text string) error {
	return d.send(ctx, func(ctx context.Context) error { return d.Pane.Paste(ctx, d.Terminal.Padded(text)) })
}

func (d *driver) send(ctx context.Context, call func(context.Context) error) error {
	if d.beforeKeys != nil {
		d.beforeKeys()
	}
	if d.stage != "" && d.Advance != nil {
		if err := d.Advance(d.stage); err != nil {
			return err
		}
		d.stage = ""
	}
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	return call(ctx)
}

// lasting is true once holds has been for echoTime without a break.
func lasting(holds func(view) bool) func(view) bool {
	var since time.Time
	return func(v view) bool {
		if !holds(v) {
			since = time.Time{}
		} else if since.IsZero() {
			since = time.Now()
		}
		return !since.IsZero() && time.Since(since) >= echoTime
	}
}

// step presses one key, and waits for its effect.
func (d *driver) step(ctx context.Context, key pane.Key, done func(view) bool) (view, error) {
	return d.chord(ctx, []pane.Key{key}, done)
}

// chord presses keys that act together, and waits for their effect.
func (d *driver) chord(ctx context.Context, keys []pane.Key, done func(view) bool) (view, error) {
	if err := d.press(ctx, keys...); err != nil {
		return view{}, failedToSend(err)
	}
	v, err := d.await(ctx, effectTime, done)
	if err != nil {
		return v, unconfirmed(fmt.Sprintf("%s was pressed, but had no visible effect", keys[len(keys)-1]), v, err)
	}
	return v, nil
}

func changedFrom(before view) func(view) bool {
	return func(v view) bool { return v.readable() && v.state() != before.state() }
}

func (d *driver) snapshot(ctx context.Context) ([]string, error) {
	capture, err := d.capture(ctx, snapshotLines)
	if err != nil {
		return nil, beforeTyping(err)
	}
	// What an agent left behind is worth seeing; a pane that it never drew in is not.
	if _, running := d.Process.Look(); running && !d.Pane.Shows(d.Process) {
		return nil, d.Pane.Holds(d.Process)
	}
	return d.Terminal.Lines(capture), nil
}

func notNow(format string, args ...any) error {
	return fmt.Errorf("%w: %s", fleet.ErrNotNow, fmt.Sprintf(format, args...))
}

func beforeTyping(err error) error {
	if errors.Is(err, pane.ErrUnfocused) {
		return fmt.Errorf("%w: %w", fleet.ErrNotNow, err)
	}
	return err
}

// failedToSend allows for a multiplexer that was given up on, and may act yet.
func failedToSend(err error) error {
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return fmt.Errorf("%w: %w", fleet.ErrUnconfirmed, err)
	}
	return beforeTyping(err)
}

// unconfirmed says how far things got, and then what was seen or why nothing could be.
func unconfirmed(progress string, v view, cause error) error {
	seen := v.String()
	timedOut := errors.Is(cause, errNoChange) || errors.Is(cause, context.DeadlineExceeded) && v.readable()
	if cause != nil && !timedOut {
		seen = cause.Error()
	}
	return fmt.Errorf("%w: %s: %s", fleet.ErrUnconfirmed, progress, seen)
}
