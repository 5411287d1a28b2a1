package relay

import (
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
)

// decide hands an orchestrator's block to the Stop hook that waits for it (hook_mode "bidirectional").
func (r *relay) decide(a *agent, result delivery.Result) {
	if result.Instruction != "" && result.Outcome == delivery.Done {
		err := mailbox.Of(r.dirs, a.Deciding).Post(mailbox.Answer{Reason: result.Instruction})
		if err == nil {
			a.Deciding, r.unsaved[a] = "", true
			return
		}
		r.log.Printf("the decision on %s came too late: %v", a.Deciding, err)
	}
	r.checkDeciders(a)
}

// checkDeciders lets the agent stop once no orchestrator is left to hear from. It waits for no retry.
func (r *relay) checkDeciders(a *agent) {
	for _, o := range r.outlets {
		if !o.working() || o.escalates() || !o.sender.Decides {
			continue
		}
		if j := o.job(a.Handle, a.Deciding); j != nil && !j.tried {
			if head := o.queues[a.Handle].jobs[0]; head.running || !head.tried {
				return
			}
		}
	}
	r.stopDeciding(a)
}

func (r *relay) stopDeciding(a *agent) {
	if a.Deciding != "" {
		r.afterCommit(mailbox.Of(r.dirs, a.Deciding).Close)
		a.Deciding, r.unsaved[a] = "", true
	}
}

// answerTaken is a waiting hook that has handed over: a prompt's answer, or a Stop's block.
func (r *relay) answerTaken(a *agent, id string, at time.Time) {
	if progress := r.answering[id]; progress != nil {
		progress.taken = true
	}
	switch p := a.prompt(id); {
	case p != nil && p.Posted != nil:
		r.closePrompt(a, p, *p.Posted)
	case id == a.TurnWake:
		r.attendAll(a, settlement("the orchestrator (block)"))
		r.beginTurn(a, at, a.TurnOffset)
	}
}
