package relay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/relay/internal/act/steer"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	// takeLimit is how long a hook has to pick an answer up, and confirmLimit how long the agent then has to show it.
	takeLimit    = 10 * time.Second
	confirmLimit = 5 * time.Second
)

// progress is what has been heard of a prompt since an answer to it began.
type progress struct {
	by      string
	taken   bool
	ended   spool.How
	answers []wake.Answer
}

// answering is one answer on its way.
type answering struct {
	*relay
	agent    *agent
	prompt   *journal.Prompt
	asked    wake.Prompt
	origin   spool.Origin
	answer   mailbox.Answer
	settled  fleet.Settlement
	progress progress
	// shown is true when the dialog was on the screen just before the answer went out.
	shown   bool
	postErr error
}

// Answer implements delivery.Relay.
func (r *relay) Answer(ctx context.Context, wakeID string, reply fleet.Reply, by string) error {
	defer r.busy()()
	r.catchUp(ctx)
	return r.answer(ctx, control.AnswerRequest{ID: wakeID, Reply: reply, By: by})
}

func (r *relay) answer(ctx context.Context, request control.AnswerRequest) error {
	t := &answering{relay: r, settled: settlement(request.By), progress: progress{by: request.By}}
	t.settled.Reply = &request.Reply
	if err := r.update(func() error { return t.claim(request) }); err != nil {
		return err
	}
	defer r.view(func() { delete(r.answering, t.prompt.ID) })
	if !t.prompt.Mailbox {
		return t.pressKeys(ctx)
	}
	t.awaitDialog(ctx)
	if err := r.update(t.post); err != nil {
		return err
	}
	// The answer is out, so the record must be put right even if the caller has gone.
	return t.confirm(r.ctx)
}

func settledError(settled *fleet.Settlement) error {
	if settled == nil {
		return fmt.Errorf("the prompt is %w", fleet.ErrSettled)
	}
	return fmt.Errorf("the prompt was %w by %s at %s", fleet.ErrSettled, settled.By, settled.At.Local().Format(time.TimeOnly))
}

// claim makes this the one answer under way.
func (t *answering) claim(request control.AnswerRequest) error {
	entry, err := t.journal.Entry(request.ID)
	if err != nil {
		return err
	}
	w := entry.Wake
	if w.Prompt == nil {
		return fmt.Errorf("wake %s is %s, not a prompt; to instruct the agent, use `wakerelay send %s type TEXT`", w.ID, w.Trigger, w.Session.Handle)
	}
	if t.agent = t.agents[w.Session.Handle]; t.agent != nil {
		t.prompt = t.agent.prompt(w.ID)
	}
	if t.prompt == nil {
		return settledError(entry.Settled)
	}
	t.asked, t.origin = *w.Prompt, t.agent.Origin
	posted, _ := mailbox.Of(t.dirs, t.prompt.ID).Read()
	switch other := t.answering[t.prompt.ID]; {
	case t.agent.is(t.programs, request.Caller):
		return errOwnPrompt
	case other != nil:
		return fmt.Errorf("the prompt is %w: %s is answering it", fleet.ErrSettled, other.by)
	case t.prompt.Posted != nil && posted != nil:
		return fmt.Errorf("%w by %s, whose answer the agent's hook has yet to take; the dialog still works in its pane", fleet.ErrSettled, t.prompt.Posted.By)
	case t.prompt.Posted != nil && !mailbox.Of(t.dirs, t.prompt.ID).IsOpen():
		return settledError(t.prompt.Posted)
	case t.origin.Process.Gone():
		return fmt.Errorf("the prompt is %w: the agent's process has ended", fleet.ErrSettled)
	case t.agent.Headless:
		return errors.New("this is a headless run, where no hook may wait: its prompts cannot be answered from outside")
	case !answerable(w.Prompt, t.prompt, t.origin.Pane != nil):
		return fmt.Errorf("no hook waits for this dialog: answer it in its pane, or look with `wakerelay send %s snapshot`", t.agent.Handle)
	}
	if t.answer, err = checkReply(w.Prompt, t.prompt.Remembers, request.Reply); err == nil {
		t.answering[t.prompt.ID] = &t.progress
	}
	return err
}

var errOwnPrompt = errors.New("an agent cannot answer its own prompt")

// is tells whether a caller runs inside the agent. It guards against accidents, and is no security boundary.
func (a *agent) is(programs program.List, caller control.Caller) bool {
	if caller.SessionID != "" && caller.SessionID == a.SessionID && (caller.Pane == "" || a.Pane == "" || caller.Pane == a.Pane) {
		return true
	}
	for info := range proc.Lineage(caller.PID) {
		// The relay can be the child of a waiting hook, and what it runs is no part of that agent.
		if info.PID == os.Getpid() {
			break
		}
		if info.ID == a.Origin.Process && programs.For(a.Program).Events.IsClient(info) {
			return true
		}
	}
	return false
}

