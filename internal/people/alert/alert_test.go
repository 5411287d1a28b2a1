package alert

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program/claude"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

var otter = wake.Session{Handle: "a1", AgentID: "warden", Label: "bold-otter", GitBranch: "main", Folder: "/src/shop", Cwd: "/src/shop/cmd"}

func renderer(t *testing.T, configText string) *Renderer {
	t.Helper()
	dir := t.TempDir()
	_ = os.WriteFile(filepath.Join(dir, "config.toml"), []byte(configText), 0o600)
	config, err := registry.Load(filepath.Join(dir, "config.toml"))
	if err != nil {
		t.Fatal(err)
	}
	return New(config, logfile.Log{Path: filepath.Join(dir, "log")})
}

func permission(tool, input string) *wake.Prompt {
	prompt := claude.Call{Tool: tool, Input: input}.Prompt()
	prompt.ToolInput = json.RawMessage(input)
	return prompt
}

func bash(command string) *wake.Prompt {
	quoted, _ := json.Marshal(command)
	return permission("Bash", `{"command":`+string(quoted)+`,"description":"Harmless","timeout":5}`)
}

func asking(text string, multi bool) wake.Question {
	return wake.Question{Question: text, MultiSelect: multi, Options: []wake.Option{{Label: "Postgres"}, {Label: "SQLite"}}}
}

func TestAnswerIsItsFirstSentenceWithoutMarkdown(t *testing.T) {
	for response, want := range map[string]string{
		"## Result\n\nThe **cache** is already warm.\nNothing had to change.": "The cache is already warm.",
		"Fixed `a_b*c` in [the parser](https://x.test/p). Next.":              "Fixed a_b*c in the parser.",
		"Bumped to v1.2.3, e.g. in go.mod. Done.":                             "Bumped to v1.2.3, e.g. in go.mod.",
		"See <https://x.test/?Q=1> when a != B. More.":                        "See https://x.test/?Q=1 when a != B.",
		"It returns Vec<String> &amp; 2 * 3 \\* 4.":                           "It returns Vec<String> &amp; 2 * 3 \\* 4.",
		"```go\nx := 1\n```\n\n- [x] ~~Old~~ tests pass\n- more":              "Old tests pass",
		"| a | b |\n|---|---|\n| 1 | 2 |\n\n> Quoted\r\nline. Rest":           "Quoted line.",
		"# Only a heading":    "Only a heading",
		"```\nonly code\n```": "only code",
		"修正しました。テストも通ります。":           "修正しました。",
		"\x1b[31mRed\x1b[0m\a &#27;": "Red &#27;",
		"---\n\n":                    "",
	} {
		if got := Summary(wake.Wake{Response: response}); got != want {
			t.Errorf("%q gives %q, want %q", response, got, want)
		}
	}
}

func TestSummaryKeepsTheAgentsCharacters(t *testing.T) {
	for _, text := range []string{
		"Edited __init__.py: 2*3*4 = 24, arr[0](x).", "Set __all__ and __name__ in my_long_name and _private", "2**3**4 and a * b * c",
		"Ignored *.go, **/*.ts, src/**/gen/**, *test*.py and *_test.go", "Passed *args and **kwargs", "*p = *q, (*a)*(*b)", "宽*高*深",
		"a < b > c", "<T> is the type", "<div>x</div> <!-- c -->", `Wrote C:\Users\_me\*.txt and \\host\share\.git`, "&amp; &lt; &copy; &#35;",
		"#12 is fixed", "~/x ~/y", "~5 to ~7 and HEAD~1..HEAD~2", "v1.2.3, e.g. this", "m[i][j](a.b) and [0](x)", "[1]: https://x.test",
		">= 3 left", "-1 is returned", "2024. was the year", "https://x.test/_a_/*b*", "don`t and won`t", "a | b || c", "Call __init__() or _f_(x)",
	} {
		for _, w := range []wake.Wake{
			{Response: text},
			{Prompt: &wake.Prompt{Kind: wake.PromptPlan, Plan: "# " + text}},
			{Prompt: &wake.Prompt{Questions: []wake.Question{{Question: text}}}},
		} {
			if got := Summary(w); got != text {
				t.Errorf("%q gives %q", text, got)
			}
		}
	}
}

