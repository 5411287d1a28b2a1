package agents

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

var (
	noon   = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	client = proc.ID{PID: 100, Start: 1}
)

// heard is a hook's event. As a hook does, it closes the prompt "P" when that must be over.
func heard(id string, trigger wake.Trigger, state wake.State, change ...func(*Heard)) Heard {
	e := Heard{Event: spool.Event{
		Wake:   wake.Wake{ID: id, Timestamp: noon, Trigger: trigger, Status: trigger.Defaults().Status, State: state, Session: wake.Session{SessionID: "s"}},
		Origin: spool.Origin{Process: client, Settings: registry.DefaultSettings()},
		Noise:  trigger.Defaults().Noise,
	}}
	for _, apply := range change {
		apply(&e)
	}
	return e
}

func closing(e *Heard)   { e.Closes = []spool.Closure{{ID: "P", How: spool.Ran}} }
func prompted(e *Heard)  { e.Signal = spool.SignalPrompted }
func newClient(e *Heard) { e.Origin.Process.PID++ }

func asking(e *Heard) {
	e.Mailbox, e.Wake.Prompt = true, &wake.Prompt{Kind: wake.PromptPermission, ToolName: "run"}
}

func saying(text string) func(*Heard) { return func(e *Heard) { e.Wake.Response = text } }

func after(events ...Event) *Agent {
	a := Restore(&journal.Agent{Agent: fleet.Agent{Session: wake.Session{Handle: "a", SessionID: "s"}}}, noon)
	for _, event := range events {
		a, _ = Step(a, event, noon)
	}
	return a
}

// The columns of the table. "prompt" stands for every state that an open prompt gives.
var (
	columns = []string{"idle", "working", "prompt", "error", "terminated"}
	begins  = heard("B", "", wake.StateWorking, prompted)
	history = map[string][]Event{
		"idle":       {begins, heard("T", wake.TriggerResponseComplete, wake.StateIdle)},
		"working":    {begins},
		"prompt":     {begins, heard("P", wake.TriggerPermission, wake.StatePermission, asking)},
		"error":      {begins, heard("T", wake.TriggerAPIError, wake.StateError)},
		"terminated": {begins, Died{ID: "D"}},
	}
)

// transitions gives, for each event, the state that follows each of the columns. A "+" marks that the event makes a wake.
var transitions = []struct {
	name  string
	event Event
	next  string
}{
	{"a prompt is submitted", heard("E", "", wake.StateWorking, prompted, closing), "working working working working terminated"},
	{"a tool has run", heard("E", wake.TriggerToolUsed, wake.StateWorking, closing), "working+ working+ working+ working+ terminated+"},
	{"another tool has run", heard("E", wake.TriggerToolUsed, wake.StateWorking), "working+ working+ prompt+ working+ terminated+"},
	{"a subagent's tool has run", heard("E", wake.TriggerToolUsed, ""), "idle+ working+ prompt+ error+ terminated+"},
	{"a dialog opens", heard("E", wake.TriggerPermission, wake.StatePermission, asking), "prompt+ prompt+ prompt+ prompt+ terminated+"},
	{"a question is answered", heard("E", wake.TriggerQuestionAnswered, wake.StateAnswerSubmitted, closing), "working+ working+ working+ working+ terminated+"},
	{"the turn ends", heard("E", wake.TriggerResponseComplete, wake.StateIdle, closing), "idle+ idle+ idle+ idle+ terminated+"},
	{"the turn ends while background work runs", heard("E", wake.TriggerResponseComplete, wake.StateWorking, closing, func(e *Heard) { e.Held = true }), "working+ working+ working+ working+ terminated+"},
	{"the turn fails", heard("E", wake.TriggerAPIError, wake.StateError, closing), "error+ error+ error+ error+ terminated+"},
	{"Esc is pressed", heard("E", wake.TriggerInterrupted, wake.StateIdle, closing), "idle+ idle+ idle+ idle+ terminated+"},
	{"an idle notice comes", heard("E", wake.TriggerIdle, wake.StateIdle), "idle+ idle+ prompt+ error+ terminated+"},
	{"a compaction begins", heard("E", wake.TriggerPreCompact, wake.StateWorking), "working+ working+ prompt+ working+ terminated+"},
	{"the session ends", heard("E", wake.TriggerSessionEnd, wake.StateTerminated), "terminated+ terminated+ terminated+ terminated+ terminated+"},
	{"a new client resumes the session", heard("E", wake.TriggerSessionStart, wake.StateIdle, newClient, closing), "idle+ idle+ idle+ idle+ idle+"},
	{"the process dies", Died{ID: "E"}, "terminated+ terminated+ terminated+ terminated+ terminated"},
	{"the transcript shows an Esc", Interrupted{ID: "E"}, "idle idle+ idle+ error terminated"},
	{"the client is found at work", FoundWorking{At: noon}, "working working prompt error terminated"},
	{"the client is found at rest", FoundResting{}, "idle idle prompt error terminated"},
	{"the transcript shows the answer", Finished{wake.Wake{ID: "E", Trigger: wake.TriggerResponseComplete, State: wake.StateIdle}}, "idle idle+ idle+ error terminated"},
	{"the client works on after its dialog", DialogsGone{}, "idle working working error terminated"},
	{"nothing is heard for an hour", Stalled{ID: "E"}, "idle working+ prompt error terminated"},
	{"the screen shows no dialog", ScreenRead{At: noon.Add(time.Minute), Prompts: []string{"P"}, NoDialog: true}, "idle working working error terminated"},
	{"the screen cannot be read", ScreenRead{At: noon.Add(time.Minute), Prompts: []string{"P"}}, "idle working prompt error terminated"},
	{"keys have answered the dialog", AnswerEnded{PromptID: "P", Credit: &fleet.Settlement{By: "cli"}}, "idle working working error terminated"},
	{"someone asks for its end", Ending{ID: "E"}, "idle+ working+ prompt+ error+ terminated+"},
	{"someone is about to type", Sent{ID: "E"}, "idle+ working+ prompt+ error+ terminated+"},
	{"timers run out", TimePassed{}, "idle working prompt error terminated"},
	{"it is restarted", Appeared{}, "working working prompt working working"},
	{"a wake is acknowledged", Acked{ID: "P"}, "idle working prompt error terminated"},
	{"recovery checks an agent that it has no plan for", PlanChecked{ID: "E"}, "idle working prompt error terminated"},
	{"the agent is muted", Muted{&fleet.Mute{}}, "idle working prompt error terminated"},
}

