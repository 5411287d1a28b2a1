package outbox

import (
	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
)

// Decision is the orchestrators' word for a hook that waits at the end of a turn (hook_mode "bidirectional").
type Decision struct {
	Handle string
	agents.Decided
}

// Decisions returns those that have fallen since the last call. An agent may stop once no orchestrator is left to hear from.
func (o *Outbox) Decisions() []Decision {
	for handle, id := range o.undecided {
		if !o.mayStillDecide(handle, id) {
			o.decide(handle, id, "")
		}
	}
	decided := o.decided
	o.decided = nil
	return decided
}

func (o *Outbox) decide(handle, id, instruction string) {
	if o.undecided[handle] == id {
		delete(o.undecided, handle)
		o.decided = append(o.decided, Decision{handle, agents.Decided{ID: id, Instruction: instruction}})
	}
}

// noteInstruction takes the first instruction that any orchestrator gives.
func (o *Outbox) noteInstruction(j *job, result delivery.Result) {
	if result.Outcome == delivery.Done && result.Instruction != "" {
		o.decide(j.Handle, j.ID, result.Instruction)
	}
}

// mayStillDecide is true while an orchestrator has the wake, or is about to get it. The agent waits for no retry.
func (o *Outbox) mayStillDecide(handle, id string) bool {
	for _, d := range o.destinations {
		if !d.working() || d.escalates() || !d.instance.Decides {
			continue
		}
		if j := d.job(handle, id); j != nil && !j.tried {
			if head := d.queues[handle].jobs[0]; head.running || !head.tried {
				return true
			}
		}
	}
	return false
}
