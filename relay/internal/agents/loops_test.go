package agents

import (
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/wake"
)

// call is an event by its letter: a small one fails, and a capital one succeeds. "s" is a subagent's, and ">" a new prompt.
func call(letter rune) Event {
	if letter == '>' {
		return begins
	}
	return heard("E", wake.TriggerToolUsed, wake.StateWorking, func(e *Heard) {
		e.Wake.Tool = &wake.Tool{Name: "run", Outcome: wake.ToolSucceeded}
		if letter >= 'a' {
			e.Wake.Trigger, e.Wake.Tool.Outcome, e.FailedCall = wake.TriggerToolFailure, wake.ToolFailed, string(letter)
		}
		if letter == 's' || letter == 'S' {
			e.Wake.Subagent, e.Wake.State = &wake.Subagent{ID: "helper"}, ""
		}
	})
}

func TestOnlyTheSameCallFailingFiveTimesInARowIsALoop(t *testing.T) {
	for calls, want := range map[string]int{
		"tttt": 0, "ttttt": 1, "tttttttttttt": 1, "tEtEtEtEtEt": 0, "tututututu": 0, "ttttTt": 0, "tttt>t": 0,
		"tttttEttttt": 2, "ttSttSt": 1, "tststststs": 2,
	} {
		a, loops := after(begins), 0
		for _, letter := range calls {
			var outcome Outcome
			if a, outcome = Step(a, call(letter), noon); outcome.Loops {
				a, outcome = Step(a, Looped{ID: "L", Failure: outcome.Wake.Wake}, noon)
				if w := outcome.Wake; w.Trigger == wake.TriggerLooping && w.NotRouted == "" && a.NeedsSomeone() {
					loops++
				}
			}
		}
		if loops != want {
			t.Errorf("%s: %d loops, want %d", calls, loops, want)
		}
		if a, _ = Step(a, call('E'), noon); a.NeedsSomeone() && !strings.Contains(calls, "s") {
			t.Errorf("%s: the agent still needs someone after it went on", calls)
		}
	}
}
