package claude

import (
	"os"
	"strconv"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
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
			if got := errorStatus(e[0], e[1]); got != want {
				t.Errorf("%q: %s, want %s", e, got, want)
			}
		}
	}
}

func TestFindClient(t *testing.T) {
	t.Setenv("CLAUDE_PID", strconv.Itoa(os.Getpid()))
	t.Setenv("CLAUDE_CODE_SESSION_ID", "own")
	for entry, want := range map[string][2]bool{"cli": {false, true}, "sdk-cli": {true, false}, "": {false, false}} {
		t.Setenv("CLAUDE_CODE_ENTRYPOINT", entry)
		if client := (events{}).Client(&program.Event{SessionID: "own"}); client.Process.PID != os.Getpid() || [2]bool{client.Headless, client.HookMayWait} != want {
			t.Errorf("%q: %+v", entry, client)
		}
	}
	if (events{}).Client(&program.Event{SessionID: "nested"}).Process.PID == os.Getpid() {
		t.Error("another session's variables must not name this one's process")
	}
	for name, want := range map[string]bool{"CLAUDE_CODE_MESSAGING_TOKEN": true, "CLAUDECODE": true, "CLAUDE_CONFIG_DIR": false, "HOME": false} {
		if (events{}).OwnsVariable(name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
