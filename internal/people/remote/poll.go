package remote

import (
	"context"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
)

// Poll calls once until ctx ends, pausing between calls, and for longer while they fail.
// It logs each new problem, not each repeat.
func Poll(ctx context.Context, setup delivery.Setup, what string, pause time.Duration, once func(context.Context) error) {
	const longestBackoff = 30 * time.Second
	var problem string
	var backoff time.Duration
	for {
		err := once(ctx)
		if ctx.Err() != nil {
			return
		}
		result := Verdict(err)
		if err == nil {
			backoff = 0
		} else {
			backoff = min(max(2*backoff, pause), longestBackoff)
			if result.Detail != problem {
				setup.Log.Printf("%s: %s: %s", setup.Name, what, result.Detail)
			}
		}
		problem = result.Detail
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(pause, backoff, result.RetryAfter)):
		}
	}
}