func TestSummaryDropsPlainMarkup(t *testing.T) {
	for response, want := range map[string]string{
		"It is *not* _very_ ***slow***, (**so *good***) __at all__.": "It is not very slow, (so good) at all.",
		"**Fixed:** **`__init__.py`** and **a_b.go**.":               "Fixed: __init__.py and a_b.go.",
		"**Done.** Next.": "Done.",
		"これは**重要**です。":    "これは重要です。",
		"Summary\n=======\n1. ![Logo](a.png) in [`a.go`](a.go#L1)": "Logo in a.go",
		"See [it](https://x.test/a_(b)) and `` a`b ``":             "See it and a`b",
	} {
		if got := Summary(wake.Wake{Response: response}); got != want {
			t.Errorf("%q gives %q, want %q", response, got, want)
		}
	}
}

func TestLongTextIsCutAtASentenceAWordOrACharacter(t *testing.T) {
	sentence := strings.Repeat("word ", 19) + "end."
	for text, want := range map[string]string{
		sentence + " Then " + sentence:       sentence + " …",
		strings.Repeat("lengthy ", 30):       strings.Repeat("lengthy ", 17) + "lengthy…",
		strings.Repeat("한", 200):             strings.Repeat("한", 149) + "…",
		strings.Repeat("한", 150):             strings.Repeat("한", 150),
		strings.Repeat("x", 148) + "👩‍👩‍👧ab": strings.Repeat("x", 148) + "👩‍👩‍👧…",
		"a" + strings.Repeat("\u0301", 5000): "…",
	} {
		if got := Summary(wake.Wake{Message: text}); got != want {
			t.Errorf("got %q\nwant %q", got, want)
		}
	}
}

func TestAllowOnlyWhenTheWholeRequestShows(t *testing.T) {
	truncated := bash("ls")
	truncated.Truncated = true
	for _, test := range []struct {
		prompt  *wake.Prompt
		summary string
		allow   bool
	}{
		{bash("rm  -rf *.o __pycache__ `x` # <b>"), "Bash: rm  -rf *.o __pycache__ `x` # <b>", true},
		{bash("echo 한글 🎉"), "Bash: echo 한글 🎉", true},
		{bash(strings.Repeat("x", 144)), "Bash: " + strings.Repeat("x", 144), true},
		{bash(strings.Repeat("x", 145)), "Bash: " + strings.Repeat("x", 143) + "…", false},
		{bash("echo hi\nrm -rf ~"), "Bash: echo hi ⏎ rm -rf ~", false},
		{bash("ls \x1b]0; rm x\a"), "Bash: ls <U+001B>]0; rm x<U+0007>", false},
		{bash("ls \u202egpj.sh"), "Bash: ls <U+202E>gpj.sh", false},
		{bash("l\u200bs"), "Bash: l<U+200B>s", false},
		{bash("ls\u3164x"), "Bash: ls<U+3164>x", false},
		{bash("ls\ufe0f\u00a0x\r"), "Bash: ls<U+FE0F><U+00A0>x<U+000D>", false},
		{permission("mcp__x", `{"a":"\u0072m \u202e"}`), `mcp__x: {"a":"rm <U+202E>"}`, false},
		{truncated, "Bash: ls", false},
		{permission("Bash", `{"command":"ls","dangerouslyDisableSandbox":true}`), "Bash: ls", false},
		{permission("Bash", `{"command":"ls","dangerouslyDisableSandbox":false}`), "Bash: ls", true},
		{permission("Write", `{"file_path":"a.txt","content":""}`), "Write: a.txt", false},
		{permission("Edit", `{"file_path":"a.txt","old_string":"a","new_string":"b"}`), "Edit: a.txt", false},
		{permission("NotebookEdit", `{"notebook_path":"a.ipynb","new_source":"x"}`), "NotebookEdit: a.ipynb", false},
		{permission("Read", `{"file_path":"/etc/hosts","limit":3}`), "Read: /etc/hosts", true},
		{permission("WebFetch", `{"url":"https://x.test","prompt":"Sum up"}`), "WebFetch: https://x.test", true},
		{permission("WebSearch", `{"query":"go"}`), "WebSearch: go", true},
		{permission("mcp__db__run", `{"command": "a", "on": "prod"}`), `mcp__db__run: {"command":"a","on":"prod"}`, true},
		{permission("Bash", ``), "Bash", false},
	} {
		got := renderer(t, "").Render(delivery.Message{Wake: wake.Wake{Status: wake.StatusPermission, Prompt: test.prompt}})
		want := []Choice{{"Allow", fleet.Reply{Decision: fleet.Allow}}, {"Deny", fleet.Reply{Decision: fleet.Deny}}}
		if !test.allow {
			want = want[1:]
		}
		if got.Summary != test.summary || !reflect.DeepEqual(got.Choices, want) {
			t.Errorf("%s: %q with %v", test.prompt.ToolInput, got.Summary, got.Choices)
		}
	}
}

