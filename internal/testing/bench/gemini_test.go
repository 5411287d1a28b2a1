package bench

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

// BenchmarkHookStopGemini runs the hook with no pane. Each turn has a prompt before it, because no id tells two turns apart.
func BenchmarkHookStopGemini(b *testing.B) {
	const answer = "Created notes.txt and checked it."
	t := newTrack(b, "")
	var recorded string
	for line := range strings.Lines(t.Read(testrig.Root() + "/testdata/recordings/gemini/transcript.jsonl")) {
		if recorded += line; strings.Contains(line, answer) {
			break
		}
	}
	path, turns := t.Root+"/transcript.jsonl", 0
	if err := os.WriteFile(path, []byte(recorded), 0o600); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		turns++
		t.run("prompt", "wakerelay-hook --program gemini", t.Event("bench", "BeforeAgent", testrig.Payload{"transcript_path": path, "prompt": "play:edit"}))
		t.rest()
		stop := t.Event("bench", "AfterAgent", testrig.Payload{"transcript_path": path, "prompt_response": answer})
		t.run("empty", "empty", stop)
		t.run("stop", "wakerelay-hook --program gemini", stop)
		if got := t.arrival(); got.ContextPressure == nil || got.Activity.Tools != 2 {
			b.Fatalf("an incomplete wake: %+v", got.Wake)
		}
		t.rest()
	}
	t.times["stop"] = slices.Delete(t.times["stop"], 0, min(turns-1, 1)) // The first run starts the relay.
	t.reportRatios("empty", "stop")
}
