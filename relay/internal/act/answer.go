package act

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/relay/internal/act/steer"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

// answering is one answer on its way.
type answering struct {
	*Actor
	id string
	// agent and prompt are as they were when this call began. Of a prompt that was closed by then, only ID and Offset are known.
	agent  *agents.Agent
	prompt journal.Prompt
	asked  wake.Prompt
	answer mailbox.Answer
	// earlier is how far an earlier call has brought this answer. It is empty if nothing has gone out.
	earlier journal.AnswerStage
	// credit names the sender of this answer, and outcome whoever turned out to have settled the prompt.
	credit  fleet.Settlement
	outcome *fleet.Settlement
	// shown is true when the dialog was on the screen just before the answer went out.
	shown bool
}

// errConfirmed ends a call for an answer that an earlier one has seen to arrive.
var errConfirmed = errors.New("the answer is confirmed")

// Answer settles a prompt, and returns once the agent has the answer. Given the same AnswerID again, it does what is left to do.
func (x *Actor) Answer(ctx context.Context, request control.AnswerRequest) error {
	const longestID = 64
	if len(request.AnswerID) > longestID {
		return fmt.Errorf("the id of an answer has at most %d bytes", longestID)
	}
	t := &answering{Actor: x, id: cmp.Or(request.AnswerID, rand.Text()), credit: credit(request.By, request.Note)}
	t.credit.Reply = &request.Reply
	defer x.lockAnswer(t.id)()
	switch err := x.state.Update(func() error { return t.begin(request) }); {
	case errors.Is(err, errConfirmed):
		return nil
	case err != nil:
		return x.interruptedIfLeaving(err)
	}
	err := x.interruptedIfLeaving(t.carryOut(ctx))
	if err == nil {
		t.outcome = new(t.credit)
		t.outcome.AnswerID = t.id
	} else if errors.Is(err, fleet.ErrInterrupted) {
		t.outcome = nil
	}
	x.state.Tell(t.agent.Handle, agents.AnswerEnded{ID: t.id, PromptID: t.prompt.ID, Credit: t.outcome, InDoubt: errors.Is(err, fleet.ErrUnconfirmed)})
	return err
}

func (t *answering) carryOut(ctx context.Context) error {
	switch {
	case t.earlier != "":
		return t.resume(t.state.Lifetime)
	case t.agent.Origin.Control != "":
		return t.throughControl()
	case !t.prompt.Mailbox:
		return t.pressKeys(ctx)
	}
	if t.awaitDialog(ctx); ctx.Err() != nil {
		return ctx.Err() // It is too late for a caller that has given up.
	}
	if err := t.advance(journal.AnswerPosted); err != nil {
		return err
	}
	if err := mailbox.Of(t.state.Dirs, t.prompt.ID).Post(t.answer); errors.Is(err, mailbox.ErrClosed) {
		return settledError(nil)
	} else if err != nil {
		return err
	}
	// The answer is out, so the record must be put right even if the caller has gone.
	return t.confirm(t.state.Lifetime)
}

// begin makes this the one answer that is on its way to the prompt.
func (t *answering) begin(request control.AnswerRequest) error {
	entry, err := t.state.Journal.Entry(request.ID)
	if err != nil {
		return err
	}
	w := entry.Wake
	if w.Prompt == nil {
		return fmt.Errorf("wake %s is %s, not a prompt; to instruct the agent, use `wakerelay send %s type TEXT`", w.ID, w.Trigger, w.Session.Handle)
	}
	t.agent, t.asked = t.state.Agents.Get(w.Session.Handle), *w.Prompt
	open, last := t.agent.Prompt(w.ID), t.agent.AnswerTo(w.ID)
	switch {
	case entry.Settled != nil && entry.Settled.AnswerID == t.id:
		return errConfirmed
	case last != nil && last.ID == t.id && (open == nil || t.agent.Answerer(open.ID) == nil):
		t.earlier, t.shown, t.prompt = last.Stage, last.Shown, journal.Prompt{ID: last.Prompt, Offset: last.Offset, Remembers: true}
	case request.Again && last == nil && mayBeOwn(request.Reply, open, entry.Settled):
		return fmt.Errorf("%w: this answer, or an equal one, went out before the relay went away; `wakerelay status` shows where the agent stands", fleet.ErrUnconfirmed)
	case open == nil:
		return settledError(entry.Settled)
	default:
		t.prompt = *open
		if err := t.refusal(request.Caller); err != nil {
			return err
		}
	}
	if t.answer, err = checkReply(w.Prompt, t.prompt.Remembers, request.Reply); err == nil {
		byKeys := !t.prompt.Mailbox && t.earlier != journal.AnswerPosted && !t.agent.Origin.Shared
		t.state.Apply(t.agent.Handle, agents.AnswerBegun{ID: t.id, PromptID: t.prompt.ID, By: request.By, Denies: t.answer.Deny && byKeys})
	}
	return err
}

