package relay

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/relay/internal/act/steer"
	"github.com/wakerelay/wakerelay/wake"
)

func (r *relay) lockPane(ref pane.Ref) (unlock func()) {
	key := pane.Ref{Kind: ref.Kind, Socket: ref.Socket, ID: ref.ID}
	lock, _ := r.typing.LoadOrStore(key, new(sync.Mutex))
	mutex := lock.(*sync.Mutex)
	mutex.Lock()
	return mutex.Unlock
}

// ownsPane fails unless keys sent to the agent's pane would reach that agent.
func (r *relay) ownsPane(a *agent) error {
	switch {
	case a.State == wake.StateTerminated:
		return fmt.Errorf("%s has ended, so its pane no longer runs it", a.Handle)
	case a.Origin.Pane == nil:
		return fmt.Errorf("%s runs in no tmux or zellij pane of its own; `answer` still settles its prompts", a.Handle)
	}
	for _, other := range r.agents {
		// With a process of its own, steer finds out whether the agent is in front; one that is suspended may come back.
		if other.State != wake.StateTerminated && other.Origin.Pane != nil && other.Origin.Pane.Same(*a.Origin.Pane) &&
			other.Origin.Process == a.Origin.Process && other.heard.After(a.heard) {
			return fmt.Errorf("the pane of %s now runs %s", a.Handle, other.Handle)
		}
	}
	return nil
}

// Type implements delivery.Relay.
func (r *relay) Type(ctx context.Context, name, text, by string) error {
	_, err := r.send(ctx, control.SendRequest{Agent: name, Verb: fleet.VerbType, Text: text, By: by})
	return err
}

func (r *relay) send(ctx context.Context, request control.SendRequest) (control.SendResult, error) {
	command := steer.Command{Verb: request.Verb, Text: request.Text, Raw: request.Raw}
	if err := fleet.CheckSend(request.Verb, request.Text); err != nil {
		return control.SendResult{}, err
	}
	var a *agent
	var target steer.Agent
	if err := r.update(func() (err error) {
		if a, err = r.find(request.Agent); err != nil {
			return err
		}
		if err = r.ownsPane(a); err == nil {
			target = steer.Agent{Pane: *a.Origin.Pane, Process: a.Origin.Process, Terminal: r.programs.For(a.Program).Terminal}
		}
		return err
	}); err != nil {
		return control.SendResult{}, err
	}
	result := control.SendResult{Handle: a.Handle}
	var err error
	if request.Verb == fleet.VerbSnapshot {
		result.Lines, err = steer.Run(ctx, target, command, nil)
		return result, err
	}

	defer r.lockPane(target.Pane)()
	r.drain()
	onlyThis := func(other *agent) bool { return other == a }
	r.checkDialogs(ctx, onlyThis)
	w := &witness{relay: r, agent: a}
	if err := r.update(func() error { return errors.Join(ctx.Err(), w.prepare(request, &command)) }); err != nil {
		return result, err
	}
	// Once keys go out, a caller that leaves must not leave half a message in the input.
	_, err = steer.Run(r.ctx, target, command, w)
	if err == nil {
		r.checkDialogs(ctx, onlyThis)
	}
	r.view(func() {
		a.sender = ""
		for _, p := range a.Prompts {
			if err != nil {
				p.Keyed = nil
			}
		}
	})
	return result, err
}

// witness tells steer of the events that confirm a send.
type witness struct {
	*relay
	agent             *agent
	prompted, cleared int
}

func (w *witness) prepare(request control.SendRequest, command *steer.Command) error {
	a := w.agent
	if err := w.ownsPane(a); err != nil {
		return err
	}
	settles := request.Verb != fleet.VerbType && request.Verb != fleet.VerbClearThen
	if settles && len(a.Prompts) > 0 && a.is(w.programs, request.Caller) {
		return errOwnPrompt
	}
	if len(a.Prompts) > 0 {
		entry, err := w.journal.Entry(a.Prompts[0].ID)
		if err != nil {
			return err
		}
		command.Awaited = entry.Wake.Prompt
	}
	keyed := a.Prompts[:min(len(a.Prompts), 1)]
	if request.Prompt != "" {
		entry, err := w.journal.Entry(request.Prompt)
		p := a.prompt(entry.Wake.ID)
		switch {
		case err != nil:
			return err
		case entry.Wake.Prompt == nil || entry.Wake.Session.Handle != a.Handle:
			return fmt.Errorf("wake %s is not a prompt of %s", entry.Wake.ID, a.Handle)
		case p == nil:
			return settledError(entry.Settled)
		}
		command.Named, keyed = entry.Wake.Prompt, append(keyed[:0:0], p)
	}
	for _, p := range keyed {
		if other := w.answering[p.ID]; settles && other != nil {
			return fmt.Errorf("%s is answering the open prompt", other.by)
		} else if settles {
			p.Keyed = new(settlement(fmt.Sprintf("%s (%s)", request.By, strings.TrimSpace("send "+request.Verb+" "+request.Text))))
		}
	}
	w.prompted, w.cleared, a.sender = a.prompted, a.cleared, request.By+" (send)"
	return nil
}

func (w *witness) Submitted(ctx context.Context) error {
	return w.waitFor(ctx, func() bool { return advanced(&w.prompted, w.agent.prompted) })
}

func (w *witness) Cleared(ctx context.Context) error {
	return w.waitFor(ctx, func() bool { return advanced(&w.cleared, w.agent.cleared) })
}

func advanced(known *int, now int) bool {
	grew := now > *known
	*known = now
	return grew
}
