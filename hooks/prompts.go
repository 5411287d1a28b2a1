package hooks

import (
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/storage/session"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// asked makes one wake of a dialog's CallProposed and CallWaits, in whichever order and however often they come.
func (r *recording) asked() {
	asking := session.Prompt{Tool: r.Call.Tool, Subagent: r.subagentID(), CallID: r.Call.ID, Sum: session.Sum(r.Call.Input), Subject: session.Sum(r.Details.Subject())}
	alike := func(p session.Prompt) bool {
		return p.Tool == asking.Tool && p.Subagent == asking.Subagent && (p.Sum == asking.Sum || r.callIsPrompt() && p.Subject == asking.Subject)
	}
	r.describePrompt()
	if at := slices.IndexFunc(r.memory.Prompts, alike); at >= 0 && r.continues(r.memory.Prompts[at]) {
		r.join(&r.memory.Prompts[at])
		return
	}
	r.addTurnSoFar()
	content := []string{r.Call.ID}
	if r.Call.ID == "" {
		content = []string{asking.Sum, strconv.Itoa(r.memory.PromptCount)}
	}
	if !r.isFirst(unique, content...) {
		return
	}
	r.closePrompts(spool.Passed, alike)
	r.event.Mailbox = r.open(asking) && r.mayWait()
	if r.Kind == program.CallWaits {
		r.request(&r.memory.Prompts[len(r.memory.Prompts)-1])
	}
}

func (r *recording) describePrompt() {
	r.event.Wake.Prompt, r.event.Remembers = boundedPrompt(r.Details.Prompt()), r.Details.CanRemember()
	switch r.Call.Kind {
	case program.CallAsk:
		r.announce(wake.TriggerQuestion, wake.StateAwaitingInput)
	case program.CallPlan:
		r.announce(wake.TriggerPlanReady, wake.StateAwaitingInput)
	default:
		r.announce(wake.TriggerPermission, wake.StatePermission)
	}
}

// continues is false for the same prompt raised again, which is new.
func (r *recording) continues(known session.Prompt) bool {
	switch {
	case !r.isOpen(known):
		return false
	case r.Kind == program.CallProposed:
		return known.CallID == "" || known.CallID == r.Call.ID
	}
	return known.Requested == 0 || known.CallID != "" || r.withinTwinWindow(known.Requested)
}

func (r *recording) join(known *session.Prompt) {
	if r.Kind == program.CallProposed {
		if known.CallID != "" {
			r.repeatOf = known.ID
		}
		known.CallID = r.Call.ID
		return
	}
	if known.Requested != 0 {
		r.repeatOf = known.ID
	}
	r.request(known)
}

// mayWait is false where waiting would hide the dialog or hang the run.
// An answer to a question or a plan repeats its input, so that must have been read whole.
func (r *recording) mayWait() bool {
	return r.adapter.Can.AnswerWithoutKeys && r.client.HookMayWait && (!r.Call.Oversized || !r.callIsPrompt())
}

// request makes this hook the one that waits, unless a twin does.
func (r *recording) request(known *session.Prompt) {
	if known.Requested == 0 {
		known.Requested = r.began.UnixMilli()
	}
	if self, _ := proc.Lookup(os.Getpid()); r.mayWait() && (known.Waiter.PID == 0 || known.Waiter.Gone()) {
		known.Waiter, r.wait = self.ID, &waiting{id: known.ID, limit: promptLimit, event: &r.event}
	}
}

func (r *recording) open(p session.Prompt) bool {
	const mostPrompts = 32
	p.ID = r.event.Wake.ID
	r.event.Offset = transcript.Size(r.Transcript)
	r.memory.Prompts = append(r.memory.Prompts[max(len(r.memory.Prompts)-mostPrompts, 0):], p)
	r.memory.PromptCount++
	r.memory.PromptedAt = r.began.UnixMilli()
	err := mailbox.Of(r.dirs, p.ID).Open()
	if err != nil {
		r.log.Printf("this prompt can be answered only in its pane: %v", err)
	}
	return err == nil
}

// dialogNoticed handles the bare notice, which comes some seconds after a dialog that has usually had its wake.
func (r *recording) dialogNoticed() {
	r.event.Wake.Message = r.Message
	if r.inlineNoticed() {
		return
	}
	const noticeDelay = 10 * time.Second
	recent := r.began.Sub(time.UnixMilli(r.memory.PromptedAt)).Abs() < noticeDelay
	if r.Kind == program.DialogNoticed && (recent || r.anyOpen()) {
		return
	}
	state := wake.StatePermission
	if r.Kind == program.FormNoticed {
		state = wake.StateMenu
	}
	r.announce(wake.TriggerPermission, state)
	r.event.Wake.Status, r.event.Wake.Prompt = wake.StatusAttention, &wake.Prompt{Kind: wake.PromptPermission}
	r.addTurnSoFar()
	if r.isFirst(fleeting, r.Message) {
		r.closePrompts(spool.Overtaken, func(p session.Prompt) bool { return p.Tool == "" })
		r.open(session.Prompt{})
	}
}

func (r *recording) dialogClosed() {
	how := spool.Ran
	if r.Outcome == wake.ToolDenied {
		how = spool.Dismissed
	}
	r.event.Signal = spool.SignalChanged
	if r.isFirst(fleeting, r.Message, r.Call.ID, strconv.Itoa(r.memory.PromptCount)) {
		r.closePrompts(how, func(p session.Prompt) bool {
			if r.Kind == program.CallAnswered {
				return p.CallID == r.Call.ID
			}
			return p.Tool == ""
		})
	}
}

func (r *recording) isOpen(p session.Prompt) bool { return mailbox.Of(r.dirs, p.ID).IsOpen() }

func (r *recording) anyOpen() bool { return slices.ContainsFunc(r.memory.Prompts, r.isOpen) }

func anyPrompt(session.Prompt) bool { return true }

// ownPrompt is true for a prompt of the thread that this event came from.
func (r *recording) ownPrompt(p session.Prompt) bool { return p.Subagent == r.subagentID() }

func (r *recording) closePrompts(how spool.How, fits func(session.Prompt) bool) {
	r.memory.Prompts = slices.DeleteFunc(r.memory.Prompts, func(p session.Prompt) bool {
		if fits(p) {
			r.event.Closes = append(r.event.Closes, spool.Closure{ID: p.ID, How: how})
		}
		return fits(p)
	})
}

// closeOwnCall closes the prompt of the call that has ended, and no other: tools can run side by side.
func (r *recording) closeOwnCall() {
	if len(r.memory.Prompts) == 0 {
		return
	}
	whole, subject, how := session.Sum(r.Call.Input), session.Sum(r.Details.Subject()), spool.Ran
	if r.Outcome == wake.ToolDenied {
		how = spool.Dismissed
	}
	for _, fits := range []func(session.Prompt) bool{
		func(p session.Prompt) bool { return p.CallID != "" && p.CallID == r.Call.ID },
		func(p session.Prompt) bool { return p.Tool == r.Call.Tool && p.Sum == whole },
		func(p session.Prompt) bool { return p.Tool == r.Call.Tool && p.Subject == subject },
		func(p session.Prompt) bool { return p.Tool == "" },
	} {
		if at := slices.IndexFunc(r.memory.Prompts, func(p session.Prompt) bool { return r.ownPrompt(p) && fits(p) }); at >= 0 {
			id := r.memory.Prompts[at].ID
			r.closePrompts(how, func(p session.Prompt) bool { return p.ID == id })
			return
		}
	}
}
