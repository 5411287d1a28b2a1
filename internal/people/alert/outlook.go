package alert

import (
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/wake"
)

// outlook says that a wake is a reminder, when its limit resets, and what recovery does next.
func (words wording) outlook(w wake.Wake) string {
	var resets, recovery string
	if !w.ResetsAt.IsZero() {
		resets = words.say("resets", "{time}", fleet.LocalTime(w.ResetsAt, w.Timestamp))
	}
	if r := w.Recovery; r != nil {
		recovery = words.say("recovery_"+string(r.Next), "{time}", fleet.LocalTime(r.At, w.Timestamp))
	}
	return join(separator, words.count("reminder", w.Reminder), resets, recovery)
}
