package hooks

import (
	"cmp"
	"context"

	"github.com/wakerelay/wakerelay/internal/guard"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/secrets"
	"github.com/wakerelay/wakerelay/wake"
)

func (h *hook) runGuard(setup guard.Setup) {
	call := guard.Call{Cwd: h.Cwd, SessionID: h.SessionID}
	call.Call, call.Effect = h.Call, h.Details.Effect()
	h.verdict = guard.Check(context.Background(), setup, call)
	reply := program.Reply{Advice: h.verdict.Context, Notice: h.verdict.Notice}
	if h.verdict.Deny {
		reply.Denial = cmp.Or(h.verdict.Reason, "Denied by the wakerelay guard.")
	}
	if reply != (program.Reply{}) {
		h.reply(reply)
	}
}

func (h *hook) guardSpoke() bool { return h.verdict.Deny || h.verdict.Excepted }

// guarded routes a denial that is not the turn's first: the agent is stuck.
func (r *recording) guarded() {
	r.announce(wake.TriggerGuardDenied, r.working())
	w := &r.event.Wake
	w.Tool, w.Message = r.Details.Summary(wake.ToolDenied), r.verdict.Reason
	w.Tool.Summary, w.Tool.Codes = secrets.Mask(w.Tool.Summary), r.verdict.Codes
	switch {
	case !r.verdict.Deny:
		w.Tool.Outcome, w.Message = wake.ToolExcepted, r.verdict.Context
		r.event.Noise = "an exception that the config allows"
	case r.memory.Turn.Denials == 0:
		r.event.Noise = "the turn's first denial"
	}
	if r.isFirstOfCall() && r.verdict.Deny {
		r.memory.Turn.Denials++
	}
}
