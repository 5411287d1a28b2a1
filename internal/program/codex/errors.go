package codex

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/wake"
)

// errorStatus classifies an API error. Codex names it with a word, or with an object that holds the HTTP status if there was one.
func errorStatus(info gjson.Result) wake.Status {
	if info.IsObject() {
		switch code := info.Get("*.http_status_code").Int(); {
		case code == 408, code == 429, code >= 500, code == 0 && info.Get("*.http_status_code").Exists():
			return wake.StatusAPIOverloaded
		}
	}
	switch info.Str {
	case "usage_limit_exceeded", "api_key_spend_limit_exceeded", "project_spend_limit_exceeded", "organization_spend_limit_exceeded":
		return wake.StatusLimitReached
	case "rate_limit_exceeded", "server_overloaded", "internal_server_error", "flex_unavailable", "policy_capacity_unavailable":
		return wake.StatusAPIOverloaded
	}
	return wake.StatusAPIError
}

// limitReset reads the local time in "try again at 3:05 PM." or "try again at Jan 1st, 2100 12:00 AM.". It is zero for any other message.
func limitReset(message string, said time.Time) time.Time {
	_, when, _ := strings.Cut(message, "ry again at ")
	when = strings.NewReplacer("st,", ",", "nd,", ",", "rd,", ",", "th,", ",").Replace(strings.TrimSuffix(when, "."))
	if !strings.Contains(when, ",") {
		when = said.Local().Format("Jan 2, 2006 ") + when
	}
	reset, _ := time.ParseInLocation("Jan 2, 2006 3:04 PM", when, time.Local)
	return program.Plausible(reset)
}
