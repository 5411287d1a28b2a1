package relay

import (
	"context"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/relay/internal/link"
)

// forDestinations is the relay as destinations see it. It implements delivery.Relay.
type forDestinations struct{ relay *relay }

func (d forDestinations) Answer(ctx context.Context, wakeID string, reply fleet.Reply, by string) error {
	answer := link.Forward(d.relay.link, control.Answer, nothing(d.relay.actor.Answer))
	return control.AnswerRequest{ID: wakeID, Reply: reply, By: by}.SeeThrough(ctx, func(request control.AnswerRequest) error {
		_, err := acting(d.relay, answer)(ctx, request)
		return err
	})
}

func (d forDestinations) Agents() (listed []fleet.Agent) {
	d.relay.View(func() { listed = d.relay.Agents.Public() })
	return listed
}

func (d forDestinations) Type(ctx context.Context, agent, text, by string) error {
	send := link.Forward(d.relay.link, control.Send, d.relay.actor.Send)
	_, err := send(ctx, control.SendRequest{Agent: agent, Verb: fleet.VerbType, Text: text, By: by})
	return err
}

func (d forDestinations) Keep(task func(context.Context)) {
	done := d.relay.Awaited()
	d.relay.Go(func() {
		defer done()
		task(d.relay.Lifetime)
	})
}
