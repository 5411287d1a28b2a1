package screen

import (
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/wake"
)

// halt reads the menu in which the program waits after an error of the API.
func halt(text string) *program.Halt {
	message, _, _ := strings.Cut(text, "\n/")
	switch message = strings.Join(strings.Fields(message), " "); {
	case strings.HasPrefix(message, "Usage limit reached"):
		return &program.Halt{Status: wake.StatusLimitReached, Message: message, ResetsAt: resetIn(message, time.Now())}
	case strings.HasPrefix(message, "We are currently experiencing high demand"):
		return &program.Halt{Status: wake.StatusAPIOverloaded, Message: message}
	case strings.HasPrefix(message, `Model "`), strings.HasPrefix(message, "It seems like you don't have access"):
		return &program.Halt{Status: wake.StatusAPIError, Message: message}
	}
	return nil
}

// resetIn reads "Access resets at 3:04 PM PST." as the end of the next such minute. It is zero for a zone other than that of now.
func resetIn(message string, now time.Time) time.Time {
	_, said, _ := strings.Cut(message, "Access resets at ")
	said, _, _ = strings.Cut(said, ".")
	split := max(strings.LastIndexByte(said, ' '), 0)
	clock, err := time.Parse("3:04 PM", said[:split])
	offset := strings.TrimSuffix(strings.Replace(strings.Replace(now.Format(" GMT-07:00"), "+0", "+", 1), "-0", "-", 1), ":00")
	if err != nil || said[split:] != now.Format(" MST") && said[split:] != offset {
		return time.Time{}
	}
	reset := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute()+1, 0, 0, now.Location())
	if reset.Before(now) {
		reset = reset.AddDate(0, 0, 1)
	}
	return reset.UTC()
}
