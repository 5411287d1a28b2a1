package opencode

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/wake"
)

// The notes that the plugin saves up.
const (
	busy     = `{"status":{"type":"busy"}}`
	answer   = `{"part":{"type":"text","text":"Done."}}`
	lastStep = `{"part":{"type":"step-finish","reason":"stop"}}`
	toolStep = `{"part":{"type":"step-finish","reason":"tool-calls"}}`
	aborted  = `{"error":{"name":"MessageAbortedError","data":{"message":"Aborted"}}}`
)

func apiError(data string) string { return `{"error":{"name":"APIError","data":` + data + `}}` }

// hear reads one payload. Its properties are written without their braces.
func hear(t *testing.T, kind, properties string, notes ...string) *program.Event {
	t.Helper()
	var wrapped []string
	for _, note := range notes {
		wrapped = append(wrapped, `{"properties":`+note+`}`)
	}
	event, err := events{}.Read(strings.NewReader(fmt.Sprintf(`{"type":%q,"root":"ses_1","properties":{%s},"notes":[%s]}`,
		kind, strings.TrimSuffix(`"sessionID":"ses_1",`+properties, ","), strings.Join(wrapped, ","))))
	if err != nil {
		t.Fatal(err)
	}
	return event
}

func beginTurn(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	hear(t, "chat.message", `"message":{"id":"msg_1","agent":"plan"},"parts":[{"type":"text","text":"Go"}]`)
}

func TestHowATurnEnded(t *testing.T) {
	for _, c := range []struct {
		notes  []string
		kind   program.EventKind
		status wake.Status
	}{
		{[]string{busy, toolStep, busy, answer, lastStep, busy}, program.TurnEnded, ""},
		{[]string{busy, answer, toolStep}, program.TurnInterrupted, ""},
		{[]string{busy, aborted}, program.TurnInterrupted, ""},
		{[]string{busy}, program.TurnInterrupted, ""},
		{[]string{busy, answer, lastStep, apiError(`{"statusCode":401}`)}, program.TurnFailed, wake.StatusAPIError},
		{[]string{busy, apiError(`{"statusCode":529}`)}, program.TurnFailed, wake.StatusAPIOverloaded},
		{[]string{busy, apiError(`{"message":"Cannot connect","isRetryable":true}`)}, program.TurnFailed, wake.StatusAPIOverloaded},
		{[]string{busy, apiError(`{"statusCode":429,"responseBody":"usage_limit_reached"}`)}, program.TurnFailed, wake.StatusLimitReached},
	} {
		beginTurn(t)
		if e := hear(t, "session.idle", "", c.notes...); e.Kind != c.kind || e.Failure != c.status || (e.Response == "Done.") != (c.kind == program.TurnEnded) {
			t.Errorf("%s: %+v", c.notes, e)
		}
		if e := hear(t, "session.idle", "", answer); e.Kind != program.Ignored {
			t.Errorf("%s: the second end is %+v", c.notes, e)
		}
	}
}

func TestALateSecondEndDoesNotEndTheNextTurn(t *testing.T) {
	beginTurn(t)
	hear(t, "session.idle", "", busy, aborted)
	hear(t, "chat.message", `"message":{"id":"msg_2"},"parts":[{"type":"text","text":"Again"}]`)
	if e := hear(t, "session.idle", ""); e.Kind != program.Ignored {
		t.Errorf("the late end is %+v", e)
	}
	if e := hear(t, "session.idle", "", busy, answer, lastStep); e.Kind != program.TurnEnded || e.TurnID != "msg_2" {
		t.Errorf("the real end is %+v", e)
	}
}

func TestAFullContextIsNoErrorWhenACompactionFollows(t *testing.T) {
	beginTurn(t)
	if e := hear(t, "session.compacting", "", busy, `{"error":{"name":"ContextOverflowError"}}`); !e.Automatic {
		t.Errorf("the compaction is %+v", e)
	}
	hear(t, "session.compacted", "", `{"part":{"type":"text","text":"A summary."}}`, lastStep)
	if e := hear(t, "session.idle", "", answer, lastStep); e.Kind != program.TurnEnded || e.Response != "Done." {
		t.Errorf("the end is %+v", e)
	}
}

func TestATurnEndsRightlyWhereNoTranscriptCanBeWritten(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", os.DevNull)
	if e := hear(t, "session.idle", "", busy, answer, lastStep); e.Response != "Done." {
		t.Errorf("the end is %+v", e)
	}
}

