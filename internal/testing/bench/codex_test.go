package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

// BenchmarkHookStopCodex runs the hook as the shared daemon does, with no pane: only a client at a terminal has one.
func BenchmarkHookStopCodex(b *testing.B) {
	t := newTrack(b, "")
	var recorded string
	for line := range strings.Lines(t.Read(testrig.Root() + "/testdata/recordings/codex/rollout.jsonl")) {
		if recorded += line; strings.Contains(line, `"last_agent_message":"Created notes.txt`) {
			break
		}
	}
	_, id, _ := strings.Cut(recorded[strings.LastIndex(recorded, `"task_complete"`):], `"turn_id":"`)
	id, _, _ = strings.Cut(id, `"`)
	path, turns := t.Root+"/rollout.jsonl", 0
	for b.Loop() {
		turns++
		turn := fmt.Sprint("turn-", turns)
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(recorded, id, turn)), 0o600); err != nil {
			b.Fatal(err)
		}
		stop := t.Event("bench", "Stop", testrig.Payload{"transcript_path": path, "turn_id": turn, "last_assistant_message": "Created notes.txt and checked it."})
		t.run("empty", "empty", stop)
		t.run("stop", "wakerelay-hook --program codex", stop)
		if got := t.arrival(); got.ContextPressure == nil || got.Activity.Tools != 2 {
			b.Fatalf("an incomplete wake: %+v", got.Wake)
		}
		t.rest()
	}
	t.times["stop"] = slices.Delete(t.times["stop"], 0, min(turns-1, 1)) // The first run starts the relay.
	t.reportRatios("empty", "stop")
}
