package program

import (
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

// verdictLimit is how long the end of a turn waits in the spool for its client to come to rest. After that it is held.
const verdictLimit = 2500 * time.Millisecond

// EndDoubted is the noise of a turn's end that is held because other tools' hooks may yet make the turn go on.
const EndDoubted = "other hooks still run"

// checkEnd holds the end of a turn if the client goes on working. It is false while the client may be about to rest.
func (a Adapter) checkEnd(event *spool.Event) (decided bool) {
	w := &event.Wake
	if w.Trigger != wake.TriggerResponseComplete || w.State != wake.StateIdle || event.Mailbox {
		return true
	}
	client := Observed{w.Session.SessionID, &event.Origin}
	var cause string
	ruling := a.Observer().Verdict(client, TurnEnded, w.Timestamp).Ruling
	switch {
	case ruling == Overruled:
		cause = "the turn went on"
	case ruling == Undecided:
		cause = EndDoubted
	case ruling == Upheld && len(w.BackgroundTasks) > 0 && a.worksOn(client, w.Timestamp):
		cause = "background work still runs"
	default:
		return true
	}
	if ruling != Overruled && time.Since(w.Timestamp).Abs() < verdictLimit {
		return false
	}
	// A headless run leaves as soon as it rests, so nothing would confirm the end.
	if ruling == Overruled || !w.Session.Headless {
		w.State, event.Held, event.Noise = wake.StateWorking, true, cause
	}
	return true
}

// worksOn is true for a client that has worked without a break since before its turn ended, and has begun no other.
func (a Adapter) worksOn(client Observed, ended time.Time) bool {
	presence := a.Observer().Presence(client)
	return presence.Doing == Working && presence.Since.Before(ended) && !a.Events.Turn(client.Transcript).Prompt.At.After(ended)
}
