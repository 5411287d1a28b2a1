package relay

import (
	"cmp"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/program/claude"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/transcript"
)

// How long after its event a wake waits for its transcript: for the answer itself, for the rest of a turn
// that is certainly being written, and otherwise.
const (
	lagLimit    = 5 * time.Second
	lagDetails  = 1500 * time.Millisecond
	lagUnproven = 400 * time.Millisecond
)

// finish adds what the transcript lacked when the hook ran. It is false while that is worth waiting for.
func finish(event *spool.Event) bool {
	lag, w := event.Lag, &event.Wake
	if lag == nil {
		return true
	}
	turn, age := transcript.Read(event.Origin.Transcript), time.Since(w.Timestamp).Abs()
	// Records carry the time when they were made, not when they were written.
	own, limit := turn.Last.At.After(lag.Since), lagUnproven
	if lag.PromptID != "" {
		own = slices.Contains(turn.PromptIDs, lag.PromptID)
	}
	// In a first turn not even the file may be there yet, but a client that still runs will write it.
	if client, runs := event.Origin.Process.Look(); w.Response == "" && runs && claude.IsClient(client) {
		limit = lagLimit
	} else if own {
		limit = lagDetails
	}
	switch {
	case (!own || lag.PromptID == "") && turn.Last.At.After(w.Timestamp):
		return true // the agent has gone on
	case !own || !claude.Written(turn, w.Response):
		return age > limit
	}
	w.Response, w.Activity = cmp.Or(w.Response, turn.Text), &turn.Activity
	if pressure := claude.PressureOf(turn.ContextTokens, lag.WindowSize, event.Origin.Settings.ContextPressureThreshold); pressure != nil {
		w.ContextPressure = pressure
	}
	claude.Conclude(w, turn)
	return true
}
