package agents

import (
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

func typed(id string) Event { return Sent{ID: id, Actor: wake.Actor{Verb: fleet.VerbType}} }

func told(task string) Event {
	return heard("B", "", wake.StateWorking, prompted, func(e *Heard) { e.Wake.Task = task })
}

// Each wake that is not noise is listed as "task>sends that it replies to".
func TestAWakeHasItsTaskAndNamesTheSendsThatItRepliesTo(t *testing.T) {
	var (
		ends        = heard("T", wake.TriggerResponseComplete, wake.StateIdle, closing)
		queueGoesOn = heard("T", wake.TriggerResponseComplete, wake.StateWorking)
		held        = heard("T", wake.TriggerResponseComplete, wake.StateWorking, func(e *Heard) { e.Held = true })
		resumes     = heard("R", "", wake.StateWorking, func(e *Heard) { e.Signal = spool.SignalResumed })
		asks        = heard("P", wake.TriggerPermission, wake.StatePermission, asking)
	)
	for name, c := range map[string]struct {
		events []Event
		want   string
	}{
		"one turn":                        {[]Event{typed("1"), told("a"), ends, told("b"), ends}, "a>1 b>"},
		"a prompt blocks the turn":        {[]Event{typed("1"), told("a"), asks, ends}, "a>1 a>1"},
		"queued, with a turn of its own":  {[]Event{typed("1"), told("a"), typed("2"), told("b"), queueGoesOn, ends}, "a>1 b>2"},
		"queued, and taken into the turn": {[]Event{told("a"), typed("1"), told("b"), ends, resumes, ends}, "a>1 a>"},
		"queued with no event":            {[]Event{told("a"), typed("1"), ends, told("b"), ends}, "a> b>1"},
		"the turn waits for a subagent":   {[]Event{typed("1"), told("a"), held, resumes, ends}, "a> a>1"},
		"the agent dies":                  {[]Event{typed("1"), told("a"), Died{ID: "D"}}, "a>1"},
		"a command begins no turn":        {[]Event{ends, typed("1"), typed("2"), told("a"), ends}, "> a>2"},
		"a compaction": {[]Event{
			ends, typed("1"), heard("C", wake.TriggerPreCompact, wake.StateWorking), heard("D", wake.TriggerPostCompact, wake.StateIdle),
		}, "> > >1"},
	} {
		a := after()
		var got []string
		for _, event := range c.events {
			var outcome Outcome
			if a, outcome = Step(a, event, noon); outcome.Wake != nil && outcome.Wake.NotRouted == "" {
				got = append(got, outcome.Wake.Task+">"+strings.Join(outcome.Wake.ReplyTo, ","))
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestATaskIsMaskedBeforeItIsCut(t *testing.T) {
	task := after(told(strings.Repeat("word ", 97) + "ghp_" + strings.Repeat("a1B2c3", 6) + " and more")).Task
	if len(task) > maxTask || strings.Contains(task, "a1B2") || !strings.HasPrefix(task, "word word") {
		t.Errorf("%d bytes: %q", len(task), task)
	}
}

func TestALaterEventExplainsAPromptThatLeftTheScreen(t *testing.T) {
	gone := ScreenRead{At: noon.Add(NeverShownLimit * 2), Prompts: []string{"P"}, NoDialog: true}
	_, outcome := Step(after(append(history["prompt"], gone)...), heard("E", wake.TriggerToolUsed, wake.StateWorking, closing), noon)
	if len(outcome.Settled) != 1 || outcome.Settled[0].Outcome(wake.PromptPermission) != fleet.Allowed || outcome.Settled[0].By != "the keyboard" {
		t.Errorf("%+v", outcome.Settled)
	}
}

func TestANameOutlastsTheAgentsEventsUntilItIsTakenBack(t *testing.T) {
	event := heard("T", wake.TriggerResponseComplete, wake.StateIdle, func(e *Heard) { e.Wake.Session.AgentID = "night" })
	named, outcome := Step(after(event, Named{"api"}), event, noon)
	if unnamed, _ := Step(named, Named{}, noon); named.AgentID != "api" || outcome.Wake.Session.AgentID != "api" || unnamed.AgentID != "night" {
		t.Errorf("%q, its wake %q, and then %q", named.AgentID, outcome.Wake.Session.AgentID, unnamed.AgentID)
	}
}

func TestAHeldEndRepliesToItsSendOnceItIsReleased(t *testing.T) {
	held := heard("T", wake.TriggerResponseComplete, wake.StateWorking, func(e *Heard) { e.Held = true })
	a, outcome := Step(after(typed("1"), told("a"), held), TimePassed{}, noon)
	if len(outcome.Released) != 1 || !slices.Equal(outcome.Released[0].ReplyTo, []string{"1"}) || len(a.Sends) > 0 {
		t.Errorf("released %+v, and %v are left", outcome.Released, a.Sends)
	}
}
