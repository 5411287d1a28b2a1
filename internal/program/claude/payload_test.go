package claude

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

func payload(t *testing.T, members string) *Payload {
	t.Helper()
	p, err := ReadPayload(strings.NewReader(`{"hook_event_name":"E",` + members + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func recorded(t testing.TB) (lines []string) {
	for _, version := range []string{"current", "old"} {
		data, err := os.ReadFile("../../../testdata/recordings/" + version + "/events.jsonl")
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, strings.Split(strings.TrimSpace(string(data)), "\n")...)
	}
	return lines
}

func TestRecordedPayloadsInAnyForm(t *testing.T) {
	for _, line := range recorded(t) {
		var want struct {
			Event    string `json:"hook_event_name"`
			Session  string `json:"session_id"`
			PromptID string `json:"prompt_id"`
			Response string `json:"last_assistant_message"`
			Tool     string `json:"tool_name"`
		}
		if err := json.Unmarshal([]byte(line), &want); err != nil {
			t.Fatal(err)
		}
		p, err := ReadPayload(strings.NewReader(line))
		if err != nil || p.Event != want.Event || p.SessionID != want.Session || p.PromptID != want.PromptID || p.Response != want.Response || p.Call.Tool != want.Tool {
			t.Fatalf("%s: %+v, %v", line, p, err)
		}
		var indented bytes.Buffer
		_ = json.Indent(&indented, []byte(line), "", "\t")
		saved, err := ReadPayload(strings.NewReader("\ufeff\r\n" + strings.ReplaceAll(indented.String(), "\n", "\r\n")))
		if !reflect.DeepEqual(saved, p) {
			t.Errorf("saved on Windows, %s: %+v, %v", line, saved, err)
		}
	}
}

func TestFields(t *testing.T) {
	for members, want := range map[string]Payload{
		`"cwd":"/mon été","transcript_path":"/a b.jsonl","session_id":7,"new_field":{}`: {Cwd: "/mon été", Transcript: "/a b.jsonl", SessionID: "7"},
		`"context_window":{"context_window_size":200000},"stop_hook_active":true`:       {WindowSize: 200000, StopHookActive: true},
		`"agent_id":"a1","agent_type":"Explore"`:                                        {Subagent: &wake.Subagent{ID: "a1", Type: "Explore"}},
		`"agent_id":"a1","agent_type":""`:                                               {Subagent: &wake.Subagent{ID: "a1"}, Housekeeping: true},
		`"agent_type":"reviewer"`:                                                       {},
		`"last_assistant_message":" \n"`:                                                {Response: " \n"},
		`"reason":"clear","source":"other"`:                                             {Cause: "clear"},
		`"error":"no","error_details":"why","is_interrupt":true`:                        {Error: "no", ErrorDetails: "why", IsInterrupt: true},
		`"cwd":null,"prompt":[],"tool_input":"text","context_window":1`:                 {},
	} {
		if want.Event = "E"; !reflect.DeepEqual(*payload(t, members), want) {
			t.Errorf("%s: %+v", members, *payload(t, members))
		}
	}
}

func TestRefusedPayloads(t *testing.T) {
	for _, input := range []string{"", "{}", `{"hook_event_name":1}`, `{"hook_event_name":"Stop",}`, `{"hook_event_name":"Stop"`} {
		if p, err := ReadPayload(strings.NewReader(input)); err == nil {
			t.Errorf("%q: %+v", input, p)
		}
	}
}

func TestBackgroundWork(t *testing.T) {
	shell := payload(t, `"background_tasks":[{"id":"1","type":"shell","status":"running"},{"id":"2","type":"subagent","status":"completed"}]`)
	if len(shell.BackgroundTasks) != 1 || shell.SubagentsRun() || !payload(t, `"background_tasks":[{"type":"subagent"}]`).SubagentsRun() {
		t.Errorf("%+v", shell.BackgroundTasks)
	}
	if !payload(t, `"prompt":"\n<task-notification>"`).FromTask() || payload(t, `"prompt":"what is <task-notification>?"`).FromTask() {
		t.Error("only a prompt that opens with the tag is the client's")
	}
}

func TestNotice(t *testing.T) {
	for members, want := range map[string]program.EventKind{
		`"notification_type":"idle_prompt"`:                              program.WentIdle,
		`"notification_type":"permission_prompt"`:                        program.DialogNoticed,
		`"notification_type":"elicitation_dialog"`:                       program.FormNoticed,
		`"message":"Claude is waiting for your input"`:                   program.WentIdle,
		`"message":"Claude needs your permission to use Bash"`:           program.DialogNoticed,
		`"notification_type":"auth_success","message":"needs your word"`: program.Ignored,
	} {
		if got := payload(t, members).noticeKind(); got != want {
			t.Errorf("%s: %d, want %d", members, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	long := strings.Repeat("é", transcript.MaxText)
	p := payload(t, `"last_assistant_message":"`+long+`","tool_response":{"type":"create","content":"`+long+`"},"tool_input":{"plan":"`+long+`"}`)
	if len(p.Response) != transcript.MaxText+len("…") || !p.Call.Created() || p.Call.Oversized || !strings.Contains(p.Call.Input, long) {
		t.Errorf("a response of %d bytes, an input of %d", len(p.Response), len(p.Call.Input))
	}
	for _, tool := range []string{ToolPlan, "Write"} {
		p.Call.Tool = tool
		if prompt := p.Call.Prompt(); !prompt.Truncated || len(prompt.Plan) > transcript.MaxText || len(prompt.ToolInput) > 65<<10 {
			t.Errorf("%s: truncated %v, %d and %d bytes", tool, prompt.Truncated, len(prompt.Plan), len(prompt.ToolInput))
		}
	}
	if call := payload(t, `"tool_input":{"a":"`+strings.Repeat("x", maxToolInput)+`"}`).Call; !call.Oversized || !call.Prompt().Truncated {
		t.Error("an input past the limit must be known as such")
	}
}

func FuzzPayload(f *testing.F) {
	for _, line := range recorded(f) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, input string) {
		p, err := ReadPayload(strings.NewReader(input))
		if err != nil {
			return
		}
		// Whatever was accepted must be storable, or its wake is lost, and answerable.
		w := wake.Wake{Prompt: p.Call.Prompt(), Answers: p.Call.Answers(), Tool: p.Call.Summary(wake.ToolSucceeded), Message: p.Call.Subject()}
		if _, err := json.Marshal(w); err != nil {
			t.Error(err)
		}
		if _, err := json.Marshal(p.Call.Decide(mailbox.Answer{Always: true, Replies: []string{"a"}})); err != nil {
			t.Error(err)
		}
	})
}
