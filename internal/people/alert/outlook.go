package alert

import (
	"time"

	"github.com/wakerelay/wakerelay/wake"
)

// outlook says when a limit resets, and what recovery does next.
func (words wording) outlook(w wake.Wake) string {
	var resets, recovery string
	if !w.ResetsAt.IsZero() {
		resets = words.say("resets", "{time}", LocalTime(w.ResetsAt, w.Timestamp))
	}
	if r := w.Recovery; r != nil {
		recovery = words.say("recovery_"+string(r.Next), "{time}", LocalTime(r.At, w.Timestamp))
	}
	return join(separator, resets, recovery)
}

// LocalTime writes a moment in this machine's time zone, with its date unless that is the same as now's.
func LocalTime(at, now time.Time) string {
	at = at.Local()
	if at.Format(time.DateOnly) == now.Local().Format(time.DateOnly) {
		return at.Format("15:04")
	}
	return at.Format("2006-01-02 15:04")
}
