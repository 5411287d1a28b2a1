package hooks

import (
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/wakerelay/wakerelay/internal/program/claude"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// asked makes one wake of a dialog's PreToolUse and PermissionRequest, in whichever order and however often they come.
func (r *recording) asked() {
	asking := prompt{Tool: r.Call.Tool, Subagent: r.subagentID(), CallID: r.Call.ID, Sum: sum(r.Call.Input), Subject: sum(r.Call.Subject())}
	alike := func(p prompt) bool {
		return p.Tool == asking.Tool && p.Subagent == asking.Subagent && (p.Sum == asking.Sum || r.Call.IsDialog() && p.Subject == asking.Subject)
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
	if r.Event == claude.PermissionRequest {
		r.request(&r.memory.Prompts[len(r.memory.Prompts)-1])
	}
}

func (r *recording) describePrompt() {
	r.event.Wake.Prompt, r.event.Remembers = r.Call.Prompt(), r.Call.CanRemember()
	switch r.Call.Tool {
	case claude.ToolAsk:
		r.announce(wake.TriggerQuestion, wake.StatusQuestion, wake.StateAwaitingInput)
	case claude.ToolPlan:
		r.announce(wake.TriggerPlanReady, wake.StatusPlanReady, wake.StateAwaitingInput)
	default:
		r.announce(wake.TriggerPermission, wake.StatusPermission, wake.StatePermission)
	}
}

// continues is false for the same prompt raised again, which is new.
func (r *recording) continues(known prompt) bool {
	switch {
	case !r.isOpen(known):
		return false
	case r.Event == claude.PreToolUse:
		return known.CallID == "" || known.CallID == r.Call.ID
	}
	return known.Requested == 0 || known.CallID != "" || r.withinTwinWindow(known.Requested)
}

func (r *recording) join(known *prompt) {
	if r.Event == claude.PreToolUse {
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
func (r *recording) mayWait() bool { return r.client.ShowsDialogs && r.Subagent == nil }

// request makes this hook the one that waits, unless a twin does.
func (r *recording) request(known *prompt) {
	if known.Requested == 0 {
		known.Requested = r.began.UnixMilli()
	}
	if self, _ := proc.Lookup(os.Getpid()); r.mayWait() && (known.Waiter.PID == 0 || known.Waiter.Gone()) {
		known.Waiter, r.wait = self.ID, &waiting{id: known.ID, limit: promptLimit, event: &r.event}
	}
}

func (r *recording) open(p prompt) bool {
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

// announcedDialog handles the generic notice, which comes 6 s after a dialog that has usually had its wake.
func (r *recording) announcedDialog() {
	const noticeDelay = 10 * time.Second
	recent := r.began.Sub(time.UnixMilli(r.memory.PromptedAt)).Abs() < noticeDelay
	if r.Notice() == claude.NoticePermission && (recent || r.anyOpen()) {
		return
	}
	state := wake.StatePermission
	if r.Notice() == claude.NoticeForm {
		state = wake.StateMenu
	}
	r.announce(wake.TriggerPermission, wake.StatusAttention, state)
	r.event.Wake.Prompt = &wake.Prompt{Kind: wake.PromptPermission}
	r.addTurnSoFar()
	if r.isFirst(fleeting, r.Message) {
		r.closePrompts(spool.Overtaken, func(p prompt) bool { return p.Tool == "" })
		r.open(prompt{})
	}
}

func (r *recording) isOpen(p prompt) bool { return mailbox.Of(r.dirs, p.ID).IsOpen() }

func (r *recording) anyOpen() bool { return slices.ContainsFunc(r.memory.Prompts, r.isOpen) }

func anyPrompt(prompt) bool { return true }

// ownPrompt is true for a prompt of the thread that this event came from.
func (r *recording) ownPrompt(p prompt) bool { return p.Subagent == r.subagentID() }

func (r *recording) closePrompts(how spool.How, fits func(prompt) bool) {
	r.memory.Prompts = slices.DeleteFunc(r.memory.Prompts, func(p prompt) bool {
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
	whole, subject, how := sum(r.Call.Input), sum(r.Call.Subject()), spool.Ran
	if r.Event == claude.PermissionDenied {
		how = spool.Dismissed
	}
	for _, fits := range []func(prompt) bool{
		func(p prompt) bool { return p.CallID != "" && p.CallID == r.Call.ID },
		func(p prompt) bool { return p.Tool == r.Call.Tool && p.Sum == whole },
		func(p prompt) bool { return p.Tool == r.Call.Tool && p.Subject == subject },
		func(p prompt) bool { return p.Tool == "" },
	} {
		if at := slices.IndexFunc(r.memory.Prompts, func(p prompt) bool { return r.ownPrompt(p) && fits(p) }); at >= 0 {
			id := r.memory.Prompts[at].ID
			r.closePrompts(how, func(p prompt) bool { return p.ID == id })
			return
		}
	}
}
