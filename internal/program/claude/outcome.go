package claude

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// ErrorStatus classifies an API error by the client's name for it and the client's own text.
func ErrorStatus(kind, text string) wake.Status {
	text = strings.ToLower(text)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}
	switch {
	case says("not your usage limit"):
		return wake.StatusAPIOverloaded
	case says("usage limit", "session limit", "weekly limit", "hour limit", "opus limit", "sonnet limit", "spend limit", "out of extra usage", "out of usage"),
		says("hit your", "reached your", "limit reached") && says("limit") && !says("rate limit", "context", "token"):
		return wake.StatusLimitReached
	case kind == "rate_limit", kind == "overloaded", kind == "server_error":
		return wake.StatusAPIOverloaded
	case kind != "unknown" && kind != "", says("authentication_error", "/login", "api key"),
		says("error: 4") && !says("error: 408", "error: 429"):
		// Waiting will not mend a bad key, account or request.
		return wake.StatusAPIError
	}
	return wake.StatusAPIOverloaded
}

// Conclude sets what a turn that stopped says about its wake, whose Response is already there.
func Conclude(w *wake.Wake, turn transcript.Turn) {
	const reviewLength = 200
	w.Trigger, w.Status = wake.TriggerResponseComplete, wake.StatusTaskComplete
	switch {
	case turn.APIError != "":
		w.Trigger, w.Status, w.State = wake.TriggerAPIError, ErrorStatus(turn.APIError, turn.Text), wake.StateError
		w.Message, w.Response = turn.Text, ""
	case turn.Unanswered == ToolPlan:
		w.Status = wake.StatusPlanReady
	case turn.Unanswered == ToolAsk:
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
