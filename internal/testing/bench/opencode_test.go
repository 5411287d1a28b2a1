package bench

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program/opencode/setup"
)

// BenchmarkHookStopOpenCode runs the hook with no pane, which only a client at a terminal has. OpenCode does not wait for this run.
func BenchmarkHookStopOpenCode(b *testing.B) {
	t, turns := newTrack(b, ""), 0
	for b.Loop() {
		turns++
		response := fmt.Sprint("Answer ", turns)
		stop := setup.Adapter().Setup.SampleEnd(response)
		t.run("empty", "empty", stop)
		t.run("stop", "wakerelay-hook --program opencode", stop)
		if got := t.arrival(); got.Response != response {
			b.Fatalf("an incomplete wake: %+v", got.Wake)
		}
		t.rest()
	}
	t.times["stop"] = slices.Delete(t.times["stop"], 0, min(turns-1, 1)) // The first run starts the relay.
	t.reportRatios("empty", "stop")
}
