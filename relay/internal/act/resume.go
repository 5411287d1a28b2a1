package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/relay/internal/act/steer"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
)

// This file takes up an answer whose first call was interrupted, by the end of a relay or of a link between hosts.

// lockAnswer makes the repeat of a call wait for the first, which goes on after its caller has been cut off.
func (x *Actor) lockAnswer(id string) (unlock func()) {
	done := make(chan struct{})
	for {
		other, busy := x.answers.LoadOrStore(id, done)
		if !busy {
			return func() {
				x.answers.Delete(id)
				close(done)
			}
		}
		<-other.(chan struct{})
	}
}

// interruptedIfLeaving makes a failure that this relay's end may have caused one for the next relay to clear up.
// That cannot help with a journal that cannot be written.
func (x *Actor) interruptedIfLeaving(err error) error {
	var broken error
	x.state.View(func() { broken = x.state.Broken() })
	if err != nil && (x.state.Lifetime.Err() != nil || journal.Damaged(broken)) {
		return fmt.Errorf("%w: the relay left meanwhile: %s", fleet.ErrInterrupted, err.Error())
	}
	return err
}

// mayBeOwn is true when an equal answer has gone out, and nothing says whose. The first release kept no ids of answers.
func mayBeOwn(reply fleet.Reply, open *journal.Prompt, settled *fleet.Settlement) bool {
	if open != nil {
		settled = cmp.Or(open.Posted, open.Keyed)
	}
	return settled != nil && settled.AnswerID == "" && settled.Reply != nil && settled.Reply.Equal(reply)
}

func (t *answering) resume(ctx context.Context) error {
	if t.earlier == journal.AnswerPosted {
		// A hook closes its mailbox before the letter goes, so an open one without a letter has never had it.
		box := mailbox.Of(t.state.Dirs, t.prompt.ID)
		if waiting, _ := box.Read(); waiting == nil {
			if err := box.Post(t.answer); err != nil && !errors.Is(err, mailbox.ErrClosed) {
				return err
			}
		}
		return t.confirm(ctx)
	}
	if err := t.confirmKeys(ctx); err != nil || t.earlier == journal.AnswerKeyed {
		return err
	}
	return t.finishDenial(ctx)
}

// confirmKeys presses none again, because a client that is only slow would take the second for whatever comes next.
func (t *answering) confirmKeys(ctx context.Context) error {
	var heard journal.Answer
	for open := true; open; {
		t.intake.LookAtDialogs(ctx, t.agent.Handle)
		t.intake.Drain()
		t.state.View(func() { heard, open = t.progress(), t.state.Agents.Get(t.agent.Handle).Prompt(t.prompt.ID) != nil })
		if open && (ctx.Err() != nil || time.Since(heard.At).Abs() > agents.KeysTakeEffect) {
			return fmt.Errorf("%w: the answer was interrupted after it had begun, and the dialog is still open; look at it before you answer again", fleet.ErrUnconfirmed)
		} else if open {
			sleep(ctx, 100*time.Millisecond)
		}
	}
	// A program may record a free reply in its own words, so another choice does not prove that a person made it.
	winner := t.overtakenBy(heard)
	if winner != "" && (t.answer.Deny || len(heard.Chosen) == 0) {
		return t.lostTo(winner)
	}
	if winner != "" || !heard.Taken {
		return fmt.Errorf("%w: the answer was interrupted after it had begun, and nothing shows whether it is what closed the dialog", fleet.ErrUnconfirmed)
	}
	return nil
}

// finishDenial sends the reason that was to follow the keys.
func (t *answering) finishDenial(ctx context.Context) error {
	mayBeSent := t.earlier == journal.AnswerReasonSent
	if mayBeSent {
		// The wait counts from the Enter, so that it ends even if no relay lives for the whole of it.
		var sent time.Time
		t.state.View(func() { sent = agents.Monotonic(t.progress().At, time.Now()) })
		waiting, cancel := context.WithDeadline(ctx, sent.Add(agents.KeysTakeEffect))
		defer cancel()
		if t.state.WaitFor(waiting, func() bool { return t.progress().Followed }) == nil {
			return nil
		}
	}
	overtaken := func() error {
		if t.progress().Followed {
			return errors.New("the agent has had another instruction since")
		}
		return nil
	}
	err := errors.New("the agent has left its pane")
	if pane := t.agent.Origin.Pane; pane != nil {
		defer t.lockPane(*pane)()
		err = t.typeInPane(overtaken, func(target steer.Agent, w *witness) error {
			return steer.SendReason(ctx, target, *t.credit.Reply, mayBeSent, w)
		})
	}
	if err != nil && !errors.Is(err, fleet.ErrUnconfirmed) {
		return fmt.Errorf("%w: it was denied, but the reason was not sent: %s", fleet.ErrUnconfirmed, err.Error())
	}
	return err
}
