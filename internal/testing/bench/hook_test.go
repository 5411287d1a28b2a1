package bench

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

// agent is a real tmux pane and a transcript, to which each turn adds.
type agent struct {
	*track
	pane       testrig.Pane
	env        []string
	transcript *os.File
	// recorded is a turn of the real client with two tool calls, and its prompt id.
	recorded, recordedID string
	turns                int
}

func (t *track) newAgent(transcriptSize int) *agent {
	a := &agent{track: t, pane: t.StartPane("warden", "sh", "-c", "stty -echo; seq -f 'An earlier line of output, number %g.' 200; exec cat")}
	a.env = slices.Concat(a.pane.Env, []string{"CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_PID=" + strconv.Itoa(a.pane.PID)})
	t.Write(t.Project+"/.git/HEAD", "ref: refs/heads/main\n")
	for record := range strings.Lines(t.Read(testrig.Root() + "/testdata/recordings/current/transcript.jsonl")) {
		if strings.Contains(record, `"play:edit"`) {
			a.recordedID = gjson.Get(record, "promptId").Str
		}
		if a.recordedID != "" {
			if a.recorded += record; strings.Contains(record, "Created notes.txt") {
				break
			}
		}
	}
	var err error
	if a.transcript, err = os.Create(t.Root + "/transcript.jsonl"); err != nil {
		t.b.Fatal(err)
	}
	t.b.Cleanup(func() { _ = a.transcript.Close() })
	block := bytes.Repeat([]byte(a.recorded), 100_000/len(a.recorded)+1)
	for size := 0; size < transcriptSize && err == nil; size += len(block) {
		_, err = a.transcript.Write(block)
	}
	if err != nil || a.transcript.Sync() != nil {
		t.b.Fatal("writing the transcript: ", err)
	}
	return a
}

func (a *agent) payload(event string, fields testrig.Payload) string {
	fields["transcript_path"], fields["prompt_id"] = a.transcript.Name(), "turn-"+strconv.Itoa(a.turns)
	return a.Event("bench", event, fields)
}

// nextTurn writes a new turn to the pane and the transcript, and returns its Stop.
func (a *agent) nextTurn() (stop, response string) {
	response = fmt.Sprintf("Finished turn %d.", a.turns)
	a.pane.Press(response, "Enter")
	a.pane.Await(response)
	turn := strings.NewReplacer(a.recordedID, "turn-"+strconv.Itoa(a.turns), "Created notes.txt and checked it.", response).Replace(a.recorded)
	if _, err := a.transcript.WriteString(turn); err != nil {
		a.b.Fatal(err)
	}
	return a.payload("Stop", testrig.Payload{"last_assistant_message": response}), response
}

func (a *agent) timeStop(name string) {
	stop, response := a.nextTurn()
	a.rest()
	a.run("empty", "empty", stop)
	a.rest()
	a.run("floor", "floor", stop, a.env...)
	a.rest()
	began := a.run(name, "wakerelay-hook", stop, a.env...)
	got := a.arrival()
	a.note(name+"-to-webhook", got.at.Sub(began))
	if got.Response != response || !slices.Contains(got.PaneDelta, response) || got.ContextPressure == nil || got.Activity.Tools != 2 {
		a.b.Fatalf("an incomplete wake: %+v", got.Wake)
	}
	a.rest()
	if other := os.Getenv("COMPARE"); other != "" && name == "stop" {
		a.run("other", other, stop, a.env...)
	}
}

func BenchmarkHookStop(b *testing.B) {
	for _, size := range []struct {
		name  string
		bytes int
	}{{"100KB", 1e5}, {"100MB", 1e8}, {"1GB", 1e9}} {
		b.Run(size.name, func(b *testing.B) {
			a := newTrack(b, "").newAgent(size.bytes)
			a.timeStop("warm-up")
			for b.Loop() {
				a.turns++
				a.timeStop("stop")
			}
			a.reportRatios("floor", "stop", "other")
			a.reportRatios("empty", "stop")
			b.ReportMetric(a.percentile("stop-to-webhook", 95)/a.percentile("floor", 50), "webhook-p95/floor")

			a.turns++
			stop, _ := a.nextTurn()
			peak := a.Command("peak", "wakerelay-hook")
			peak.Env, peak.Stdin = append(peak.Env, a.env...), strings.NewReader(stop)
			kibibytes, _ := strconv.ParseFloat(a.Exec(peak).Stdout, 64)
			b.ReportMetric(kibibytes*1024/1e6, "peak-MB")
		})
	}
}

func BenchmarkHookQuietEvents(b *testing.B) {
	a := newTrack(b, "[guard]\nenabled = true\n").newAgent(1e5)
	a.timeStop("warm-up")
	for b.Loop() {
		a.turns++
		call := func() testrig.Payload {
			return testrig.Payload{"tool_name": "Bash", "tool_use_id": strconv.Itoa(a.turns), "tool_input": testrig.Payload{"command": `git commit -m "Mend the parser"`}}
		}
		for name, payload := range map[string]string{
			"prompt": a.payload("UserPromptSubmit", testrig.Payload{"prompt": "Go on."}),
			"guard":  a.payload("PreToolUse", call()),
			"tool":   a.payload("PostToolUse", call()),
		} {
			a.rest()
			a.run("empty", "empty", payload)
			a.rest()
			a.run(name, "wakerelay-hook", payload, a.env...)
			if other := os.Getenv("COMPARE"); other != "" && name == "guard" {
				a.run("other-guard", other, payload, a.env...)
			}
		}
	}
	a.reportRatios("empty", "prompt", "tool", "guard", "other-guard")
	if stored := len(a.Wakes()); stored != a.turns+1 {
		b.Fatalf("%d of %d tool uses were stored", stored-1, a.turns)
	}
}

func BenchmarkHookColdRelay(b *testing.B) {
	a := newTrack(b, "").newAgent(1e5)
	a.timeStop("warm-up")
	for b.Loop() {
		a.turns++
		a.Must("stop")
		time.Sleep(10 * time.Millisecond) // the old relay's last moments
		a.timeStop("cold")
	}
	a.reportRatios("floor", "cold", "cold-to-webhook")
}

// BenchmarkHookAgainstRelease times a Stop and `status --line` in alternation with the first release's. Each has 20 agents to list.
func BenchmarkHookAgainstRelease(b *testing.B) {
	_, bin := testrig.Release(b)
	old := newTrack(b, "")
	old.Setenv("PATH", old.Path+":"+bin+":/usr/bin:/bin")
	release, today := old.newAgent(1e5), newTrack(b, "").newAgent(1e5)
	for _, a := range []*agent{release, today} {
		for other := range 19 {
			a.Hook(a.Event(fmt.Sprint(other), "Stop", testrig.Payload{"last_assistant_message": "Done."}))
			a.arrival()
		}
		a.timeStop("warm-up")
	}
	for b.Loop() {
		for _, a := range []*agent{release, today} {
			a.turns++
			a.timeStop("stop")
			a.run("status", "wakerelay status --line", "")
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(release.percentile("stop", 50)/release.percentile("floor", 50), "released-stop/floor")
	for _, name := range []string{"stop", "status"} {
		b.ReportMetric(today.percentile(name, 50), name+"-ms")
		b.ReportMetric(today.percentile(name, 50)/release.percentile(name, 50), name+"/released")
	}
}
