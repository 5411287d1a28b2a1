package claude

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	questions = `"questions":[{"question":"Use v1.2 or *?","header":"Version","multiSelect":true,"options":[{"label":"A","description":"a"}]},{"question":"Why \"so\"?"}]`
	ask       = `"tool_name":"AskUserQuestion","tool_input":{` + questions + `}`
	bash      = `"tool_name":"Bash","tool_input":{"command":"ls","description":"List\nfiles"},"duration_ms":5,"permission_suggestions":[{"type":"addRules"}]`
)

func TestDecide(t *testing.T) {
	for _, c := range []struct {
		members string
		answer  mailbox.Answer
		want    string
	}{
		{bash, mailbox.Answer{}, `{"behavior":"allow"}`},
		{bash, mailbox.Answer{Always: true}, `{"behavior":"allow","updatedPermissions":[{"type":"addRules"}]}`},
		{`"tool_name":"Bash","permission_suggestions":[]`, mailbox.Answer{Always: true}, `{"behavior":"allow"}`},
		{bash, mailbox.Answer{Deny: true, Always: true, Reason: `not "now"`}, `{"behavior":"deny","message":"not \"now\""}`},
		{ask, mailbox.Answer{Deny: true, Reason: "no"}, `{"behavior":"deny","message":"no"}`},
		{
			ask,
			mailbox.Answer{Replies: []string{"A, B", `"}`}},
			`{"behavior":"allow","updatedInput":{` + questions + `,"answers":{"Use v1.2 or *?":"A, B","Why \"so\"?":"\"}"}}}`,
		},
		{`"tool_name":"ExitPlanMode","tool_input":{"plan":"p"}`, mailbox.Answer{}, `{"behavior":"allow","updatedInput":{"plan":"p"}}`},
		{`"tool_name":"ExitPlanMode"`, mailbox.Answer{}, `{"behavior":"allow","updatedInput":{}}`},
	} {
		got, err := json.Marshal(payload(t, c.members).Call.Decide(c.answer))
		if want := `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":` + c.want + "}}"; string(got) != want {
			t.Errorf("%+v:\n got %s, %v\nwant %s", c.answer, got, err, want)
		}
	}
}

func TestOtherOutputs(t *testing.T) {
	const specific = `{"hookSpecificOutput":{"hookEventName":"PreToolUse",`
	for want, output := range map[string]Output{
		`{"decision":"block","reason":"go on"}`:                                    Continue("go on"),
		specific + `"permissionDecision":"deny","permissionDecisionReason":"no"}}`: Guarded("no", "", ""),
		specific + `"additionalContext":"mind"}}`:                                  Guarded("", "mind", ""),
		`{"systemMessage":"note"}`:                                                 Guarded("", "", "note"),
	} {
		if got, _ := json.Marshal(output); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPromptsAndAnswers(t *testing.T) {
	want := &wake.Prompt{Kind: wake.PromptQuestion, Questions: []wake.Question{
		{Question: "Use v1.2 or *?", Header: "Version", MultiSelect: true, Options: []wake.Option{{Label: "A", Description: "a"}}},
		{Question: `Why "so"?`, Options: []wake.Option{}},
	}}
	asked := payload(t, ask).Call
	if got := asked.Prompt(); !reflect.DeepEqual(got, want) || KindOf(asked.Tool) != program.CallAsk || asked.CanRemember() {
		t.Errorf("%+v", got)
	}
	const answers = `"answers":{"Why \"so\"?":"because","Use v1.2 or *?":"A"}`
	for _, members := range []string{ask + `,"tool_response":{` + answers + `}`, `"tool_name":"AskUserQuestion","tool_input":{` + questions + "," + answers + `}`} {
		answered := payload(t, members).Call
		if got := answered.Answers(); len(got) != 2 || got[0].Answer != "A" || got[1].Answer != "because" || answered.Subject() != asked.Subject() {
			t.Errorf("%+v", got)
		}
	}
	call := payload(t, bash).Call
	if got := call.Summary(wake.ToolFailed); !reflect.DeepEqual(got, &wake.Tool{Name: "Bash", Summary: "List files", Outcome: wake.ToolFailed, DurationMS: 5}) ||
		call.Subject() != "ls" || string(call.Prompt().ToolInput) != call.Input || call.Prompt().Truncated {
		t.Errorf("%+v", got)
	}
}
