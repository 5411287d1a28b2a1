package control

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
)

const (
	// askAgainFor is how long the sender of an interrupted answer goes on asking what became of it.
	askAgainFor   = time.Minute
	askAgainAfter = 100 * time.Millisecond
)

// SeeThrough sends the answer, and sends it again for as long as it is interrupted. A relay knows a repeat by its AnswerID,
// does only what is left to do, and says whether this answer has won.
func (r AnswerRequest) SeeThrough(ctx context.Context, send func(AnswerRequest) error) error {
	r.AnswerID = rand.Text()
	err := send(r)
	for deadline := time.Now().Add(askAgainFor); errors.Is(err, fleet.ErrInterrupted) && time.Now().Before(deadline); {
		select {
		case <-ctx.Done():
			return err
		case <-time.After(askAgainAfter):
		}
		r.Again = true
		if err = send(r); err != nil && !errors.Is(err, fleet.ErrSettled) && !errors.Is(err, fleet.ErrUnconfirmed) {
			// That this call has failed says nothing about the earlier one.
			return fmt.Errorf("%w: the answer was interrupted, and asking again failed: %s", fleet.ErrUnconfirmed, err.Error())
		}
	}
	return err
}
