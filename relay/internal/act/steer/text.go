package steer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

func (d *driver) typeText(ctx context.Context, text string, awaited *wake.Prompt) error {
	v, err := d.enterText(ctx, text, awaited)
	if err != nil {
		return err
	}
	if err := d.submitDraft(ctx, v, text); err != nil {
		return d.eraseUnsent(ctx, text, err)
	}
	return nil
}

// eraseUnsent erases text that the client did not submit, and adds that to the failure.
func (d *driver) eraseUnsent(ctx context.Context, text string, failure error) error {
	if v, err := d.look(ctx); err == nil && d.Terminal.DraftIs(v.Screen, text) && d.erase(ctx, v) == nil {
		return fmt.Errorf("%w; the text was taken back", failure)
	}
	return failure
}

// enterText returns once the input is seen to hold text and nothing else, with no dialog open.
func (d *driver) enterText(ctx context.Context, text string, awaited *wake.Prompt) (view, error) {
	if len(d.bindings.Submit) == 0 {
		return view{}, d.unbound("submit a message")
	}
	// A prompt's event comes before its dialog is drawn.
	v, err := d.prepare(ctx, func(v view) bool { return v.readable() && (!v.Input || v.Dialog != nil || awaited == nil) })
	if err == nil {
		v, err = d.clearWay(ctx, v, text)
	}
	switch {
	case err != nil:
		return v, err
	case v.Dialog != nil:
		return v, notNow("%s; settle it with `wakerelay answer`, or dismiss it with esc", v)
	case !v.Input:
		return v, blockedBy(v)
	case v.DraftSpells(text):
		// Left by an earlier try. Its closing space is not to be seen.
		text, v.Draft = "", text
	case v.Draft != "":
		return v, notNow("%s, which a person may be writing", v)
	case v.Obstacle != nil && v.Obstacle(text) != "":
		return v, errors.New(v.Obstacle(text))
	}
	want := v.Draft + text
	if err := d.write(ctx, v, text); err != nil {
		return v, err
	}
	holdsText := func(v view) bool { return d.Terminal.DraftIs(v.Screen, want) }
	echoed := lasting(holdsText)
	mixed := lasting(func(v view) bool { return !holdsText(v) && strings.Contains(squeeze(v.Draft), squeeze(want)) })
	v, err = d.await(ctx, effectTime, func(v view) bool { return echoed(v) || mixed(v) || v.readable() && !v.Input })
	if err == nil && v.choosing() {
		// A client may move a paste that meets a dialog into the input.
		v, err = d.await(ctx, drawTime, holdsText)
	}
	switch {
	case err == nil && holdsText(v) && v.Dialog == nil:
		return v, nil
	case err != nil && !errors.Is(err, errNoChange), !d.eraseIfOurs(ctx, v, want):
		return v, unconfirmed("the text was pasted, but Enter was not pressed", v, err)
	case v.Dialog != nil:
		return v, notNow("a %s dialog opened meanwhile, so the text was taken back", v.Dialog.Kind)
	}
	return v, fmt.Errorf("the client did not show the text as it was pasted, so it was taken back: %s", v)
}

// clearWay makes an agent whose turn is known to be over take text, whatever its program shows at that point.
func (d *driver) clearWay(ctx context.Context, v view, text string) (view, error) {
	rests := func(now view) bool { return now.Input && !now.Busy }
	switch {
	case v.Halt != nil && v.Halt.Stop != "":
		if err := d.settle(ctx, v); err != nil {
			return v, err
		}
		return d.step(ctx, v.Halt.Stop, lasting(rests))
	case v.Busy && d.habits.CommandsNeedRest && d.isLocal(text):
		v, err := d.await(ctx, effectTime, func(now view) bool { return rests(now) || now.choosing() })
		if errors.Is(err, errNoChange) {
			return v, notNow("the agent is working, and takes no command meanwhile; wait for its wake, or stop it with esc")
		}
		return v, beforeTyping(err)
	}
	return v, nil
}

// write pastes text. The start of a shell command goes as a key, because a pasted one may not switch the mode.
func (d *driver) write(ctx context.Context, v view, text string) error {
	command, isShell := d.shellCommand(text)
	if !isShell {
		return failedToSend(d.paste(ctx, text))
	}
	if _, err := d.insert(ctx, v); err != nil {
		return err
	}
	v, err := d.step(ctx, d.habits.ShellKey, lasting(func(v view) bool { return v.Draft == string(d.habits.ShellKey) }))
	if err != nil {
		return err
	}
	if err := d.paste(ctx, command); err != nil {
		return unconfirmed("the input was left in shell mode", v, err)
	}
	return nil
}

