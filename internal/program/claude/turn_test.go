package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

func said(role, content, more string) string {
	return fmt.Sprintf(`{"type":%q,"message":{"content":%s}%s}`+"\n", role, content, more)
}

func prompt(text string) string { return said("user", `"`+text+`"`, "") }

func answer(text string) string { return said("assistant", `[{"type":"text","text":"`+text+`"}]`, "") }

func call(tool, id string) string {
	return said("assistant", fmt.Sprintf(`[{"type":"tool_use","name":%q,"id":%q}]`, tool, id), "")
}

func resultOf(id, content string, failed bool, more string) string {
	return said("user", fmt.Sprintf(`[{"type":"tool_result","tool_use_id":%q,"content":%s,"is_error":%v}]`, id, content, failed), more)
}

func counted(tokens int) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"content":[],"usage":{"input_tokens":%d,"cache_creation_input_tokens":20,"cache_read_input_tokens":300}}}`+"\n", tokens)
}

const compacted = `{"type":"system","subtype":"compact_boundary"}` + "\n"

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mon été 日本語.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func withoutMarks(turn transcript.Turn) transcript.Turn {
	turn.Prompt, turn.Last = transcript.Mark{}, transcript.Mark{}
	return turn
}

func TestTurn(t *testing.T) {
	earlier := prompt("before") + answer("an earlier answer")
	done := transcript.Turn{PromptText: "go", Text: "done", Final: true}
	huge := `"` + strings.Repeat("x", 10<<20) + `"`
	image := `{"type":"image","source":{"data":"` + strings.Repeat("A", transcript.MaxText) + `"}},`
	for name, c := range map[string]struct {
		content string
		want    transcript.Turn
	}{
		"empty":             {"", transcript.Turn{}},
		"plain":             {earlier + prompt("go") + answer("done"), done},
		"no final newline":  {earlier + prompt("go") + strings.TrimSpace(answer("done")), done},
		"not yet answered":  {earlier + prompt("go"), transcript.Turn{PromptText: "go"}},
		"half-written":      {earlier + prompt("go") + strings.TrimSuffix(answer("done"), "}\n"), transcript.Turn{PromptText: "go"}},
		"content both ways": {earlier + said("user", `[{"type":"text","text":"go"}]`, "") + said("assistant", `"done"`, ""), done},
		"several texts":     {prompt("go") + answer("one") + answer(" ") + answer("two"), transcript.Turn{PromptText: "go", Text: "one\n\ntwo", Final: true}},
		"unknown records": {
			earlier + prompt("go") + answer("done") + `{"type":"progress","data":{"type":"user","message":{"content":"no"}}}` + "\nnot JSON\n[1]\n{}\n", done,
		},
		"sidechains": {
			prompt("go") + answer("done") + said("user", `"help"`, `,"isSidechain":true`) + said("assistant", `"helped"`, `,"isSidechain":true`), done,
		},
		"a meta record is no prompt": {prompt("go") + answer("first") + said("user", `"feedback"`, `,"isMeta":true`) + answer("done"), done},
		"tools": {
			prompt("go") + answer("I will") + call("Read", "1") + resultOf("1", `""`, false, "") + call("Edit", "2") + resultOf("2", `"no"`, true, "") +
				call("Edit", "3") + resultOf("3", `""`, false, "") + call("Write", "4") + resultOf("4", `""`, false, `,"toolUseResult":{"type":"create"}`) +
				call("TodoWrite", "5") + resultOf("5", `""`, false, "") + answer("done"),
			transcript.Turn{PromptText: "go", Text: "done", Final: true, Changed: true, Activity: wake.Activity{Tools: 5, Reads: 1, Edits: 1, NewFiles: 1}},
		},
		"an open question": {
			prompt("go") + answer("which?") + call("AskUserQuestion", "1"),
			transcript.Turn{PromptText: "go", Text: "which?", Unanswered: wake.PromptQuestion, Changed: true, Activity: wake.Activity{Tools: 1}},
		},
		"an API error": {
			prompt("go") + answer("so far") + said("assistant", `"broke"`, `,"isApiErrorMessage":true`), transcript.Turn{PromptText: "go", Text: "broke", Final: true, Failure: wake.StatusAPIOverloaded},
		},
		"tokens of the turn before": {counted(1) + prompt("go"), transcript.Turn{PromptText: "go", ContextTokens: 321}},
		"none across a compaction":  {counted(1) + compacted + prompt("go"), transcript.Turn{PromptText: "go"}},
		"a 10 MB result": {
			earlier + prompt("go") + call("Read", "1") + resultOf("1", huge, false, `,"toolUseResult":`+huge) + answer("done"),
			transcript.Turn{PromptText: "go", Text: "done", Final: true, Activity: wake.Activity{Tools: 1, Reads: 1}},
		},
		"a 10 MB unknown record": {prompt("go") + answer("done") + `{"type":"attachment","data":` + huge + "}\n", done},
		"a 10 MB half-written":   {prompt("go") + answer("done") + `{"type":"user","message":{"content":` + huge, done},
		"a prompt of images": {
			earlier + said("user", "["+strings.Repeat(image, 4)+`{"type":"text","text":"go"}]`, "") + answer("done"), transcript.Turn{Text: "done", Final: true},
		},
		"a result of images": {
			prompt("go") + resultOf("1", "["+strings.Repeat(image, 4)+"{}]", false, `,"toolUseResult":{}`) + answer("done"), done,
		},
		"a damaged prompt": {earlier + prompt("go")[:30] + "\n" + answer("done"), transcript.Turn{PromptText: "before", Text: "done", Final: true}},
	} {
		t.Run(name, func(t *testing.T) {
			forms := map[string]string{"clean": c.content}
			if len(c.content) < 1<<20 {
				forms["saved on Windows"] = "\ufeff" + strings.ReplaceAll(c.content, "\n", "\r\n")
				forms["blank lines"] = "\n" + strings.ReplaceAll(c.content, "\n", "\n\n \n")
			}
			for form, content := range forms {
				if got := withoutMarks((events{}).Turn(write(t, content))); !reflect.DeepEqual(got, c.want) {
					t.Errorf("%s:\n got %.400s\nwant %+v", form, fmt.Sprintf("%+v", got), c.want)
				}
			}
		})
	}
}

func TestALongAnswerIsCut(t *testing.T) {
	text := (events{}).Turn(write(t, prompt("go")+answer(strings.Repeat("é", 5<<20)))).Text
	if len(text) > transcript.MaxText || len(text) < transcript.MaxText-8 || strings.TrimLeft(text, "é") != "…" {
		t.Errorf("%d bytes, ending %q", len(text), text[max(len(text)-8, 0):])
	}
}

func TestWhatIsNoFileHasAnEmptyTurn(t *testing.T) {
	for _, path := range []string{"", t.TempDir(), filepath.Join(t.TempDir(), "missing")} {
		_, interrupted := (events{}).Interruption(path)
		if !reflect.DeepEqual((events{}).Turn(path), transcript.Turn{}) || transcript.Size(path) != 0 || interrupted || (events{}).Denied(path, 0, "") {
			t.Errorf("%q has content", path)
		}
	}
}

func TestDenied(t *testing.T) {
	refusal := resultOf("1", `[{"type":"text","text":"Denied: not on main"}]`, true, "")
	path := write(t, refusal+resultOf("2", `"use a branch"`, false, ""))
	if !(events{}).Denied(path, 0, " not on main\n") || (events{}).Denied(path, int64(len(refusal)), "not on main") || (events{}).Denied(path, 0, "use a branch") {
		t.Error("only a failed result with the reason, at or after the offset, is a rejection")
	}
}

func TestInterruption(t *testing.T) {
	esc := prompt("[Request interrupted by user]")
	for content, want := range map[string]bool{
		prompt("go") + esc + compacted: true, esc + prompt("go"): false, answer("[Request interrupted by user]"): false, compacted: false,
	} {
		if mark, got := (events{}).Interruption(write(t, content)); got != want || got && mark.Offset != int64(len(prompt("go"))) {
			t.Errorf("%s: %v at %d", content, got, mark.Offset)
		}
	}
}

func TestRecordedTurns(t *testing.T) {
	for _, version := range []string{"current", "old"} {
		data, err := os.ReadFile("../../../testdata/recordings/" + version + "/transcript.jsonl")
		if err != nil {
			t.Fatal(err)
		}
		upTo := func(text string) transcript.Turn {
			before, after, _ := strings.Cut(string(data), text)
			rest, _, _ := strings.Cut(after, "\n")
			return (events{}).Turn(write(t, before+text+rest))
		}
		edit := upTo("Created notes.txt and checked it.")
		if a := edit.Activity; edit.PromptText != "play:edit" || edit.Text != "Created notes.txt and checked it." || !edit.Final ||
			a.Commands != 1 || a.NewFiles != 1 || a.Tools != 2 || a.DurationMS <= 0 || edit.ContextTokens == 0 || (len(edit.IDs) == 1) != (version == "current") {
			t.Errorf("%s: %+v", version, edit)
		}
		if esc := upTo("[Request interrupted by user for tool use]"); esc.PromptText != "play:permission" || esc.Final {
			t.Errorf("%s: %+v", version, esc)
		}
		if broke := upTo("Invalid API key"); broke.Failure != wake.StatusAPIError || broke.ContextTokens == 0 {
			t.Errorf("%s: %+v", version, broke)
		}
	}
}