// refusal says why an open prompt cannot take this answer.
func (t *answering) refusal(caller control.Caller) error {
	box := mailbox.Of(t.state.Dirs, t.prompt.ID)
	waiting, _ := box.Read()
	last := t.agent.AnswerTo(t.prompt.ID)
	switch other := t.agent.Answerer(t.prompt.ID); {
	case t.runsInside(caller, t.agent):
		return errOwnPrompt
	case other != nil:
		return fmt.Errorf("the prompt is %w: %s is answering it", fleet.ErrSettled, other.By)
	case t.prompt.Posted != nil && waiting != nil:
		return fmt.Errorf("%w by %s, whose answer the agent's hook has yet to take; the dialog still works in its pane", fleet.ErrSettled, t.prompt.Posted.By)
	case t.prompt.Posted != nil && !box.IsOpen():
		return settledError(t.prompt.Posted)
	case last != nil && t.prompt.Keyed != nil && time.Since(last.At).Abs() < agents.KeysTakeEffect:
		return fmt.Errorf("the prompt is %w: %s has just pressed its keys", fleet.ErrSettled, t.prompt.Keyed.By)
	case t.agent.Origin.Process.Gone():
		return fmt.Errorf("the prompt is %w: the agent's process has ended", fleet.ErrSettled)
	case t.agent.Headless:
		return errors.New("this is a headless run, where no hook may wait: its prompts cannot be answered from outside")
	case !t.agent.Limited(t.state.Programs).Answerable(&t.asked, &t.prompt):
		return fmt.Errorf("no hook waits for this dialog: answer it in its pane, or look with `wakerelay send %s snapshot`", t.agent.Handle)
	}
	return nil
}

// awaitDialog gives a new dialog the time to be drawn, and finds out if the dialog has gone already.
func (t *answering) awaitDialog(ctx context.Context) {
	deadline := time.Now().Add(agents.NeverShownLimit + time.Second)
	for ; t.agent.Origin.Pane != nil && ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		seen := t.intake.LookAtDialogs(ctx, t.agent.Handle)
		t.shown = slices.Contains(seen.Shown, t.prompt.ID)
		if t.shown || !seen.NoDialog || t.state.Agent(t.agent.Handle).Prompt(t.prompt.ID) == nil || time.Now().After(deadline) {
			break
		}
	}
	t.intake.Drain()
}

// refuseIfSettled needs the lock.
func (t *answering) refuseIfSettled() error {
	if t.state.Agents.Get(t.agent.Handle).Prompt(t.prompt.ID) != nil {
		return nil
	}
	entry, _ := t.state.Journal.Entry(t.prompt.ID)
	return settledError(entry.Settled)
}

// advance notes a step in the journal before it is made, so that the next relay does not repeat it if this one is killed.
func (t *answering) advance(stage journal.AnswerStage) error {
	return t.state.Update(func() error {
		if err := t.refuseIfSettled(); err != nil && stage != journal.AnswerReasonSent {
			return err
		}
		t.state.Apply(t.agent.Handle, agents.AnswerAdvanced{ID: t.id, PromptID: t.prompt.ID, Stage: stage, Shown: t.shown, Credit: t.credit})
		return nil
	})
}

// pressKeys answers a dialog for which no hook waits.
func (t *answering) pressKeys(ctx context.Context) error {
	defer t.lockPane(*t.agent.Origin.Pane)()
	t.awaitDialog(ctx)
	reply := *t.credit.Reply
	reply.Replies = t.answer.Replies
	return t.typeInPane(func() error { return errors.Join(t.refuseIfSettled(), ctx.Err()) }, func(target steer.Agent, w *witness) error {
		return steer.AnswerDialog(t.state.Lifetime, target, t.asked, reply, w)
	})
}

// typeInPane needs the pane's lock. refusal runs under the relay's.
func (t *answering) typeInPane(refusal func() error, keys func(steer.Agent, *witness) error) error {
	handle := t.agent.Handle
	var a *agents.Agent
	var target steer.Agent
	if err := t.state.Update(func() (err error) {
		a, target, err = t.stillTarget(handle, *t.agent.Origin.Pane)
		if err = errors.Join(refusal(), err); err == nil {
			t.state.Apply(handle, agents.TypingBegun{Typist: t.credit.By + " (answer)"})
		}
		return err
	}); err != nil {
		return err
	}
	target.Advance = t.advance
	err := keys(target, &witness{t.state, handle, a.Prompted, a.Cleared})
	t.intake.Drain() // What the keys have caused is heard while this answer is still on its way.
	t.state.Tell(handle, agents.TypingEnded{Failed: err != nil && !errors.Is(err, fleet.ErrUnconfirmed)})
	if err == nil {
		t.intake.LookAtDialogs(t.state.Lifetime, handle) // Another dialog may have followed without an event.
	}
	return err
}
