package steer

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/pane"
)

// insert makes sure that a modal editor inserts. Its other mode looks like a plain editor, so the key is tried:
// if it is typed as a letter, it is erased again.
func (d *driver) insert(ctx context.Context, before view) (view, error) {
	if before.Inserting || d.habits.InsertKey == "" {
		return before, nil
	}
	if err := d.press(ctx, d.habits.InsertKey); err != nil {
		return before, failedToSend(err)
	}
	v, err := d.await(ctx, effectTime, func(v view) bool { return v.Inserting || changedFrom(before)(v) })
	switch {
	case errors.Is(err, errNoChange):
		return v, nil // The user has hidden the name of the mode.
	case err != nil || v.Inserting || !v.Input:
		return v, err
	case !strings.HasSuffix(v.Draft, string(d.habits.InsertKey)):
		return v, errSomebodyTypes
	}
	return d.step(ctx, pane.Backspace, changedFrom(v))
}

var errSomebodyTypes = errors.New("somebody is typing")

// erase empties the input, a row at a time, and stops if anything is added meanwhile.
func (d *driver) erase(ctx context.Context, v view) error {
	v, err := d.insert(ctx, v)
	for progress := time.Now(); err == nil && v.Input && v.Draft != ""; {
		before := v
		if err := d.press(ctx, d.habits.EraseRow...); err != nil {
			return err
		}
		time.Sleep(pollTime)
		switch v, err = d.await(ctx, settleTime, changedFrom(before)); {
		case errors.Is(err, errNoChange) && time.Since(progress) < effectTime:
			err = nil
		case errors.Is(err, errNoChange):
			return errors.New("the keys that erase have no effect")
		case err == nil && !shrank(before, v):
			return errSomebodyTypes
		default:
			progress = time.Now()
		}
	}
	return err
}

// shrank is true when nothing was added to the draft. Rows that were out of sight come back at the top, so only the last one tells then.
func shrank(before, after view) bool {
	if before.HiddenRows == 0 {
		return strings.HasPrefix(squeeze(before.Draft), squeeze(after.Draft))
	}
	lastRow := after.Draft[strings.LastIndexByte(after.Draft, '\n')+1:]
	return strings.Contains(squeeze(before.Draft), squeeze(lastRow))
}

// eraseIfOurs erases pasted text after a failure, so that it does not block the next send. It spares a draft with a person's words in it.
func (d *driver) eraseIfOurs(ctx context.Context, v view, text string) bool {
	ours := d.Terminal.DraftIs(v.Screen, text) || v.Input && v.Draft != "" && madeOf(v.Draft, text)
	return ours && d.erase(ctx, v) == nil
}

var placeholder = regexp.MustCompile(`\[[^\]]*\d[^\]]*\]`)

// madeOf is true for a draft that a client could have made of text, by leaving parts out or showing numbered placeholders for them.
func madeOf(draft, text string) bool {
	for _, r := range program.Visible(placeholder.ReplaceAllString(strings.Trim(draft, program.Elision), "")) {
		var found bool
		if _, text, found = strings.Cut(text, string(r)); !found {
			return false
		}
	}
	return true
}
