package agents

import (
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/wake"
)

func TestAStallSaysWhatItWaitsFor(t *testing.T) {
	tests := &wake.Tool{Name: "run", Summary: "Run the tests", Outcome: wake.ToolRunning}
	for want, pending := range map[string]*program.Pending{
		"No event for 1h0m0s.":                                                       nil,
		"No event for 1h0m0s. It waits for the model.":                               {},
		"No event for 1h0m0s. It has waited 59m0s for the tool run (Run the tests).": {Tool: tests, Since: noon.Add(time.Minute)},
	} {
		if _, outcome := Step(after(begins), Stalled{ID: "S", Pending: pending}, noon.Add(time.Hour)); outcome.Wake.Message != want {
			t.Errorf("%q, want %q", outcome.Wake.Message, want)
		}
	}
}