// awaitDialog gives a new dialog time to be drawn, and one that has gone time to be known for that.
func (t *answering) awaitDialog(ctx context.Context) {
	for deadline := time.Now().Add(neverShownLimit + time.Second); t.origin.Pane != nil && ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		sight := t.lookAtDialogs(ctx, t.agent)
		var open bool
		t.view(func() { open = t.agent.prompt(t.prompt.ID) != nil })
		if t.shown = slices.Contains(sight.shown, t.prompt.ID); t.shown || !open || !sight.noDialog || time.Now().After(deadline) {
			break
		}
		t.drain()
	}
	t.drain()
}

func (t *answering) refuseIfSettled() error {
	if t.agent.prompt(t.prompt.ID) != nil {
		return nil
	}
	entry, _ := t.journal.Entry(t.prompt.ID)
	return settledError(entry.Settled)
}

func (t *answering) post() error {
	if err := t.refuseIfSettled(); err != nil {
		return err
	}
	t.prompt.Posted, t.unsaved[t.agent] = &t.settled, true
	t.afterCommit(func() { t.postErr = mailbox.Of(t.dirs, t.prompt.ID).Post(t.answer) })
	return nil
}

// confirm succeeds only on a sign that the agent has this answer, and not a person's.
func (t *answering) confirm(ctx context.Context) error {
	if errors.Is(t.postErr, mailbox.ErrClosed) {
		return settledError(nil)
	} else if t.postErr != nil {
		return t.postErr
	}
	taking, cancel := context.WithTimeout(ctx, takeLimit)
	defer cancel()
	var refusal error
	if t.waitFor(taking, func() bool {
		if !t.progress.taken {
			refusal = t.refuseIfSettled()
		}
		return t.progress.taken || refusal != nil
	}) != nil {
		return fmt.Errorf("%w: no hook has taken the answer yet; it is kept for when one does", fleet.ErrUnconfirmed)
	}
	if refusal != nil && !t.takenAfterAll(ctx) {
		return refusal
	}
	confirming, cancel := context.WithTimeout(ctx, confirmLimit)
	defer cancel()
	for ; confirming.Err() == nil; time.Sleep(25 * time.Millisecond) {
		if confirmed, overtaken := t.evidence(confirming); overtaken != "" {
			settled := settlement(overtaken)
			t.change(func() { t.journal.Settle(t.prompt.ID, settled) })
			return settledError(&settled)
		} else if confirmed {
			t.change(func() { t.journal.Settle(t.prompt.ID, t.settled) })
			return nil
		}
	}
	unsure := t.settled
	unsure.By += " (unconfirmed)"
	t.change(func() { t.journal.Settle(t.prompt.ID, unsure) })
	return fmt.Errorf("%w: the hook handed the answer over, but nothing shows that the agent took it; someone may have answered at the keyboard first", fleet.ErrUnconfirmed)
}

// takenAfterAll covers a look at the screen that saw the dialog go, because of this answer, before the hook's word was read.
func (t *answering) takenAfterAll(ctx context.Context) (taken bool) {
	t.catchUp(ctx)
	t.view(func() { taken = t.progress.taken })
	return taken
}

// evidence reads what followed the hand-over. overtaken names whoever settled the prompt otherwise.
func (t *answering) evidence(ctx context.Context) (confirmed bool, overtaken string) {
	var seen progress
	t.view(func() { seen = t.progress })
	switch {
	case t.answer.Deny && seen.ended == spool.Ran:
		return false, "the keyboard (approved first, so the tool ran)"
	case t.answer.Deny:
		return seen.ended == spool.Passed || t.adapter(t.agent).Events.Denied(t.origin.Transcript, t.prompt.Offset, t.answer.Reason), ""
	case seen.ended == spool.Dismissed:
		return false, "the keyboard (dismissed first)"
	case seen.ended == spool.Ran:
		if len(seen.answers) > 0 && !slices.EqualFunc(seen.answers, t.answer.Replies, func(a wake.Answer, reply string) bool { return a.Answer == reply }) {
			return false, "the keyboard (answered first)"
		}
		return true, ""
	}
	// A tool can run for minutes. A dialog that was there before the answer and has gone after it is sign enough.
	if t.shown && t.asked.Kind == wake.PromptPermission {
		now, readable := readScreen(ctx, t.adapter(t.agent).Terminal, t.origin)
		return readable && !now.Shows(t.asked) && (now.Input || now.Dialog != nil), ""
	}
	return false, ""
}

// pressKeys answers a subagent's dialog, which a waiting hook would hide.
func (t *answering) pressKeys(ctx context.Context) error {
	defer t.lockPane(*t.origin.Pane)()
	t.awaitDialog(ctx)
	if err := t.update(func() error {
		t.prompt.Keyed = &t.settled
		return errors.Join(t.refuseIfSettled(), t.ownsPane(t.agent))
	}); err != nil {
		return err
	}
	reply := *t.settled.Reply
	err := steer.AnswerDialog(t.ctx, steer.Agent{Pane: *t.origin.Pane, Process: t.origin.Process, Terminal: t.adapter(t.agent).Terminal}, t.asked, reply)
	t.change(func() {
		switch {
		case err != nil && !errors.Is(err, fleet.ErrUnconfirmed):
			t.prompt.Keyed = nil
		case err == nil && t.agent.prompt(t.prompt.ID) != nil:
			t.closePrompt(t.agent, t.prompt, t.settled)
		}
	})
	return err
}
