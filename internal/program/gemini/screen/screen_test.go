package screen

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

func captured(t *testing.T, name string) pane.Capture {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return pane.Capture{Styled: string(data)}
}

// gist names what is set, and gives each option as its number, its meaning and its marks.
func gist(s program.Screen) string {
	var words []string
	add := func(holds bool, word string) {
		if holds {
			words = append(words, word)
		}
	}
	add(s.Input, "input")
	add(s.Draft != "", fmt.Sprintf("%q", s.Draft))
	add(s.Busy, "busy")
	add(s.Queued, "queued")
	add(s.Aside != nil, "aside")
	add(s.Menu, "menu")
	if s.Halt != nil {
		add(true, string(s.Halt.Status)+":"+string(s.Halt.Stop))
	}
	if s.Dialog != nil {
		add(true, string(s.Dialog.Kind))
		add(s.Dialog.Editing, "editing")
		add(s.Dialog.Reviewing, "reviewing")
	}
	meanings := []string{"", "once", "always", "no", "text", "done"}
	for _, o := range s.Options {
		add(true, fmt.Sprint(map[bool]string{true: ">"}[o.Selected], o.Number, meanings[o.Meaning], map[bool]string{true: "x"}[o.Checked]))
	}
	return strings.Join(words, " ")
}

func TestRecordedScreensWithAndWithoutStyles(t *testing.T) {
	for name, want := range map[string]string{
		"fresh": "input", "idle": "input", "busy": "input busy", "queued": "input busy queued", "shell": "aside",
		"draft": `input "one\n\n1. two"`, "pasted": `input "[Pasted Text: 12 lines]"`,
		"256-idle": "input", "256-busy": "input busy", "256-draft": `input "one\n\n1. two"`, "256-completions": `input "/cl"`,
		"permission": "permission >1once 2always 3no", "write": "permission >1once 2always 3 4no", "tall": "permission >1once 2always 3no",
		"plan": "plan >1 2once 3no", "plan-feedback": "plan editing 1 2once >3no",
		"ask-two": "question >1 2 3text", "ask-other": "question 1 2 >3text", "ask-other-written": "question editing 1 2 >3text",
		"multi": "question >1 2 3", "multi-checked": "question 1x 2 >3x", "multi-other": "question 3x 4 >5text", "multi-done": "question 4 5text >100done",
		"ask-text": "question >1text", "ask-text-written": "question editing >1text", "review": "question reviewing",
		"quota": "menu session_limit_reached:2 >1 2", "menu": "menu 1 >2",
	} {
		styled := captured(t, name)
		for _, capture := range []pane.Capture{styled, {Styled: plain.Text(styled.Styled)}} {
			if got := gist(Terminal{}.Read(capture)); got != want {
				t.Errorf("%s reads as %q, want %q", name, got, want)
			}
		}
	}
}

func TestADialogFitsOnlyItsOwnPrompt(t *testing.T) {
	permission := func(tool, subject, input string) wake.Prompt {
		return wake.Prompt{Kind: wake.PromptPermission, ToolName: tool, SubjectKey: subject, ToolInput: []byte(input)}
	}
	command := func(text string) wake.Prompt {
		return permission("run_shell_command", "command", fmt.Sprintf(`{"command":%q}`, text))
	}
	question := func(questions ...wake.Question) wake.Prompt {
		return wake.Prompt{Kind: wake.PromptQuestion, Questions: questions}
	}
	var tall string
	for i := range 60 {
		tall += fmt.Sprintf("touch file%d\n", i)
	}
	prompts := map[string]wake.Prompt{
		"permission permission-two narrow-permission": command("mkdir -p build && touch build/stamp"),
		"permission-second":                           command("touch second"),
		"tall":                                        command(tall),
		"a part of the command":                       command("mkdir -p build"),
		"write":                                       permission("write_file", "file_path", `{"file_path":"/p/notes.txt","content":"one\n"}`),
		"other content":                               permission("write_file", "file_path", `{"file_path":"/p/notes.txt","content":"two\n"}`),
		"fetch":                                       permission("web_fetch", "", `{"prompt":"Summarise http://127.0.0.1:9/x"}`),
		"plan-enter":                                  permission("enter_plan_mode", "", `{"prompt":"This will restrict the agent to read-only tools to allow for safe planning."}`),
		"plan plan-feedback":                          {Kind: wake.PromptPlan},
		"ask-text ask-text-written field-long":        question(wake.Question{Question: "What should the service be called?", Header: "Name"}),
		"ask-yesno":                                   question(wake.Question{Question: "Keep the old tests?", Header: "Tests", Options: []wake.Option{{Label: "Yes"}, {Label: "No"}}}),
		"other options":                               question(wake.Question{Question: "Keep the old tests?", Header: "Tests", Options: []wake.Option{{Label: "No"}, {Label: "Yes"}}}),
		"narrow-many": question(wake.Question{
			Header: "Many", Question: "Which **checks** should run, given that `this` question is so long that it has to wrap around the edge of the dialog at some point or another?",
		}),
		"ask-two ask-other ask-other-written multi multi-checked multi-other multi-done review": question(
			wake.Question{Question: "Which database should the service use?", Header: "Database"}, wake.Question{Question: "Which checks should run before a merge?", Header: "Checks"},
		),
	}
	files, _ := filepath.Glob("testdata/*.txt")
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".txt")
		for screens, p := range prompts {
			if got := (Terminal{}).Read(captured(t, name)).Shows(p); got != slices.Contains(strings.Fields(screens), name) {
				t.Errorf("%s shows the prompt of %q: %v", name, screens, got)
			}
		}
	}
}

func TestAPasteIsKnownByItsPlaceholderOrItsEnd(t *testing.T) {
	for _, c := range []struct {
		screen, text string
		want         bool
	}{
		{"pasted", strings.Repeat("x\n", 11) + "x", true},
		{"pasted", strings.Repeat("x\n", 12) + "x", false},
		{"tall-draft", "3 abc 4 abc 5 abc 1 2 3 4 5 1 2 3 4 5", true},
		{"draft", "zero one 1. two", false},
	} {
		if got := (Terminal{}).DraftIs(Terminal{}.Read(captured(t, c.screen)), c.text); got != c.want {
			t.Errorf("the draft of %s is %q: %v", c.screen, c.text, got)
		}
	}
}

func TestALimitResetsAtTheNextTimeThatItNames(t *testing.T) {
	now := time.Date(2026, 1, 1, 16, 0, 0, 0, time.FixedZone("CET", 3600))
	for said, want := range map[string]string{"5:30 PM CET": "01-01 16:31", "9:00 AM GMT+1": "01-02 08:01", "9:00 AM PST": "01-01 00:00", "": "01-01 00:00"} {
		if got := resetIn("Usage limit reached. Access resets at "+said+".", now).Format("01-02 15:04"); got != want {
			t.Errorf("%q is %s, want %s", said, got, want)
		}
	}
}
