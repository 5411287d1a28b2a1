package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/relay/internal/act/steer"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/relay/internal/core"
	"github.com/wakerelay/wakerelay/wake"
)

// Send drives an agent's pane, and returns once the agent is seen to have taken the keys.
func (x *Actor) Send(ctx context.Context, request control.SendRequest) (result control.SendResult, err error) {
	if err := fleet.CheckSend(request.Verb, request.Text); err != nil {
		return result, err
	}
	var a *agents.Agent
	var target steer.Agent
	if x.state.View(func() {
		if a, err = x.state.Agents.Find(request.Agent); err == nil && !a.Controls(request.Verb) {
			target, err = x.target(a)
			err = cmp.Or(err, a.Limited(x.state.Programs).CheckVerb(request.Verb))
		}
	}); err != nil {
		return result, err
	}
	if a.Controls(request.Verb) {
		return x.sendThroughControl(a.Handle, request)
	}
	result.Handle = a.Handle
	command := steer.Command{Verb: request.Verb, Text: request.Text, Raw: request.Raw}
	if request.Verb == fleet.VerbSnapshot {
		result.Lines, err = steer.Run(ctx, target, command, nil)
		return result, err
	}

	defer x.lockPane(target.Pane)()
	x.intake.Drain()
	onlyThis := func(other *agents.Agent) bool { return other.Handle == result.Handle }
	x.intake.CheckDialogs(ctx, onlyThis)
	if err := x.state.Update(func() (err error) {
		a, target, err = x.stillTarget(result.Handle, target.Pane)
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		return x.beginTyping(a, request, &command)
	}); err != nil {
		return result, err
	}
	command.BeforeKeys = sync.OnceFunc(func() { result.ID = x.record(a, request) })
	// Once keys go out, a caller that leaves must not leave half a message in the input.
	if err = x.drive(a, target, command); errors.Is(err, errRefused) {
		x.state.Tell(a.Handle, agents.Refused{SentID: result.ID})
	}
	if err == nil {
		x.intake.CheckDialogs(ctx, onlyThis)
	}
	return x.endTyping(a, request, result, err)
}

// endTyping records how a send went. a is the agent from before it.
func (x *Actor) endTyping(a *agents.Agent, request control.SendRequest, result control.SendResult, err error) (control.SendResult, error) {
	ended := agents.TypingEnded{Failed: err != nil}
	if err == nil {
		result.Outcome = outcomeOf(request.Verb, result.ID, a, x.state.Agent(a.Handle))
	} else {
		ended.SentID, ended.Failure = result.ID, credit(request.By, "")
		ended.Failure.Failure = err.Error()
	}
	x.state.Tell(a.Handle, ended)
	return result, err
}

// record puts a send into the journal, and returns the id of its wake.
func (x *Actor) record(a *agents.Agent, request control.SendRequest) (id string) {
	x.state.Change(func() {
		id = x.state.NewID(a.LastWake)
		x.state.Apply(a.Handle, agents.Sent{ID: id, Text: request.Text, Actor: wake.Actor{By: request.By, Verb: request.Verb, Note: request.Note}})
	})
	return id
}

// outcomeOf compares an agent before and after a send that has arrived.
func outcomeOf(verb, sendID string, before, after *agents.Agent) control.SendOutcome {
	if verb != fleet.VerbType && verb != fleet.VerbClearThen || after == nil {
		return ""
	}
	switch stage := after.Stage(sendID); {
	case stage == journal.SendQueued, stage == journal.SendTyped && before.Base == wake.StateWorking && after.Base == wake.StateWorking:
		return control.Queued
	case stage == journal.SendTyped:
		return control.Ran
	}
	return control.Taken
}

// beginTyping tells the command which prompts it may meet, and the agent who is about to type. It needs the lock.
func (x *Actor) beginTyping(a *agents.Agent, request control.SendRequest, command *steer.Command) error {
	settles := request.Verb != fleet.VerbType && request.Verb != fleet.VerbClearThen
	if settles && len(a.Prompts) > 0 && x.runsInside(request.Caller, a) {
		return errOwnPrompt
	}
	command.Working = a.State == wake.StateWorking && a.Held == ""
	meant := ""
	if len(a.Prompts) > 0 {
		entry, err := x.state.Journal.Entry(a.Prompts[0].ID)
		if err != nil {
			return err
		}
		command.Awaited, meant = entry.Wake.Prompt, entry.Wake.ID
	}
	if request.Prompt != "" {
		entry, err := x.state.Journal.Entry(request.Prompt)
		switch {
		case err != nil:
			return err
		case entry.Wake.Prompt == nil || entry.Wake.Session.Handle != a.Handle:
			return fmt.Errorf("wake %s is not a prompt of %s", entry.Wake.ID, a.Handle)
		case a.Prompt(entry.Wake.ID) == nil:
			return settledError(entry.Settled)
		}
		command.Named, meant = entry.Wake.Prompt, a.Prompt(entry.Wake.ID).ID
	}
	typing := agents.TypingBegun{Typist: request.By + " (send)"}
	if settles && meant != "" {
		if other := a.Answerer(meant); other != nil {
			return fmt.Errorf("%s is answering the open prompt", other.By)
		}
		by := fmt.Sprintf("%s (%s)", request.By, strings.TrimSpace("send "+request.Verb+" "+request.Text))
		typing.PromptID, typing.Keyed = meant, credit(by, request.Note)
	}
	x.state.Apply(a.Handle, typing)
	return nil
}

// witness implements steer.Witness with the counts that an agent keeps of its events.
type witness struct {
	state             *core.State
	handle            string
	prompted, cleared int
}

func (w *witness) Submitted(ctx context.Context) error {
	return w.await(ctx, &w.prompted, func(a *agents.Agent) int { return a.Prompted })
}

func (w *witness) Cleared(ctx context.Context) error {
	return w.await(ctx, &w.cleared, func(a *agents.Agent) int { return a.Cleared })
}

func (w *witness) await(ctx context.Context, known *int, count func(*agents.Agent) int) error {
	return w.state.WaitFor(ctx, func() bool {
		a := w.state.Agents.Get(w.handle)
		if a == nil || count(a) == *known {
			return false
		}
		*known = count(a)
		return true
	})
}
