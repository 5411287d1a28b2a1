package claude

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/wake"
)

// errorStatus classifies an API error by the client's name for it and the client's own text.
func errorStatus(kind, text string) wake.Status {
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