func TestOnlyALongWaitForARetryIsALimit(t *testing.T) {
	beginTurn(t)
	for wait, want := range map[time.Duration]wake.Status{time.Second: "", time.Hour: wake.StatusLimitReached} {
		next := time.Now().Add(wait).UnixMilli()
		e := hear(t, "session.status", fmt.Sprintf(`"status":{"type":"retry","next":%d}`, next), busy)
		if e.Failure != want || want != "" && e.ResetsAt.UnixMilli() != next {
			t.Errorf("a wait of %s is %+v", wait, e)
		}
	}
}

func TestAContinuedTurnKeepsItsMode(t *testing.T) {
	beginTurn(t)
	line, _ := hear(t, "session.idle", "", busy, answer, lastStep).Render(program.Reply{Answer: &mailbox.Answer{Reason: "More"}})
	if !strings.Contains(string(line), `"agent":"plan"`) {
		t.Error(string(line))
	}
}

func TestWhatTheGuardIsShown(t *testing.T) {
	beginTurn(t)
	for call, want := range map[string]string{
		`"bash","args":{"command":"ls","workdir":"/a b"}`:                                         "{cd '/a b'\nls 0 []}",
		`"write","args":{"filePath":"a","content":"x"}`:                                           "{ 0 [{a x [] false false}]}",
		`"edit","args":{"filePath":"a","oldString":"x","newString":"y","replaceAll":true}`:        "{ 0 [{a y [{x y true}] false false}]}",
		`"apply_patch","args":{"patchText":"*** Begin Patch\n*** Delete File: a\n*** End Patch"}`: "{ 0 [{a  [] false true}]}",
	} {
		if got := fmt.Sprint(hear(t, "tool.execute.before", `"tool":`+call).Details.Effect()); got != want {
			t.Errorf("%s: %q", call, got)
		}
	}
}

func TestATranscriptOfFormat1(t *testing.T) {
	const path = "testdata/format-1.jsonl"
	got := events{}.Turn(path)
	if !got.Final || got.Text != "Created it." || got.ContextTokens != 20352 || got.Activity != (wake.Activity{NewFiles: 1, Tools: 1, DurationMS: 3000}) {
		t.Errorf("the turn is %+v", got)
	}
	var texts []string
	for entry := range (events{}).Conversation(path, 0, math.MaxInt64) {
		texts = append(texts, entry.Text)
	}
	if !slices.Equal(texts, []string{"Created it.", "notes.txt", "Add notes"}) {
		t.Errorf("the conversation is %q", texts)
	}
	if !(events{}).Denied(path, 0, "out folder") || (events{}).Denied(path, 400, "out folder") {
		t.Error("a denial counts only from its offset on")
	}
}

func TestTheTwinOfATurnsEndIsTheSameEvent(t *testing.T) {
	const text, step = `{"part":{"type":"text","id":"prt_1","text":"Done."}}`, `{"part":{"type":"step-finish","id":"prt_2","reason":"stop"}}`
	gist := func(e *program.Event) string { return fmt.Sprint(e.Kind, e.TurnID, e.Response, e.Failure, e.Message) }
	for _, notes := range [][]string{{busy, text, step}, {busy, apiError(`{"statusCode":529}`)}, {busy, aborted}} {
		beginTurn(t)
		first := gist(hear(t, "session.idle", "", notes...))
		if twin := gist(hear(t, "session.idle", "", notes...)); twin != first {
			t.Errorf("%s is %s, and its twin %s", notes, first, twin)
		}
		// A run that is killed has kept only some of its notes.
		for kept := range notes {
			beginTurn(t)
			hear(t, "none", "", notes[:kept+1]...)
			if twin := gist(hear(t, "session.idle", "", notes...)); twin != first {
				t.Errorf("%s is %s, and after %d notes %s", notes, first, kept+1, twin)
			}
		}
	}
	beginTurn(t)
	hear(t, "none", "", busy, text)
	hear(t, "chat.message", `"message":{"id":"msg_2"},"parts":[{"type":"text","text":"Again"}]`)
	if e := hear(t, "session.idle", "", busy, answer, lastStep); e.Response != "Done." {
		t.Errorf("the turn after a killed run says %q", e.Response)
	}
}
