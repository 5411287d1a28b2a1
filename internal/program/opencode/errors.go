package opencode

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/wake"
)

// failureOf reads the error of a session. A turn that a person stopped has no status.
func failureOf(failure gjson.Result) record {
	name, data := failure.Get("name").Str, failure.Get("data")
	if name == "MessageAbortedError" {
		return record{Kind: failed}
	}
	r := record{Kind: failed, Status: wake.StatusAPIError, Text: cmp.Or(data.Get("message").Str, name)}
	code := data.Get("statusCode").Int()
	switch {
	case isLimit(r.Text + data.Get("responseBody").Str):
		r.Status = wake.StatusLimitReached
	case code == 408, code == 429, code >= 500,
		data.Get("isRetryable").Bool(), strings.Contains(strings.ToLower(r.Text), "overloaded"):
		r.Status = wake.StatusAPIOverloaded
	}
	if code != 0 {
		r.Text = fmt.Sprintf("API error %d: %s", code, r.Text)
	}
	return r
}

func isLimit(text string) bool {
	text = strings.NewReplacer(" ", "", "_", "").Replace(strings.ToLower(text))
	return slices.ContainsFunc([]string{"usagelimit", "usageexceeded", "insufficientquota"}, func(words string) bool { return strings.Contains(text, words) })
}

// retrying makes an error of a long wait. OpenCode waits for as long as the API says, which at a usage limit is hours.
func (p payload) retrying() {
	const longWait = 2 * time.Minute
	status := p.properties.Get("status")
	next := time.UnixMilli(status.Get("next").Int())
	if time.Until(next) < longWait {
		return
	}
	p.Kind, p.Failure, p.Message = program.TurnFailed, wake.StatusLimitReached, status.Get("message").Str
	p.ResetsAt = program.Plausible(next)
}