func column(a *Agent) string {
	if len(a.Prompts) > 0 {
		return "prompt"
	}
	return string(a.State)
}

func TestTransitions(t *testing.T) {
	for _, row := range transitions {
		var got []string
		for _, from := range columns {
			before, event := after(history[from]...), row.event
			if late, ok := event.(Heard); ok && from == "terminated" {
				late.ProcessGone = late.Origin.Process == client
				event = late
			}
			next, outcome := Step(before, event, noon.Add(time.Hour))
			if got = append(got, column(next)); outcome.Wake != nil {
				got[len(got)-1] += "+"
			}
			if !reflect.DeepEqual(before, after(history[from]...)) {
				t.Errorf("%s: Step changed the %s agent that it was given", row.name, from)
			}
		}
		if strings.Join(got, " ") != row.next {
			t.Errorf("%s:\n from %v\n  got %v\n want [%s]", row.name, columns, got, row.next)
		}
	}
}

func TestTheDiagramInTheDocsHasTheTablesEdges(t *testing.T) {
	page, err := os.ReadFile("../../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	drawn, listed := map[string]bool{}, map[string]bool{}
	for _, edge := range regexp.MustCompile(`(?m)^\s*(\w+ --> \w+):`).FindAllSubmatch(page, -1) {
		drawn[string(edge[1])] = true
	}
	for _, row := range transitions {
		for i, to := range strings.Fields(strings.ReplaceAll(row.next, "+", "")) {
			if columns[i] != to {
				listed[columns[i]+" --> "+to] = true
			}
		}
	}
	if !maps.Equal(drawn, listed) {
		t.Errorf("the diagram has %q\nand the table %q", slices.Sorted(maps.Keys(drawn)), slices.Sorted(maps.Keys(listed)))
	}
}

func TestStatusShowsTheLastAnswerOnceANoticeIsNoLongerTrue(t *testing.T) {
	notice := heard("N", wake.TriggerIdle, wake.StateIdle, func(e *Heard) { e.Wake.Message = "It is waiting for your input" })
	answer := heard("T", wake.TriggerResponseComplete, wake.StateIdle, saying("All done."))
	compaction := heard("C", wake.TriggerPreCompact, wake.StateWorking)
	dialog := heard("P", wake.TriggerPermission, wake.StatePermission, asking)
	for name, c := range map[string]struct {
		events []Event
		want   string
	}{
		"a notice before any turn":       {[]Event{notice}, "attention: It is waiting for your input"},
		"that notice, and then a turn":   {[]Event{notice, begins}, ": "},
		"a notice after an answer":       {[]Event{answer, notice}, "task_complete: All done."},
		"a notice after a compaction":    {[]Event{answer, compaction, notice}, "attention: All done."},
		"that notice, and then a turn's": {[]Event{answer, compaction, notice, begins}, ": All done."},
		"a prompt that was answered":     {[]Event{answer, begins, dialog, heard("E", wake.TriggerToolUsed, wake.StateWorking, closing)}, ": All done."},
	} {
		if a := after(c.events...); fmt.Sprint(a.Status, ": ", a.LastLine) != c.want {
			t.Errorf("%s: %q, %q; want %q", name, a.Status, a.LastLine, c.want)
		}
	}
	stalled, _ := Step(after(answer, begins), Stalled{ID: "S"}, noon.Add(time.Hour))
	if a, _ := Step(stalled, heard("E", wake.TriggerToolUsed, wake.StateWorking), noon); stalled.Status != wake.StatusStalled || a.Status != "" || a.LastLine != "All done." {
		t.Errorf("after a stall: %q, %q", a.Status, a.LastLine)
	}
}

func TestAHookThatWaitsForADecisionGetsOneLetter(t *testing.T) {
	waits := heard("T", wake.TriggerResponseComplete, wake.StateIdle, func(e *Heard) { e.Mailbox = true })
	a, first := Step(after(begins, waits), Decided{ID: "T", Instruction: "Go on."}, noon)
	_, second := Step(a, Decided{ID: "T"}, noon)
	if !slices.Equal(first.Mail, []Mail{{"T", "Go on."}}) || second.Mail != nil {
		t.Errorf("%v, then %v", first.Mail, second.Mail)
	}
}
