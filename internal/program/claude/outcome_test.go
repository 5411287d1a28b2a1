package claude

import (
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// The wordings are those of Claude Code 2.1.45 and 2.1.358.
func TestErrorStatus(t *testing.T) {
	for want, errors := range map[wake.Status][][2]string{
		wake.StatusLimitReached: {
			{"rate_limit", "You've hit your limit · resets 3pm (UTC)"},
			{"rate_limit", "You've hit your session limit · resets 3pm"},
			{"rate_limit", "You've hit your weekly limit"},
			{"rate_limit", "You've hit your Sonnet limit"},
			{"rate_limit", "You've hit your monthly spend limit."},
			{"rate_limit", "You've reached your Fable limit for this week."},
			{"rate_limit", "You're out of extra usage · resets 3pm"},
			{"rate_limit", "You're out of usage credits. /model to switch models."},
			{"rate_limit", "Your org is out of usage"},
			{"rate_limit", "Your group's usage limit is set to $0"},
		},
		wake.StatusAPIOverloaded: {
			{"rate_limit", "API Error: Rate limit reached"},
			{"rate_limit", "API Error: Request rejected (429) · Number of requests has exceeded your rate limit"},
			{"rate_limit", "API Error: Server is temporarily limiting requests (not your usage limit)"},
			{"rate_limit", "Opus is experiencing high load, please use /model to switch to Sonnet"},
			{"server_error", "API Error: 529 Overloaded. This is a server-side issue"},
			{"unknown", `API Error: 429 {"type":"error","error":{"type":"rate_limit_error"}}`},
			{"unknown", `API Error: 529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`},
			{"unknown", "API Error: Repeated 529 Overloaded errors"},
			{"unknown", "Request timed out"},
		},
		wake.StatusAPIError: {
			{"authentication_failed", "Invalid API key · Fix external API key"},
			{"authentication_failed", "OAuth token revoked · Please run /login"},
			{"billing_error", "Credit balance is too low"},
			{"invalid_request", "Prompt is too long"},
			{"invalid_request", "Context limit reached · /compact or /clear to continue"},
			{"", "Not logged in · Please run /login"},
			{"unknown", `API Error: 400 {"type":"error","error":{"type":"invalid_request_error"}}`},
			{"unknown", `API Error: 404 {"type":"error","error":{"type":"not_found_error"}}`},
		},
	} {
		for _, e := range errors {
			if got := ErrorStatus(e[0], e[1]); got != want {
				t.Errorf("%q: %s, want %s", e, got, want)
			}
		}
	}
}

func TestConclude(t *testing.T) {
	long, read := strings.Repeat("é", 201), wake.Activity{Reads: 1}
	for _, c := range []struct {
		response string
		turn     transcript.Turn
		want     wake.Status
	}{
		{long, transcript.Turn{}, wake.StatusTaskComplete},
		{long, transcript.Turn{Activity: read}, wake.StatusReviewComplete},
		{long[2:], transcript.Turn{Activity: read}, wake.StatusTaskComplete},
		{long, transcript.Turn{Activity: read, Changed: true}, wake.StatusTaskComplete},
		{"You've hit your limit", transcript.Turn{}, wake.StatusTaskComplete},
		{"", transcript.Turn{Unanswered: ToolAsk}, wake.StatusQuestion},
		{"", transcript.Turn{Unanswered: ToolPlan}, wake.StatusPlanReady},
	} {
		w := wake.Wake{Response: c.response}
		if Conclude(&w, c.turn); w.Status != c.want || w.Trigger != wake.TriggerResponseComplete {
			t.Errorf("%+v: %s, want %s", c.turn, w.Status, c.want)
		}
	}
	w := wake.Wake{Response: "broke"}
	Conclude(&w, transcript.Turn{APIError: "billing_error", Text: "broke"})
	if want := (wake.Wake{Trigger: wake.TriggerAPIError, Status: wake.StatusAPIError, State: wake.StateError, Message: "broke"}); !reflect.DeepEqual(w, want) {
		t.Errorf("%+v", w)
	}
}

func TestWritten(t *testing.T) {
	turn := transcript.Turn{Text: "All is\n\ndone.", Final: true}
	if !Written(turn, "All is done.\n") || !Written(turn, "") || Written(turn, "Something else") || Written(transcript.Turn{Text: "done."}, "done.") {
		t.Error("a turn is written when it is final and ends as the response does")
	}
}

func TestPressureOf(t *testing.T) {
	for tokens, want := range map[int]*wake.ContextPressure{
		0: nil, 499: {Percent: 49, Level: wake.PressureOK}, 500: {Percent: 50, Level: wake.PressureWarning},
		800: {Percent: 80, Level: wake.PressureCritical}, 5000: {Percent: 100, Level: wake.PressureCritical},
	} {
		if got := PressureOf(tokens, 1000, 50); !reflect.DeepEqual(got, want) {
			t.Errorf("%d: %+v", tokens, got)
		}
	}
}

func TestFindClient(t *testing.T) {
	t.Setenv("CLAUDE_PID", strconv.Itoa(os.Getpid()))
	t.Setenv("CLAUDE_CODE_SESSION_ID", "own")
	for entry, want := range map[string][2]bool{"cli": {false, true}, "sdk-cli": {true, false}, "": {false, false}} {
		t.Setenv("CLAUDE_CODE_ENTRYPOINT", entry)
		if client := FindClient("own"); client.Process.PID != os.Getpid() || [2]bool{client.Headless, client.ShowsDialogs} != want {
			t.Errorf("%q: %+v", entry, client)
		}
	}
	if FindClient("nested").Process.PID == os.Getpid() {
		t.Error("another session's variables must not name this one's process")
	}
	for name, want := range map[string]bool{"CLAUDE_CODE_MESSAGING_TOKEN": true, "CLAUDECODE": true, "CLAUDE_CONFIG_DIR": false, "HOME": false} {
		if OwnsVariable(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