// submitDraft submits the draft that the screen has just shown, whose whole text may be out of sight.
func (d *driver) submitDraft(ctx context.Context, before view, text string) error {
	if err := d.submit(ctx, before); err != nil {
		return unconfirmed("the text is in the input, but Enter failed", before, err)
	}
	if d.isLocal(text) {
		return d.confirmLocal(ctx, before, text)
	}
	var heard atomic.Bool
	var listening sync.WaitGroup
	defer listening.Wait()
	limit := effectTime + d.habits.LoadTime
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	listening.Go(func() { heard.Store(d.witness.Submitted(ctx) == nil) })
	// The event alone could be another prompt's. Some clients send none until a queued text has its turn.
	v, err := d.await(ctx, limit, func(v view) bool { return v.Draft != before.Draft && heard.Load() || v.Queued })
	if err == nil {
		return nil
	}
	listening.Wait()
	// The focus may have left a zellij pane by now; then the event is all there is.
	if heard.Load() && (v.Draft != before.Draft || errors.Is(err, pane.ErrUnfocused)) {
		return nil
	}
	return unconfirmed("Enter was pressed, but the agent reported no prompt", v, err)
}

// submit presses the keys that submit. Where those can be lost, it does so again while the screen stays as it was.
func (d *driver) submit(ctx context.Context, before view) error {
	const mostTries = 4
	for try := 1; ; try++ {
		if err := d.press(ctx, d.bindings.Submit...); err != nil || !d.habits.DropsSubmit || try == mostTries {
			return err
		}
		if v, err := d.await(ctx, drawTime, changedFrom(before)); !errors.Is(err, errNoChange) || !v.Input {
			return nil // The caller finds out what came of it.
		}
	}
}

// confirmLocal follows a slash or shell command, for which the client may send no event.
func (d *driver) confirmLocal(ctx context.Context, before view, text string) error {
	v, err := d.await(ctx, effectTime, func(v view) bool { return v.readable() && v.Draft != before.Draft })
	if err != nil {
		if d.exits(ctx) {
			return nil
		}
		return unconfirmed("Enter was pressed, but the command was not seen to start", v, err)
	}
	name := strings.TrimPrefix(strings.Fields(text)[0], d.habits.CommandPrefix)
	v, _ = d.await(ctx, settleTime, func(v view) bool { return v.choosing() || v.UnknownCommand == name })
	if v.UnknownCommand == name && name != "" {
		return fmt.Errorf("the agent has no command %s%s", d.habits.CommandPrefix, name)
	}
	return nil
}

// exits is true if the agent ends in a moment, as after /exit.
func (d *driver) exits(ctx context.Context) bool {
	for deadline := time.Now().Add(settleTime); !d.Process.Gone() && ctx.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(pollTime)
	}
	return d.Process.Gone()
}

func (d *driver) clearThen(ctx context.Context, c Command) error {
	// A queued command to clear would run some time later, with nothing to follow it.
	v, err := d.prepare(ctx, func(v view) bool { return v.readable() && !v.Busy })
	if err != nil {
		return err
	}
	if text := fleet.AsTyped(c.Text); v.Obstacle != nil && v.Obstacle(text) != "" {
		return errors.New(v.Obstacle(text))
	}
	if v.Busy && v.Dialog == nil && !v.HooksRun {
		return notNow("the agent is working; wait for its wake, or stop it with esc")
	}
	if v, err = d.enterText(ctx, d.habits.Clear, c.Awaited); err != nil {
		return err
	}
	if err := d.submit(ctx, v); err != nil {
		return unconfirmed(d.habits.Clear+" is in the input, but Enter failed", v, err)
	}
	waiting, cancel := context.WithTimeout(ctx, effectTime)
	defer cancel()
	if !d.habits.ClearsSilently && d.witness.Cleared(waiting) != nil {
		v, err = d.look(ctx)
		return d.eraseUnsent(ctx, d.habits.Clear, unconfirmed(d.habits.Clear+" was sent, but the agent reported no new session, so the text was not", v, err))
	}
	// Other tools' hooks for the new session may still run.
	emptied := func(v view) bool { return v.Input && !v.Busy && !v.DraftSpells(d.habits.Clear) }
	if d.habits.ClearsSilently {
		// Only the screen shows that the old conversation has gone. One that was empty already looks no different.
		earlier := v.lines[:max(len(v.lines)-1, 0)]
		_, _ = d.await(ctx, drawTime, lasting(func(now view) bool { return emptied(now) && !slices.Equal(now.lines, earlier) }))
	}
	_, _ = d.await(ctx, effectTime, emptied)
	if err = d.typeText(ctx, fleet.AsTyped(c.Text), nil); errors.Is(err, fleet.ErrNotNow) {
		// Not ErrNotNow any more: trying the whole command again would clear again.
		return errors.New("the session was cleared, but the text was not sent: " + err.Error())
	}
	return err
}
