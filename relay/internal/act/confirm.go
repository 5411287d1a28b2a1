package act

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	// takeLimit is how long a hook has to pick an answer up. The agent then has confirmLimit to show that it took it.
	takeLimit    = 10 * time.Second
	confirmLimit = 5 * time.Second
)

// confirm succeeds only on a sign that the agent has this answer, and not a person's.
func (t *answering) confirm(ctx context.Context) error {
	if err := t.awaitHandOver(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, confirmLimit)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(25 * time.Millisecond) {
		if confirmed, overtakenBy := t.evidence(ctx); overtakenBy != "" {
			return t.lostTo(overtakenBy)
		} else if confirmed {
			return nil
		}
	}
	t.outcome = new(t.credit)
	t.outcome.By += " (unconfirmed)"
	return fmt.Errorf("%w: the hook handed the answer over, but nothing shows that the agent took it; someone may have answered at the keyboard first", fleet.ErrUnconfirmed)
}

func (t *answering) lostTo(winner string) error {
	t.outcome = new(agents.Settlement(winner, time.Now()))
	return settledError(t.outcome)
}

// progress needs the lock.
func (t *answering) progress() journal.Answer {
	if heard := t.state.Agents.Get(t.agent.Handle).AnswerTo(t.prompt.ID); heard != nil {
		return *heard
	}
	return journal.Answer{}
}

func (t *answering) awaitHandOver(ctx context.Context) (refusal error) {
	waiting, cancel := context.WithTimeout(ctx, takeLimit)
	defer cancel()
	over := func() bool {
		if refusal = nil; !t.progress().Taken {
			refusal = t.refuseIfSettled()
		}
		return t.progress().Taken || refusal != nil
	}
	if t.state.WaitFor(waiting, over) != nil {
		return fmt.Errorf("%w: no hook has taken the answer yet; it is kept for when one does", fleet.ErrUnconfirmed)
	}
	if refusal != nil {
		// A look at the screen may have seen the dialog go, because of this answer, before the hook's word was read.
		t.intake.CatchUp(ctx)
		t.state.View(func() { over() })
	}
	return refusal
}

// evidence reads what followed the hand-over. overtakenBy names whoever settled the prompt in another way.
func (t *answering) evidence(ctx context.Context) (confirmed bool, overtakenBy string) {
	var heard journal.Answer
	t.state.View(func() { heard = t.progress() })
	switch overtakenBy = t.overtakenBy(heard); {
	case overtakenBy != "":
		return false, overtakenBy
	case t.answer.Deny:
		events := t.state.Programs.For(t.agent.Program).Events
		return heard.Ended == spool.Passed || events.Denied(t.agent.Origin.Transcript, t.prompt.Offset, t.answer.Reason), ""
	case heard.Ended == spool.Ran:
		return true, ""
	}
	// A tool can run for minutes. It is sign enough that the dialog was there before the answer, and has gone after it.
	if t.shown && t.asked.Kind == wake.PromptPermission {
		now, readable := t.intake.ReadScreen(ctx, t.agent)
		return readable && !now.Shows(t.asked) && (now.Input || now.Dialog != nil), ""
	}
	return false, ""
}

// overtakenBy is empty unless the prompt has ended in a way that this answer cannot have caused.
func (t *answering) overtakenBy(heard journal.Answer) string {
	switch {
	case t.answer.Deny && heard.Ended == spool.Ran:
		return "the keyboard (approved first, so the tool ran)"
	case !t.answer.Deny && heard.Ended == spool.Dismissed:
		return "the keyboard (dismissed first)"
	case heard.Ended == spool.Ran && len(heard.Chosen) > 0 && !slices.Equal(heard.Chosen, t.answer.Replies):
		return "the keyboard (answered first)"
	}
	return ""
}
