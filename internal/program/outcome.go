package program

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/text/question"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// How long after its event a wake waits for its transcript.
const (
	// LagLimit is the longest wait, which is for the answer itself.
	LagLimit = 5 * time.Second
	// lagDetails is the wait for the rest of a turn that is certainly being written.
	lagDetails = 1500 * time.Millisecond
	// lagUnproven is the wait when nothing shows that more will be written.
	lagUnproven = 400 * time.Millisecond
)

// Finish adds to an event what its client had yet to show when the hook ran. It is false while that is still worth waiting for.
func (l List) Finish(event *spool.Event) bool {
	if event.Cause == spool.Unloaded {
		return event.Origin.Process.Gone() || time.Since(event.Wake.Timestamp).Abs() > LagLimit
	}
	adapter := l.For(event.Wake.Session.Program)
	return adapter.checkEnd(event) && catchUp(adapter.Events, event)
}

// catchUp adds what the transcript lacked.
func catchUp(events Events, event *spool.Event) bool {
	lag, w := event.Lag, &event.Wake
	if lag == nil {
		return true
	}
	turn, age := events.Turn(event.Origin.Transcript), time.Since(w.Timestamp).Abs()
	// Records carry the time when they were made, not when they were written.
	own, limit := turn.Last.At.After(lag.Since), lagUnproven
	if lag.PromptID != "" {
		own = slices.Contains(turn.IDs, lag.PromptID)
	}
	// In a first turn not even the file may be there yet, but a client that still runs will write it.
	if client, runs := event.Origin.Process.Look(); w.Response == "" && runs && events.IsClient(client) {
		limit = LagLimit
	} else if own {
		limit = lagDetails
	}
	switch {
	case (!own || lag.PromptID == "") && turn.Last.At.After(w.Timestamp):
		return true // the agent has gone on
	case !own || !Written(turn, w.Response) || w.Trigger == wake.TriggerAPIError && turn.Failure == "":
		return age > limit
	}
	event.Origin.TranscriptEnd = max(event.Origin.TranscriptEnd, turn.Last.Offset+1)
	w.Activity = &turn.Activity
	w.ContextPressure = cmp.Or(PressureOf(turn.ContextTokens, lag.WindowSize, event.Origin.Settings.ContextPressureThreshold), w.ContextPressure)
	w.Response = cmp.Or(w.Response, turn.Text)
	Conclude(w, turn)
	return true
}

// Conclude gives the wake of a finished turn its trigger and status. The wake has its Response already.
// The hook calls it with what the transcript holds at the event, and Finish again if that was behind.
func Conclude(w *wake.Wake, turn transcript.Turn) {
	const reviewLength = 200
	w.Trigger, w.Status = wake.TriggerResponseComplete, wake.TriggerResponseComplete.Defaults().Status
	switch {
	case turn.Failure != "":
		w.Trigger, w.Status, w.State = wake.TriggerAPIError, turn.Failure, wake.StateError
		w.Message, w.Response, w.ResetsAt = turn.Text, "", turn.ResetsAt
	case turn.Unanswered == wake.PromptPlan:
		w.Status = wake.StatusPlanReady
	case turn.Unanswered == wake.PromptQuestion || question.Closing(w.Response) != "":
		w.Status = wake.StatusQuestion
	case turn.Activity.Reads > 0 && !turn.Changed && utf8.RuneCountInString(w.Response) > reviewLength:
		w.Status = wake.StatusReviewComplete
	}
}

// Written is true when the transcript has caught up with a turn that ended in response.
func Written(turn transcript.Turn, response string) bool {
	const compared = 64
	words := strings.Fields(response[max(len(response)-compared, 0):])
	return turn.Final && (len(words) == 0 || len(response) > transcript.MaxText/2 || strings.HasSuffix(turn.Text, words[len(words)-1]))
}

// Pressure grades a percentage of the context window.
func Pressure(percent, threshold int) *wake.ContextPressure {
	const critical = 80
	pressure := &wake.ContextPressure{Percent: min(percent, 100), Level: wake.PressureOK}
	switch {
	case percent >= critical:
		pressure.Level = wake.PressureCritical
	case percent >= threshold:
		pressure.Level = wake.PressureWarning
	}
	return pressure
}

// PressureOf grades the tokens in use, and is nil when they are unknown.
func PressureOf(tokens, window, threshold int) *wake.ContextPressure {
	if tokens <= 0 || window <= 0 {
		return nil
	}
	return Pressure(int(int64(tokens)*100/int64(window)), threshold)
}
