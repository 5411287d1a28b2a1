package act

import (
	"context"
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
	// agent and prompt are as they were when the answer began.
	agent  *agents.Agent
	prompt journal.Prompt
	asked  wake.Prompt
	answer mailbox.Answer
	// credit names the sender of this answer, and outcome whoever turned out to have settled the prompt.
	credit  fleet.Settlement
	outcome *fleet.Settlement
	// shown is true when the dialog was on the screen just before the answer went out.
	shown bool
}

// Answer settles a prompt, and returns once the agent has the answer.
func (x *Actor) Answer(ctx context.Context, request control.AnswerRequest) error {
	t := &answering{Actor: x, credit: credit(request.By, request.Note)}
	t.credit.Reply = &request.Reply
	if err := x.state.Update(func() error { return t.begin(request) }); err != nil {
		return err
	}
	defer func() { x.state.Tell(t.agent.Handle, agents.AnswerEnded{PromptID: t.prompt.ID, Credit: t.outcome}) }()
	if t.agent.Origin.Control != "" {
		return t.throughControl()
	}
	if !t.prompt.Mailbox {
		return t.pressKeys(ctx)
	}
	if t.awaitDialog(ctx); ctx.Err() != nil {
		return ctx.Err() // It is too late for a caller that has given up.
	}
	if err := t.post(); err != nil {
		return err
	}
	// The answer is out, so the record must be put right even if the caller has gone.
	return t.confirm(x.state.Lifetime)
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
	t.agent = t.state.Agents.Get(w.Session.Handle)
	open := t.agent.Prompt(w.ID)
	if open == nil {
		return settledError(entry.Settled)
	}
	t.prompt, t.asked = *open, *w.Prompt
	if err := t.refusal(request.Caller); err != nil {
		return err
	}
	if t.answer, err = checkReply(w.Prompt, t.prompt.Remembers, request.Reply); err == nil {
		t.state.Apply(t.agent.Handle, agents.AnswerBegun{PromptID: t.prompt.ID, By: request.By, Denies: t.answer.Deny && !t.prompt.Mailbox && !t.agent.Origin.Shared})
	}
	return err
}

// refusal says why an open prompt cannot take this answer.
func (t *answering) refusal(caller control.Caller) error {
	box := mailbox.Of(t.state.Dirs, t.prompt.ID)
	waiting, _ := box.Read()
	switch other := t.agent.Answer(t.prompt.ID); {
	case t.runsInside(caller, t.agent):
		return errOwnPrompt
	case other != nil:
		return fmt.Errorf("the prompt is %w: %s is answering it", fleet.ErrSettled, other.By)
	case t.prompt.Posted != nil && waiting != nil:
		return fmt.Errorf("%w by %s, whose answer the agent's hook has yet to take; the dialog still works in its pane", fleet.ErrSettled, t.prompt.Posted.By)
	case t.prompt.Posted != nil && !box.IsOpen():
		return settledError(t.prompt.Posted)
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

// post notes the answer in the journal first, so that the next relay can credit it if this one is killed.
func (t *answering) post() error {
	if err := t.state.Update(func() error {
		err := t.refuseIfSettled()
		if err == nil {
			t.state.Apply(t.agent.Handle, agents.AnswerPosted{PromptID: t.prompt.ID, Settlement: t.credit})
		}
		return err
	}); err != nil {
		return err
	}
	err := mailbox.Of(t.state.Dirs, t.prompt.ID).Post(t.answer)
	if errors.Is(err, mailbox.ErrClosed) {
		return settledError(nil)
	}
	return err
}

// pressKeys answers a dialog for which no hook waits.
func (t *answering) pressKeys(ctx context.Context) error {
	handle, locked := t.agent.Handle, *t.agent.Origin.Pane
	defer t.lockPane(locked)()
	t.awaitDialog(ctx)
	var target steer.Agent
	if err := t.state.Update(func() (err error) {
		_, target, err = t.stillTarget(handle, locked)
		if err = errors.Join(t.refuseIfSettled(), err, ctx.Err()); err == nil {
			t.state.Apply(handle, agents.TypingBegun{Typist: t.credit.By + " (answer)", PromptID: t.prompt.ID, Keyed: t.credit})
		}
		return err
	}); err != nil {
		return err
	}
	reply := *t.credit.Reply
	reply.Replies = t.answer.Replies
	err := steer.AnswerDialog(t.state.Lifetime, target, t.asked, reply, &witness{t.state, handle, t.agent.Prompted, t.agent.Cleared})
	t.intake.Drain() // What the keys have caused is heard while this answer is still on its way.
	if err == nil {
		t.outcome = &t.credit
	}
	t.state.Tell(handle, agents.TypingEnded{Failed: err != nil && !errors.Is(err, fleet.ErrUnconfirmed)})
	if err == nil {
		t.intake.LookAtDialogs(t.state.Lifetime, handle) // Another dialog may have followed without an event.
	}
	return err
}
