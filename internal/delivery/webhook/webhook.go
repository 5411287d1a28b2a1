// Package webhook is the destination of that type.
package webhook

import (
	"context"

	"github.com/wakerelay/wakerelay/internal/delivery"
)

type unfinished struct{}

// New makes the destination.
func New(delivery.Setup) delivery.Destination { return unfinished{} }

func (unfinished) Traits() delivery.Traits { return delivery.Traits{Concurrency: 1} }

func (unfinished) Deliver(context.Context, delivery.Message) delivery.Result {
	return delivery.Result{Outcome: delivery.Refused, Detail: "webhook is not built yet"}
}
