package outbox

import (
	"context"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
)

// settle records who dealt with a wake, and withdraws it from the destinations that need it no longer.
func (o *Outbox) settle(handle string, settled agents.Settled) {
	o.state.Journal.Settle(settled.ID, settled.Settlement)
	if settled.WithdrawFrom == agents.Nowhere {
		return
	}
	for _, d := range o.destinations {
		d.forgetReminder(settled.ID)
		switch j := d.job(handle, settled.ID); {
		case j == nil || j.reminder == nil && !d.isWithin(settled.WithdrawFrom):
		case j.running:
			j.settled = &settled.Settlement
		default:
			o.finish(d, j, fleet.Withdrawn, "dealt with by "+settled.By)
		}
		// An acknowledged prompt is still open, and keeps the buttons that answer it.
		if !o.isOpenPrompt(handle, settled.ID) {
			o.takeBack(d.instance, settled.ID, settled.Settlement)
		}
	}
}

func (d *destination) isWithin(reach agents.Reach) bool {
	return reach == agents.Everywhere || reach == agents.People && d.disturbs() || reach == agents.Escalations && d.escalates()
}

func (o *Outbox) isOpenPrompt(handle, id string) bool {
	return o.state.Agents.Get(handle).Prompt(id) != nil
}

// takeBack lets a destination remove what it has shown.
func (o *Outbox) takeBack(from *instance, id string, settled fleet.Settlement) {
	if from == nil {
		return
	}
	if withdrawer, ok := from.Destination.(delivery.Withdrawer); ok {
		o.state.GoAfterCommit(&from.users, func() {
			ctx, cancel := context.WithTimeout(o.state.Lifetime, 15*time.Second)
			defer cancel()
			defer o.survive(from.name, nil)
			withdrawer.Withdraw(ctx, id, settled)
		})
	}
}
