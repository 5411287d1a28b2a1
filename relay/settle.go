package relay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

func settlement(by string) fleet.Settlement {
	return fleet.Settlement{By: by, At: time.Now().UTC().Truncate(time.Millisecond)}
}

// settle records who dealt with a wake, and withdraws it from the destinations that from picks.
func (r *relay) settle(handle, id string, settled fleet.Settlement, from func(*outlet) bool) {
	r.journal.Settle(id, settled)
	for _, o := range r.outlets {
		if from(o) {
			r.withdraw(o, handle, id, settled)
		}
		// An acknowledged prompt is still open, and keeps the buttons that answer it.
		if a := r.agents[handle]; a == nil || a.prompt(id) == nil {
			r.takeBack(o.sender, id, settled)
		}
	}
}

func everywhere(*outlet) bool { return true }

// escalations are all that a finished turn is withdrawn from: others get every wake, however fast the next prompt came.
func escalations(o *outlet) bool { return o.escalates() }

func disturbances(o *outlet) bool { return o.escalates() || o.sender != nil && o.sender.People }

// takeBack lets a destination close what it has shown.
func (r *relay) takeBack(s *sender, id string, settled fleet.Settlement) {
	if s == nil {
		return
	}
	if withdrawer, ok := s.Destination.(delivery.Withdrawer); ok {
		r.inBackground(&s.using, func() {
			ctx, cancel := context.WithTimeout(r.ctx, 15*time.Second)
			defer cancel()
			defer r.survive(s.name, nil)
			withdrawer.Withdraw(ctx, id, settled)
		})
	}
}

func (r *relay) attend(a *agent, id string, settled fleet.Settlement) {
	if slices.Contains(a.Unattended, id) {
		a.Unattended = slices.DeleteFunc(a.Unattended, func(other string) bool { return other == id })
		r.settle(a.Handle, id, settled, escalations)
	}
}

func (r *relay) attendAll(a *agent, settled fleet.Settlement) {
	for _, id := range a.Unattended {
		r.settle(a.Handle, id, settled, escalations)
	}
	a.Unattended, a.Attended = nil, true
}

func (a *agent) prompt(id string) *journal.Prompt {
	for _, p := range a.Prompts {
		if p.ID == id || slices.Contains(p.Repeats, id) {
			return p
		}
	}
	return nil
}

// closePrompt ends a prompt everywhere, its waiting hook included.
func (r *relay) closePrompt(a *agent, p *journal.Prompt, settled fleet.Settlement) {
	a.Prompts = slices.DeleteFunc(a.Prompts, func(other *journal.Prompt) bool { return other == p })
	for _, id := range append([]string{p.ID}, p.Repeats...) {
		r.settle(a.Handle, id, settled, everywhere)
	}
	if a.Base == wake.StateWorking {
		r.attendAll(a, settled) // whoever answered has seen to the agent
	}
	// The time at the dialog was no stall.
	a.heard, a.LastEvent = time.Now(), settled.At
	r.afterCommit(mailbox.Of(r.dirs, p.ID).Close)
	r.touch(a, settled.At)
}

func (r *relay) closePrompts(a *agent, settled fleet.Settlement) {
	for _, p := range slices.Clone(a.Prompts) {
		r.closePrompt(a, p, settled)
	}
}

// keyboard is whoever settled a prompt in its pane: a send that has just pressed keys, else a person.
func keyboard(p *journal.Prompt, what string) fleet.Settlement {
	const keysTakeEffect = 10 * time.Second
	if p.Keyed != nil && time.Since(p.Keyed.At).Abs() < keysTakeEffect {
		return *p.Keyed
	}
	return settlement("the keyboard" + what)
}

func (r *relay) promptEnded(a *agent, closure spool.Closure, by *wake.Wake) {
	if progress := r.answering[closure.ID]; progress != nil && progress.ended == "" {
		progress.ended, progress.answers = closure.How, by.Answers
	}
	p := a.prompt(closure.ID)
	if p == nil {
		return
	}
	what := map[spool.How]string{spool.Ran: " (answered)", spool.Dismissed: " (dismissed)"}[closure.How]
	settled := keyboard(p, what)
	if by.Trigger == wake.TriggerSessionEnd {
		settled = settlement("the end of the session")
	} else if a.Headless {
		settled = settlement("the client, which went on")
	}
	r.closePrompt(a, p, settled)
}

// ack settles a wake that needs no reply. An open prompt stays open, but disturbs nobody further.
func (r *relay) ack(_ context.Context, request control.AckRequest) error {
	return r.update(func() error {
		entry, err := r.journal.Entry(request.ID)
		if err != nil {
			return err
		}
		if entry.Settled != nil {
			return nil
		}
		w, settled := entry.Wake, settlement(fmt.Sprintf("%s (ack)", request.By))
		ids := []string{w.ID}
		if a := r.agents[w.Session.Handle]; a != nil {
			ids = a.acknowledge(w)
			r.unsaved[a] = true
		}
		for _, id := range ids {
			r.settle(w.Session.Handle, id, settled, disturbances)
		}
		return nil
	})
}

// acknowledge lists what an ack of w covers: with a turn's end or its idle notice, all of that turn.
func (a *agent) acknowledge(w wake.Wake) []string {
	a.Attended = a.Attended || a.LastWake == w.ID
	if a.Held == w.ID {
		a.Held = ""
	}
	ids := []string{w.ID}
	others := slices.DeleteFunc(slices.Clone(a.Unattended), func(id string) bool { return id == w.ID })
	if w.ID == a.TurnWake || w.Trigger == wake.TriggerIdle && len(others) < len(a.Unattended) {
		ids, others = append(ids, others...), nil
		a.NoIdle, a.Attended = "its turn was acknowledged", true
	}
	a.Unattended = others
	return ids
}
