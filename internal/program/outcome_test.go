package program

import (
	"reflect"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

func TestConclude(t *testing.T) {
	long, read := strings.Repeat("é", 201), wake.Activity{Reads: 1}
	for _, c := range []struct {
		response string
		turn     transcript.Turn
		want     wake.Status
	}{
		{long, transcript.Turn{}, wake.StatusTaskComplete},
		{long, transcript.Turn{Activity: read}, wake.StatusReviewComplete},
		{long + "\n\nShould I fix it?", transcript.Turn{Activity: read}, wake.StatusQuestion},
		{"Done. Anything else?", transcript.Turn{}, wake.StatusTaskComplete},
		{long[2:], transcript.Turn{Activity: read}, wake.StatusTaskComplete},
		{long, transcript.Turn{Activity: read, Changed: true}, wake.StatusTaskComplete},
		{"You've hit your limit", transcript.Turn{}, wake.StatusTaskComplete},
		{"", transcript.Turn{Unanswered: wake.PromptQuestion}, wake.StatusQuestion},
		{"", transcript.Turn{Unanswered: wake.PromptPlan}, wake.StatusPlanReady},
	} {
		w := wake.Wake{Response: c.response}
		if Conclude(&w, c.turn); w.Status != c.want || w.Trigger != wake.TriggerResponseComplete {
			t.Errorf("%+v: %s, want %s", c.turn, w.Status, c.want)
		}
	}
	w := wake.Wake{Response: "broke"}
	Conclude(&w, transcript.Turn{Failure: wake.StatusAPIError, Text: "broke"})
	if want := (wake.Wake{Trigger: wake.TriggerAPIError, Status: wake.StatusAPIError, State: wake.StateError, Message: "broke"}); !reflect.DeepEqual(w, want) {
		t.Errorf("%+v", w)
	}
}

func TestWritten(t *testing.T) {
	turn := transcript.Turn{Text: "All is\n\ndone.", Final: true}
	if !Written(turn, "All is done.\n") || !Written(turn, "") || Written(turn, "Something else") || Written(transcript.Turn{Text: "done."}, "done.") {
		t.Error("a turn is written when it is final and ends as the response does")
	}
}

func TestPressureOf(t *testing.T) {
	for tokens, want := range map[int]*wake.ContextPressure{
		0: nil, 499: {Percent: 49, Level: wake.PressureOK}, 500: {Percent: 50, Level: wake.PressureWarning},
		800: {Percent: 80, Level: wake.PressureCritical}, 5000: {Percent: 100, Level: wake.PressureCritical},
	} {
		if got := PressureOf(tokens, 1000, 50); !reflect.DeepEqual(got, want) {
			t.Errorf("%d: %+v", tokens, got)
		}
	}
}
