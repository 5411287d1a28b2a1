package gemini

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/wake"
)

func recorded(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../../testdata/recordings/gemini/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// transcriptTo is the recorded transcript up to the first line that has all of these texts.
func transcriptTo(t *testing.T, texts ...string) string {
	t.Helper()
	var kept strings.Builder
	for line := range strings.Lines(recorded(t, "transcript.jsonl")) {
		kept.WriteString(line)
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) }) {
			return write(t, filepath.Join(t.TempDir(), "session-1-339ee6c9.jsonl"), kept.String())
		}
	}
	t.Fatalf("no record has %q", texts)
	return ""
}

// event reads the first recorded payload that has this name and text, beside a transcript.
func event(t *testing.T, name, text, transcript string) *program.Event {
	t.Helper()
	for line := range strings.Lines(recorded(t, "events.jsonl")) {
		if gjson.Get(line, "hook_event_name").Str == name && strings.Contains(line, text) {
			line, _ = sjson.Set(line, "transcript_path", transcript)
			e, err := events{}.Read(strings.NewReader(line))
			if err != nil {
				t.Fatal(err)
			}
			return e
		}
	}
	t.Fatalf("no %s has %q", name, text)
	return nil
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func TestTheEndOfATurnComesFromTheTranscript(t *testing.T) {
	path := transcriptTo(t, "Created notes.txt and checked it.")
	equal(t, "response", event(t, AfterAgent, "play:edit", path).Response, "Created notes.txt and checked it.")
	turn := readTurn(path)
	equal(t, "activity", turn.Activity, wake.Activity{Tools: 2, Commands: 1, NewFiles: 1, DurationMS: 8070})
	equal(t, "tokens", turn.ContextTokens, 20000)

	for prompt, c := range map[string]struct {
		lastRecord string
		want       wake.Status
	}{
		"play:auth-error": {"API key not valid", wake.StatusAPIError},
		"play:quota":      {"daily quota", wake.StatusLimitReached},
	} {
		e := event(t, AfterAgent, prompt, transcriptTo(t, c.lastRecord))
		equal(t, prompt, fmt.Sprint(e.Kind, e.Failure, strings.Contains(e.Message, c.lastRecord)), fmt.Sprint(program.TurnFailed, c.want, true))
		equal(t, prompt+" without a transcript", event(t, AfterAgent, prompt, "").Kind, program.TurnFailed)
	}
}

func TestANoticeBecomesThePromptOfItsCall(t *testing.T) {
	for _, c := range []struct{ notice, record, want string }{
		{"touch second", "touch second", `run_shell_command {"command":"touch second","description":"Make a second file"} run_shell_command(touch)`},
		{"touch second", "sessionId", `run_shell_command {"command":"touch second"} run_shell_command(touch)`},
		{"Confirm Write", "sessionId", `write_file {"content":"one\n","file_path":"/home/demo/project/notes.txt"} edits of all files`},
		{"Web Fetch", `"web_fetch"`, `web_fetch {"prompt":"Summarise http://127.0.0.1:9/x","urls":["http://127.0.0.1:9/x"]} web_fetch`},
	} {
		e := event(t, Notification, c.notice, transcriptTo(t, c.record))
		p := e.Details.Prompt()
		equal(t, "kind", e.Kind, program.CallWaits)
		equal(t, "prompt", fmt.Sprintf("%s %s %s", p.ToolName, p.ToolInput, p.Always[0].Rule), c.want)
	}
	equal(t, "a write's subject", event(t, Notification, "Confirm Write", "").Details.Subject(), event(t, AfterTool, "notes.txt", "").Details.Subject())

	t.Setenv("GEMINI_PLANS_DIR", filepath.Dir(write(t, filepath.Join(t.TempDir(), "split.md"), "# Split\n")))
	equal(t, "plan", event(t, Notification, toolPlan, transcriptTo(t, "plan_filename")).Details.Prompt().Plan, "# Split\n")
	equal(t, "a plan before its notice", event(t, BeforeTool, toolPlan, "").Call.Kind, program.CallOther)
	equal(t, "a plan that the transcript lacks", event(t, Notification, toolPlan, "").Kind, program.FormNoticed)
}

func TestAFailedCommandIsAFailure(t *testing.T) {
	equal(t, "failed", event(t, AfterTool, "no-such-place", "").Message, "ls: cannot access 'no-such-place': No such file or directory\nExit Code: 2")
	equal(t, "succeeded", event(t, AfterTool, "echo hi", "").Outcome, wake.ToolSucceeded)
}

func TestEndsThatHaveNoEvent(t *testing.T) {
	_, stopped := events{}.Interruption(transcriptTo(t, `"$patch"`))
	equal(t, "a dismissed dialog", stopped, true)
	_, stopped = events{}.Interruption(transcriptTo(t, "play:edit"))
	equal(t, "the turn after it", stopped, false)

	compacted := transcriptTo(t, `"type":"info","content":""`)
	equal(t, "compacted", endingOf(compacted).Compacted, true)
	equal(t, "the turn before", fmt.Sprint(readTurn(compacted).PromptText, readTurn(compacted).ContextTokens), "play:quota0")
	equal(t, "a running turn", endingOf(transcriptTo(t, "play:slow")), program.Ending{})
}

func TestTheConversationHasEachEntryOnce(t *testing.T) {
	count := map[string]int{}
	for entry := range (events{}).Conversation(transcriptTo(t, `"type":"info","content":""`), 0, math.MaxInt64) {
		count[string(entry.Kind)+": "+entry.Text]++
	}
	for _, entry := range []string{"prompt: play:ask-two", "prompt: queued one", "answer: I will add the file.", "tool_call: echo hi", "answer: The subagent is done."} {
		equal(t, entry, count[entry], 1)
	}
	equal(t, "the summary", count["prompt: ok"], 0)
}

func TestAResumedSessionKeepsItsTranscript(t *testing.T) {
	path := transcriptTo(t, "Both answers")
	fresh := write(t, filepath.Join(filepath.Dir(path), "session-2-339ee6c9.jsonl"), "{}\n")
	equal(t, "transcript", resumedTranscript(fresh, "339ee6c9-c90f"), path)
}

func TestAnExitWithoutATerminalIsNobodysWish(t *testing.T) {
	event, err := events{}.Read(strings.NewReader(`{"hook_event_name":"SessionEnd","session_id":"s","reason":"exit"}`))
	if err != nil || event.Kind != program.SessionEnded || event.Cause != "" {
		t.Errorf("%+v, %v", event, err)
	}
}
