package registry

import (
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// Recovery is the [recovery] table. It says how wakerelay gets an agent going again, and is off by default.
type Recovery struct {
	// AfterLimit goes on when a usage limit has reset.
	AfterLimit bool `toml:"after_limit"`
	// AfterError is the number of tries after an error that waiting can mend, and AfterCrash the number of restarts.
	AfterError int `toml:"after_error"`
	AfterCrash int `toml:"after_crash"`
	// FirstWait is the wait before the first try. It doubles with each further one.
	FirstWait Duration `toml:"first_wait"`
	// Prompt is what is typed to make the agent go on.
	Prompt string `toml:"prompt"`
}

// RecoveryOverrides is the recovery table of one agent. A key that it lacks is taken from [recovery].
type RecoveryOverrides struct {
	AfterLimit *bool     `toml:"after_limit"`
	AfterError *int      `toml:"after_error"`
	AfterCrash *int      `toml:"after_crash"`
	FirstWait  *Duration `toml:"first_wait"`
	Prompt     *string   `toml:"prompt"`
}

func defaultRecovery() Recovery { return Recovery{FirstWait: Duration{time.Minute}, Prompt: "Go on."} }

// With is the table as it holds for an agent that has these overrides.
func (r Recovery) With(own RecoveryOverrides) Recovery {
	override(&r.AfterLimit, own.AfterLimit)
	override(&r.AfterError, own.AfterError)
	override(&r.AfterCrash, own.AfterCrash)
	override(&r.FirstWait, own.FirstWait)
	override(&r.Prompt, own.Prompt)
	return r
}

func override[T any](value, own *T) {
	if own != nil {
		*value = *own
	}
}

func (r Recovery) check(report *Report) {
	const mostTries, longestPrompt = 100, 4000
	if r.AfterError < 0 || r.AfterError > mostTries {
		report.Add("after_error", "must be a number of tries from 0 to %d", mostTries)
	}
	if r.AfterCrash < 0 || r.AfterCrash > mostTries {
		report.Add("after_crash", "must be a number of restarts from 0 to %d", mostTries)
	}
	if r.FirstWait.Duration <= 0 || r.FirstWait.Duration > 24*time.Hour {
		report.Add("first_wait", "must be longer than 0s, and at most 24h")
	}
	switch prompt := strings.TrimSpace(plain.Text(r.Prompt)); {
	case prompt == "" || len(prompt) > longestPrompt:
		report.Add("prompt", "must have from 1 to %d bytes of text", longestPrompt)
	case strings.HasPrefix(prompt, "!"):
		report.Add("prompt", `must not start with "!", which makes an agent run it as a shell command`)
	}
}
