package program

import (
	"context"
	"errors"

	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/wake"
)

// Control is the part of an adapter that acts on a conversation through the program's own server, with no keys.
// The relay uses it for a client whose Origin has the address of such a server. The hook does not link it.
type Control interface {
	// Answer settles the prompt that a wake asked. It returns ErrNotOpen if that waits no longer.
	Answer(ctx context.Context, client Observed, asked wake.Wake, answer mailbox.Answer) error
	// WorksOn is true when the agent's turn is known to run, and to wait for nobody. An approval at the keyboard shows nowhere else.
	WorksOn(ctx context.Context, client Observed) bool
	// Submit gives the agent a prompt, as it is. During a turn, it joins that turn.
	Submit(ctx context.Context, client Observed, text string) error
	// Interrupt stops the running turn, if there is one.
	Interrupt(ctx context.Context, client Observed) error
}

// ErrNotOpen is the error for a prompt that has had its answer, or has been dismissed.
var ErrNotOpen = errors.New("the agent no longer waits for this answer")
