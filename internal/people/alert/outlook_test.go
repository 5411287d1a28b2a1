package alert

import (
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

func TestAnAlertGivesWhatComesNextInLocalTime(t *testing.T) {
	local := func(day, hour int) time.Time { return time.Date(2026, 3, day, hour, 0, 0, 0, time.Local).UTC() }
	for want, w := range map[string]wake.Wake{
		"resets 15:00":                  {ResetsAt: local(1, 15)},
		"resets 2026-03-04 09:00":       {ResetsAt: local(4, 9)},
		"resets 15:00 · goes on 15:00":  {ResetsAt: local(1, 15), Recovery: &wake.Recovery{Next: wake.RecoveryPrompt, At: local(1, 15)}},
		"reminder 2 · recovery gave up": {Reminder: 2, Recovery: &wake.Recovery{Next: wake.RecoveryGaveUp}},
	} {
		w.Timestamp, w.Status = local(1, 12), wake.StatusLimitReached
		if got := New(registry.Defaults(), logfile.Log{}).Render(delivery.Message{Wake: w}).Activity; got != want {
			t.Errorf("%q, want %q", got, want)
		}
	}
}
