package relay

import (
	"errors"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
)

func TestARepeatStaysInDoubtAfterARelayThatKeptNoIDs(t *testing.T) {
	simulate(t, "boss", func(h *harness) {
		id, allow := h.asks("a"), fleet.Reply{Decision: fleet.Allow}
		h.Tell(h.listed()[0].Handle, agents.AnswerEnded{PromptID: id, Credit: &fleet.Settlement{By: "cli", Reply: &allow}})
		for decision, want := range map[fleet.Decision]error{fleet.Allow: fleet.ErrUnconfirmed, fleet.Deny: fleet.ErrSettled} {
			err := h.actor.Answer(t.Context(), control.AnswerRequest{ID: id, Reply: fleet.Reply{Decision: decision}, AnswerID: "own", Again: true})
			if !errors.Is(err, want) || errors.Is(err, fleet.ErrInterrupted) {
				t.Errorf("%s: %v, want %v", decision, err, want)
			}
		}
	})
}