func TestRender(t *testing.T) {
	ask := func(questions ...wake.Question) *wake.Prompt {
		return &wake.Prompt{Kind: wake.PromptQuestion, Questions: questions}
	}
	reply := func(number string) fleet.Reply {
		return fleet.Reply{Decision: fleet.Respond, Replies: []string{number}}
	}
	for _, test := range []struct {
		wake wake.Wake
		want Alert
	}{
		{
			wake.Wake{Status: wake.StatusTaskComplete, Response: "Done.", Activity: &wake.Activity{NewFiles: 1, Edits: 2, Commands: 1, Tools: 9, DurationMS: 134_600}},
			Alert{Title: "Task complete", Summary: "Done.", Activity: "1 new · 2 edited · 1 command · 2m 15s", Kind: Success},
		},
		{
			wake.Wake{Status: wake.StatusQuestion, Response: "Earlier.", Activity: &wake.Activity{DurationMS: 510}, Prompt: ask(asking("It is slow. Which **database**?", false))},
			Alert{Title: "Question", Summary: "It is slow. Which database?", Kind: Warning, Choices: []Choice{{"Postgres", reply("1")}, {"SQLite", reply("2")}}},
		},
		{
			wake.Wake{Trigger: wake.TriggerResponseComplete, Status: wake.StatusQuestion, Response: "I found two ways. Should I drop the `legacy` table?"},
			Alert{Title: "Question", Summary: "Should I drop the legacy table?", Kind: Warning},
		},
		{wake.Wake{Status: wake.StatusQuestion, Prompt: ask(asking("Which?", true))}, Alert{Title: "Question", Summary: "Which?", Kind: Warning}},
		{
			wake.Wake{Status: wake.StatusQuestion, Prompt: ask(asking("Which?", false), asking("And?", false))},
			Alert{Title: "Question", Summary: "Which? (+1 more)", Kind: Warning},
		},
		{
			wake.Wake{Status: wake.StatusPlanReady, Prompt: &wake.Prompt{Kind: wake.PromptPlan, Plan: "\n# Split the `parser`\n\n1. Move"}},
			Alert{Title: "Plan ready", Summary: "Split the parser", Kind: Warning},
		},
		{
			wake.Wake{Status: wake.StatusAttention, Message: "Claude needs you", Prompt: permission("", "")},
			Alert{Title: "Waiting for you", Summary: "Claude needs you", Kind: Warning},
		},
		{wake.Wake{Status: wake.StatusAPIError, Message: "401\n*bad* key"}, Alert{Title: "API error", Summary: "401 *bad* key", Kind: Error}},
		{wake.Wake{Status: wake.StatusAnswered, Answers: []wake.Answer{{Answer: "A"}, {Answer: "B"}}}, Alert{Title: "Answered", Summary: "A; B", Kind: Info}},
		{
			wake.Wake{Status: wake.StatusSessionEnd, Message: "prompt_input_exit", Activity: &wake.Activity{Commands: 3, Tools: 40, DurationMS: 3_725_000}},
			Alert{Title: "Session ended", Summary: "The session ended.", Activity: "40 tool calls · 3 commands · 1h 2m", Kind: Info},
		},
		{
			wake.Wake{Status: wake.StatusToolUsed, Tool: &wake.Tool{Name: "Bash", Summary: "Say hi", Outcome: wake.ToolSucceeded, DurationMS: 42}},
			Alert{Title: "Tool used", Summary: "Say hi", Activity: "Bash succeeded · 42ms", Kind: Info},
		},
		{wake.Wake{Status: "from_a_newer_hook"}, Alert{Title: "from_a_newer_hook", Summary: "from_a_newer_hook", Kind: Info}},
	} {
		test.wake.Session, test.want.Label = otter, "warden · bold-otter · main · shop"
		if got := renderer(t, "").Render(delivery.Message{Wake: test.wake}); !reflect.DeepEqual(got, test.want) {
			t.Errorf("got  %+v\nwant %+v", got, test.want)
		}
	}
}

func TestEveryLanguageHasEveryKey(t *testing.T) {
	keys := registry.TemplateKeys()
	for _, language := range []string{"en", "ko", "ja", "zh"} {
		for key, placeholders := range keys {
			text, ok := builtIn()[language][key]
			if !ok && (language == english || !strings.HasSuffix(key, "_one")) || ok && strings.Count(text, "{") != len(placeholders) {
				t.Errorf("%s.%s is %q, and takes %v", language, key, text, placeholders)
			}
		}
	}
	if len(builtIn()[english]) != len(keys) {
		t.Error("English has a key that users cannot override")
	}
}

