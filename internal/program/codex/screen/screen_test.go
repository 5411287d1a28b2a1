package screen

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

func captured(t *testing.T, name string) pane.Capture {
	t.Helper()
	styled, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	return pane.Capture{Styled: string(styled)}
}

func gist(s program.Screen) string {
	words := []string{s.Draft, s.UnknownCommand}
	for word, holds := range map[string]bool{"input": s.Input, "busy": s.Busy, "queued": s.Queued, "menu": s.Menu} {
		if holds {
			words = append(words, word)
		}
	}
	if s.Dialog != nil {
		words = append(words, fmt.Sprintf("%s %d of %d, editing %t", s.Dialog.Kind, s.Selected().Number, len(s.Options), s.Dialog.Editing))
	}
	slices.Sort(words)
	return strings.TrimSpace(strings.Join(words, " "))
}

func TestRealScreensWithAndWithoutStyles(t *testing.T) {
	for name, want := range map[string]string{
		"splash": "busy", "fresh": "input", "idle": "input", "busy": "busy input", "queued": "busy input queued", "ask-async": "busy input",
		"draft": "!one\ntwo\n\n3 @READ input", "paste": "[Pasted Content 2001 chars] input", "shell": "!ls input", "unknown": "/nosuch input nosuch",
		"menu": "menu", "trust-hooks": "menu", "plan": "plan 1 of 3, editing false",
		"permission": "permission 1 of 3, editing false", "patch": "permission 1 of 3, editing false", "long": "permission 1 of 3, editing false",
		"question": "question 1 of 3, editing false", "question-notes": "question 3 of 3, editing true", "two-2": "question 1 of 4, editing false",
	} {
		styled := captured(t, name)
		for _, capture := range []pane.Capture{styled, {Styled: plain.Text(styled.Styled)}} {
			if got := gist(Terminal{}.Read(capture)); got != want {
				t.Errorf("%s: %q, want %q", name, got, want)
			}
		}
	}
	for _, text := range []string{"", "$ ls\n", captured(t, "idle").Styled + "$ "} {
		if got := gist(Terminal{}.Read(pane.Capture{Styled: text})); got != "" {
			t.Errorf("a shell was read as %q", got)
		}
	}
}

func TestADialogFitsOnlyItsOwnPrompt(t *testing.T) {
	permission := func(tool, command string) wake.Prompt {
		input, _ := json.Marshal(map[string]string{"command": command})
		return wake.Prompt{Kind: wake.PromptPermission, ToolName: tool, ToolInput: input}
	}
	var long string
	for i := range 60 {
		long += fmt.Sprintf("echo line %d\n", i)
	}
	prompts := map[string]wake.Prompt{
		"permission": permission("Bash", "mkdir -p build && touch build/stamp"), "its start": permission("Bash", "mkdir -p build"),
		"long":  permission("Bash", long),
		"patch": permission("apply_patch", "*** Add File: notes.txt\n+one"), "another file": permission("apply_patch", "*** Add File: otes.txt\n+one"),
		"question": {Questions: []wake.Question{{Question: "Which database should the service use?"}}}, "another question": {Questions: []wake.Question{{Question: "Which"}}},
		"plan": {Kind: wake.PromptPlan},
	}
	for _, name := range []string{"permission", "long", "patch", "question", "plan"} {
		for other, prompt := range prompts {
			if got := (Terminal{}).Read(captured(t, name)).Shows(prompt); got != (name == other) {
				t.Errorf("the dialog %q fits the prompt %q: %t", name, other, got)
			}
		}
	}
	if (Terminal{}).Read(captured(t, "subagent-permission")).Dialog.ReasonFollows {
		t.Error("the reason for a subagent would go to the main thread")
	}
}

func TestLinesLeaveOutWhatIsNoContent(t *testing.T) {
	for name, last := range map[string]string{"fresh": "/src/shop", "idle": "stay whole", "busy": "› play:slow"} {
		if lines := (Terminal{}).Lines(captured(t, name)); !strings.HasSuffix(lines[len(lines)-1], last) {
			t.Errorf("%s: %q", name, lines)
		}
	}
}
