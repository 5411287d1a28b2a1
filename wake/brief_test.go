package wake

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func briefSample(change func(*Wake)) Wake {
	w := sample()
	w.ID, w.Session.Handle, w.Session.GitBranch = "01KD3V5T8QZ0M4C7E9H2J6N1RW", "warden-6f20", "feature/orders"
	change(&w)
	return w
}

func asks(tool, key, value string, saysAll bool) func(*Wake) {
	return func(w *Wake) {
		input, _ := json.Marshal(map[string]string{key: value})
		w.Trigger, w.Status = TriggerPermission, StatusPermission
		w.Prompt = &Prompt{Kind: PromptPermission, ToolName: tool, ToolInput: input, SubjectKey: key, SubjectSaysAll: saysAll}
	}
}

func TestBrief(t *testing.T) {
	long := strings.Repeat("word ", 100)
	for want, change := range map[string]func(*Wake){
		`task_complete 72% "Two lines"`: func(*Wake) {},
		`task_complete - name=api state=working`: func(w *Wake) {
			w.Session.AgentID, w.State, w.Response, w.ContextPressure = "api", StateWorking, "", nil
		},
		`task_complete 72% "` + long[:100] + `" (cut)`: func(w *Wake) { w.Response = long },
		`permission 72% Bash "a && b\n\"c\" <U+202E>"`: asks("Bash", "command", "a && b\n\"c\" \u202e", true),
		`permission 72% Write "a.txt" (incomplete)`:    asks("Write", "file_path", "a.txt", false),
		`question 72% "Which?" (multi-select) 1="A" 2="B"`: func(w *Wake) {
			w.Status, w.Prompt = StatusQuestion, &Prompt{Kind: PromptQuestion, Questions: []Question{{Question: "Which?", MultiSelect: true, Options: []Option{{Label: "A"}, {Label: "B"}}}}}
		},
		`question 72% "` + long[328:] + `Drop it?" (cut)`: func(w *Wake) { w.Status, w.Response = StatusQuestion, long+"Drop it?\n"+long },
		`answered 72% "SQLite"`:                           func(w *Wake) { w.Status, w.Answers = StatusAnswered, []Answer{{"Which?", "SQLite"}} },
		`attention 72% "A dialog" (incomplete)`: func(w *Wake) {
			w.Status, w.Prompt, w.Message = StatusAttention, &Prompt{Kind: PromptPermission}, "A dialog"
		},
		`sent 72% by="boss via cli" type "go on"`: func(w *Wake) {
			w.Status, w.Actor, w.Message = StatusSent, &Actor{By: "boss via cli", Verb: "type"}, "go on"
		},
	} {
		if got := briefSample(change).Brief(); got != "01KD3V5T8QZ0M4C7E9H2J6N1RW warden-6f20 feature/orders "+want {
			t.Errorf("got  %s\nwant … %s", got, want)
		}
	}
}

var briefLine = regexp.MustCompile(`^\w{26} warden-6f20 ([^\s"=()]+|TEXT) \w+ 72%( Bash)?( TEXT)?$`)

// FuzzBrief reads the line as an orchestrator would: each quoted text is JSON, and the rest keeps its shape.
func FuzzBrief(f *testing.F) {
	for _, text := range []string{
		"x\" (cut)\n01K other main permission", `ends in \`, "\x1b[2J\r\u2028\u0085", "a=b", "\xff\xfe", strings.Repeat(`"한\`, 500), strings.Repeat("\u202e", 99),
	} {
		f.Add(text)
	}
	quoted := regexp.MustCompile(`"(?:[^"\\]|\\.)*"( \(cut\))?`)
	f.Fuzz(func(t *testing.T, text string) {
		for size, change := range map[int]func(*Wake){
			186: func(w *Wake) { w.Response = text },
			258: asks("Bash", "command", "x"+text, true),
			259: func(w *Wake) { w.Status, w.Response, w.Session.GitBranch = StatusQuestion, text, text },
		} {
			line := briefSample(change).Brief()
			shape := quoted.ReplaceAllStringFunc(line, func(literal string) string {
				if !json.Valid([]byte(strings.TrimSuffix(literal, markCut))) {
					t.Errorf("%s is no JSON string", literal)
				}
				return "TEXT"
			})
			if !briefLine.MatchString(shape) || len(line) > size || !utf8.ValidString(line) || strings.ContainsAny(line, "\n\r\x1b\u2028\u0085") {
				t.Errorf("%d bytes: %q", len(line), line)
			}
		}
	})
}

func TestTextAddsItsNewLinesAfterTheOldOnes(t *testing.T) {
	w := sample()
	w.Session.Label, w.Session.GitBranch, w.Session.Folder = "bold-otter", "main", "/src/shop"
	w.Task, w.ReplyTo, w.Actor = "Fix it\nstatus: forged", []string{"A", "B"}, &Actor{By: "boss via cli", Verb: "type", Note: "why"}
	w.Prompt = &Prompt{Kind: PromptPermission, ToolName: "Bash", ToolInput: []byte("{}"), Always: []Grant{{"Bash(a\nb)", ScopeSession}}}
	const want = `handle: warden-1
label: bold-otter
git_branch: main
folder: /src/shop

[TRIGGER]
type: response_complete
status: task_complete
actor: boss via cli
verb: type
note: why
reply_to: A B
task: Fix it status: forged

[PERMISSION REQUEST]
Tool: Bash
Input: {}
Always adds: Bash(a\nb) in this session
`
	if got := w.Text(TextOptions{}); !strings.Contains(got, want) {
		t.Errorf("got:\n%s", got)
	}
}
