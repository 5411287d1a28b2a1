package relay

import (
	"context"
	"errors"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
)

func TestAnAnswerWhoseSenderHasGivenUpDoesNotGoOut(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		id := h.asks("a")
		lapsed, cancel := context.WithCancel(h.t.Context())
		cancel()
		err := h.actor.Answer(lapsed, control.AnswerRequest{ID: id, Reply: fleet.Reply{Decision: fleet.Allow}, By: "cli on desk"})
		if posted, _ := mailbox.Of(h.options.Dirs, id).Read(); posted != nil || !errors.Is(err, context.Canceled) {
			h.t.Fatalf("the mailbox has %+v, and the sender got %v", posted, err)
		}
	})
}
