package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/relay/internal/act/steer"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

// This file acts on an agent through its program's own server, where it has no pane.

// controlLimit bounds one exchange with such a server.
const controlLimit = 15 * time.Second

func (t *answering) throughControl() error {
	handle := t.agent.Handle
	t.intake.Drain()
	var entry journal.Entry
	if err := t.state.Update(func() (err error) {
		if entry, err = t.state.Journal.Entry(t.prompt.ID); err == nil {
			err = t.refuseIfSettled()
		}
		if err == nil {
			t.state.Apply(handle, agents.TypingBegun{Typist: t.credit.By + " (answer)"})
			t.state.Apply(handle, agents.AnswerAdvanced{ID: t.id, PromptID: t.prompt.ID, Stage: journal.AnswerKeyed, Credit: t.credit})
		}
		return err
	}); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(t.state.Lifetime, controlLimit)
	defer cancel()
	err := unconfirmedIfLate(t.state.Programs.For(t.agent.Program).Control.Answer(ctx, t.agent.Observed(), entry.Wake, t.answer))
	t.state.Tell(handle, agents.TypingEnded{Failed: err != nil && !errors.Is(err, fleet.ErrUnconfirmed)})
	if errors.Is(err, program.ErrNotOpen) {
		return fmt.Errorf("the prompt is %w: %w", fleet.ErrSettled, err)
	}
	return err
}

func unconfirmedIfLate(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: %w", fleet.ErrUnconfirmed, err)
	}
	return err
}

// sendThroughControl carries out type and esc, the verbs for which Agent.Controls is true.
func (x *Actor) sendThroughControl(handle string, request control.SendRequest) (result control.SendResult, err error) {
	result.Handle = handle
	x.intake.Drain()
	var a *agents.Agent
	if err := x.state.Update(func() error {
		switch a = x.state.Agents.Get(handle); {
		case a == nil || !a.Living():
			return fmt.Errorf("%s has ended", handle)
		case a.Typist != "":
			return fmt.Errorf("%w: %s is acting on %s", fleet.ErrNotNow, a.Typist, handle)
		case request.Raw:
			return fmt.Errorf("%s has no pane in which a shell command could be typed", handle)
		case request.Verb == fleet.VerbType && len(a.Prompts) > 0:
			return fmt.Errorf("%w: a dialog is open; settle it with `wakerelay answer`, or dismiss it with esc", fleet.ErrNotNow)
		}
		return x.beginTyping(a, request, &steer.Command{})
	}); err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(x.state.Lifetime, controlLimit)
	defer cancel()
	server := x.state.Programs.For(a.Program).Control
	if result.ID = x.record(a, request); request.Verb == fleet.VerbEsc {
		err = server.Interrupt(ctx, a.Observed())
	} else if err = server.Submit(ctx, a.Observed(), fleet.AsTyped(request.Text)); err == nil && a.Base != wake.StateWorking {
		err = (&witness{x.state, handle, a.Prompted, a.Cleared}).Submitted(ctx) // During a turn, the event comes only with the next step.
	}
	return x.endTyping(a, request, result, unconfirmedIfLate(err))
}

// noPane is the refusal for an agent whose process is shared.
func (x *Actor) noPane(a *agents.Agent) error {
	reason := "its program does not say which it is"
	if setup := x.state.Programs.For(a.Program).Setup; setup != nil {
		reason = cmp.Or(setup.Wording().Pane, reason)
	}
	return fmt.Errorf("the pane of %s is not known: %s", a.Handle, reason)
}
