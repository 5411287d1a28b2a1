package fleet

import (
	"fmt"
	"time"

	"github.com/wakerelay/wakerelay/wake"
)

// Outlook says what recovery does next for the agent, and when. It is empty when recovery has nothing in hand.
func (a Agent) Outlook(now time.Time) string {
	r := a.Recovery
	if !r.InHand() {
		return ""
	}
	step := "goes on"
	if r.Next == wake.RecoveryRestart {
		step = "restarts"
	}
	return fmt.Sprintf("recovery: %s at %s (in %s), try %d of %d", step, LocalTime(r.At, now), Age(r.At.Sub(now)), r.Try, r.Tries)
}

// LocalTime writes a moment in this machine's time zone, with its date unless that is the same as now's.
func LocalTime(at, now time.Time) string {
	at = at.Local()
	if at.Format(time.DateOnly) == now.Local().Format(time.DateOnly) {
		return at.Format("15:04")
	}
	return at.Format("2006-01-02 15:04")
}

// Cursor is a stored position of `wait`.
type Cursor struct {
	Name string `json:"name"`
	// Behind counts the routed wakes that it has not given yet.
	Behind int `json:"behind"`
	// LastRead is when a wait on it last began or gave a wake.
	LastRead time.Time `json:"last_read"`
	// Problem is set for a cursor that cannot be read.
	Problem string `json:"problem,omitempty"`
}
