package claude

import (
	"strconv"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
)

// limitReset reads when a usage limit resets from the client's message, for a record that has no such field.
// The message ends like "resets 3:57am (UTC)" or "resets Jan 2, 4pm (Europe/Berlin)", or in "|" and a Unix time.
// The result is zero for any other message.
func limitReset(message string, said time.Time) time.Time {
	message, _, _ = strings.Cut(message, "\n")
	if _, stamp, found := strings.Cut(message, "|"); found {
		seconds, _ := strconv.ParseInt(strings.TrimSpace(stamp), 10, 64)
		return program.Plausible(time.Unix(seconds, 0))
	}
	_, rest, _ := strings.Cut(message, "resets ")
	clock, rest, _ := strings.Cut(rest, " (")
	name, _, closed := strings.Cut(rest, ")")
	if !closed || said.IsZero() {
		return time.Time{}
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return time.Time{}
	}
	// The message drops the seconds, so a time that has only just passed is not tomorrow's.
	earliest := said.In(zone).Add(-2 * time.Minute)
	for _, day := range []string{"", "Jan 2, ", "Jan 2 at "} {
		for _, hour := range []string{"3pm", "3:04pm"} {
			if read, err := time.Parse(day+hour, clock); err == nil {
				return program.Plausible(nextTime(read, day != "", earliest))
			}
		}
	}
	return time.Time{}
}

// nextTime is the first moment from earliest on that has read's time of day, and if dated also its month and day.
func nextTime(read time.Time, dated bool, earliest time.Time) time.Time {
	year, month, day := earliest.Date()
	years, days := 0, 1
	if dated {
		month, day, years, days = read.Month(), read.Day(), 1, 0
	}
	next := time.Date(year, month, day, read.Hour(), read.Minute(), 0, 0, earliest.Location())
	if next.Before(earliest) {
		return next.AddDate(years, 0, days)
	}
	return next
}

// continuesAfterLimit is true for the prompt that the client writes itself when a usage limit has reset.
func continuesAfterLimit(prompt string) bool {
	return strings.Contains(prompt, "usage limit has reset. Continue the task you were working on")
}