func TestLanguageAndOverrides(t *testing.T) {
	locale := func(pairs ...string) spool.Origin {
		origin := spool.Origin{Env: map[string]string{}}
		for i := 0; i < len(pairs); i += 2 {
			origin.Env[pairs[i]] = pairs[i+1]
		}
		return origin
	}
	const inEnglish = "Task complete · otter · shop\nThe agent finished its turn.\n1 command"
	for _, test := range []struct {
		config       string
		origin       spool.Origin
		want, logged string
	}{
		{"", locale("LANG", "C.UTF-8"), inEnglish, ""},
		{"", locale("LANG", "en_US", "LC_ALL", "ko_KR.UTF-8"), "작업 완료 · otter · shop\n에이전트가 작업을 마쳤습니다.\n명령 1개", ""},
		{`language = "JA"`, locale("LANG", "ko_KR"), "タスク完了 · otter · shop\nエージェントが作業を終えました。\nコマンド 1件", ""},
		{`language = "ja"`, spool.Origin{Settings: registry.Settings{Language: "zh-Hans"}}, "任务完成 · otter · shop\n智能体已完成本轮工作。\n命令 1 条", ""},
		{`language = "fr"`, locale(), inEnglish, `language "fr"`},
		{
			"language = 'de'\n[templates.de]\nTitle_task_complete = 'Fertig'\ncommands = 'Befehle: {count}'\nlabel_no_branch = '{folder}/{name}'", locale(),
			"Fertig · shop/otter\nThe agent finished its turn.\nBefehle: 1", `"empty_task_complete"`,
		},
		{"[statuses.Task_Complete]\ntitle = '🎉'\n[templates.en]\ncommands = '${count}'", locale(), "🎉 · otter · shop\nThe agent finished its turn.\n$1", ""},
	} {
		r := renderer(t, test.config)
		m := delivery.Message{Origin: test.origin, Wake: wake.Wake{
			Status: wake.StatusTaskComplete, Session: wake.Session{Label: "otter", Cwd: "/shop"}, Activity: &wake.Activity{Commands: 1},
		}}
		r.Render(m)
		got := r.Render(m)
		log, _ := os.ReadFile(r.log.Path)
		if text := got.Heading() + "\n" + got.Body(); text != test.want {
			t.Errorf("%q gives %q", test.config, text)
		}
		if !strings.Contains(string(log), test.logged) || strings.Count(string(log), "\n") != min(len(test.logged), 1) {
			t.Errorf("%q logs %q", test.config, log)
		}
	}
}

func TestDigestPutsOpenPromptsFirst(t *testing.T) {
	m := delivery.Message{
		Wake:    wake.Wake{Session: otter, Status: wake.StatusPermission, Prompt: bash("make")},
		Earlier: []wake.Wake{{Session: otter, Status: wake.StatusAPIError}},
	}
	want := Alert{Title: "2 alerts", Label: "warden · bold-otter · main · shop", Summary: "Permission needed: Bash: make\nAPI error", Kind: Warning}
	if got := renderer(t, "").Render(m); !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}

	for i := range 8 {
		m.Earlier = append(m.Earlier, m.Wake)
		m.Wake = wake.Wake{Session: wake.Session{Handle: "b", Label: "shy-wren"}, Status: wake.StatusTaskComplete, Response: fmt.Sprint("Part ", i)}
	}
	want = Alert{Title: "10 alerts", Kind: Warning, Summary: `Permission needed · warden · bold-otter: Bash: make
API error · warden · bold-otter
Task complete · shy-wren: Part 7
Task complete · shy-wren: Part 6
Task complete · shy-wren: Part 5
Task complete · shy-wren: Part 4
+4 more`}
	if got := renderer(t, "").Render(m); !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
}

func FuzzSummary(f *testing.F) {
	for _, seed := range []string{"# a\n\n*b*. C", "```\n\xff\n", "ls\n\x1b[1m", strings.Repeat("🇰🇷. 文。", 90), "&#10;&#x202e;x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, w := range []wake.Wake{
			{Response: text},
			{Message: text},
			{Prompt: bash(text)},
			{Prompt: permission("mcp__x", text)},
			{Prompt: &wake.Prompt{Kind: wake.PromptPlan, Plan: text}},
			{Prompt: &wake.Prompt{Questions: []wake.Question{{Question: text}}}},
		} {
			got := Summary(w)
			if !utf8.ValidString(got) || plain.Text(got) != got || strings.Contains(got, "\n") || uniseg.GraphemeClusterCount(got) > SummaryLimit {
				t.Errorf("%q gives %q", text, got)
			}
		}
		if line, whole := request(bash(text)); whole && text != "" && line != "Bash: "+text {
			t.Errorf("%q would be allowed as %q", text, line)
		}
	})
}
