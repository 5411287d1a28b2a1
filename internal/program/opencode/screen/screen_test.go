package screen

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

func captured(t *testing.T, name string) pane.Capture {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return pane.Capture{Styled: string(text)}
}

func gist(s program.Screen) string {
	switch {
	case s.Menu:
		return "menu"
	case s.Aside != nil:
		return s.Aside.Name
	case s.Dialog != nil:
		return fmt.Sprintf("%s with %d options, editing %t, reviewing %t", s.Dialog.Kind, len(s.Options), s.Dialog.Editing, s.Dialog.Reviewing)
	}
	return fmt.Sprintf("input %t %q, busy %t, %d%%", s.Input, s.Draft, s.Busy, s.ContextPercent)
}

func TestRealScreens(t *testing.T) {
	for name, want := range map[string]string{
		"home":        `input true "", busy false, -1%`,
		"idle":        `input true "", busy false, 10%`,
		"busy":        `input true "", busy true, 10%`,
		"again":       `input true "", busy true, 10%`,
		"draft":       `input true "a\nb", busy false, 10%`,
		"pasted":      `input true "[Pasted ~12 lines]", busy false, 10%`,
		"shell":       `input true "!", busy false, -1%`,
		"slash":       `input true "/ne", busy false, 10%`,
		"wide":        `input true "한글 日本語 wide", busy false, 10%`,
		"menu":        "menu",
		"subview":     "a subagent's view",
		"permission":  "permission with 0 options, editing false, reviewing false",
		"question":    "question with 3 options, editing false, reviewing false",
		"two-editing": "question with 3 options, editing true, reviewing false",
		"two-ticked":  "question with 4 options, editing false, reviewing false",
		"two-review":  "question with 0 options, editing false, reviewing true",
	} {
		if got := gist(Terminal{}.Read(captured(t, name))); got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}

func TestADialogFitsOnlyItsOwnPrompt(t *testing.T) {
	permission := func(tool, input string) wake.Prompt {
		return wake.Prompt{Kind: wake.PromptPermission, ToolName: tool, ToolInput: []byte(input)}
	}
	prompts := map[string]wake.Prompt{
		"build":    permission("bash", `{"command":"mkdir -p build && touch build/stamp"}`),
		"longer":   permission("bash", `{"command":"mkdir -p build && touch build/stamp && make"}`),
		"notes":    permission("edit", `{"filepath":"/home/me/project/notes.txt"}`),
		"readme":   permission("edit", `{"filepath":"/home/me/project/README.md"}`),
		"fetch":    permission("webfetch", `{}`),
		"database": {Kind: wake.PromptQuestion, Questions: []wake.Question{{Header: "Database", Question: "Which database should the service use?"}}},
	}
	for name, want := range map[string]string{
		"permission": "build", "permission-edit": "notes", "question": "database", "two-1": "database", "two-review": "database", "always": "", "idle": "",
	} {
		for key, prompt := range prompts {
			if got := (Terminal{}).Read(captured(t, name)).Shows(prompt); got != (key == want) {
				t.Errorf("%s shows %s: %t", name, key, got)
			}
		}
	}
}

func TestLinesLeaveOutFramesTimersAndTheSidebar(t *testing.T) {
	lines := Terminal{}.Lines(captured(t, "wide"))
	text := strings.Join(lines, "\n")
	if !slices.Contains(lines, "The subagent is done.") || strings.ContainsAny(text, "┃▣▀") || strings.Contains(text, "tokens") {
		t.Error(text)
	}
}

func TestOnlyWhatEnterWouldCompleteIsPadded(t *testing.T) {
	for text, padding := range map[string]string{"plain": "", "/new": "", "/tmp/x": " ", "/tmp is full": "", "see @READ": " ", "@a or b": "", "me@host": ""} {
		if got := (Terminal{}).Padded(text); got != text+padding {
			t.Errorf("%q is pasted as %q", text, got)
		}
	}
}
