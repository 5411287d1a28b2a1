package screen

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
)

func current(t *testing.T, name string) string {
	t.Helper()
	return recordings(t, name)[filepath.Join("testdata", "current", name+".txt")]
}

func counting(format string, count int) string {
	var words []string
	for i := range count {
		words = append(words, fmt.Sprintf(format, i+1))
	}
	return strings.Join(words, " ")
}

func TestViewsThatAreNotTheMainThread(t *testing.T) {
	for name, back := range map[string]pane.Key{
		"subagent-view": pane.Down, "subagent-ended": pane.Down, "teammate-view": pane.Down, "subagent-row": pane.Up, "subagent-draft": "",
		"footer-row": pane.Escape, "footer-shell": pane.Escape, "agents-list": pane.Escape, "vim-visual": pane.Escape,
	} {
		for _, text := range []string{current(t, name), plain.Text(current(t, name))} {
			if s := read(text); s.Input || s.Aside == nil || s.Aside.Back != back {
				t.Errorf("%s: got %s and %+v, want the way back %q", name, summary(s), s.Aside, back)
			}
		}
	}
	if s := read(box("", "  ◯ main", "  ? for shortcuts")); !s.Input {
		t.Errorf("a status line that names a branch gives %+v", s.Aside)
	}
}

func TestScrolledDrafts(t *testing.T) {
	for name, text := range map[string]string{"scrolled": counting("word%d", 90), "tiny-20-20": counting("w%d", 150), "tiny-80-12": counting("w%d", 150)} {
		s := read(current(t, name))
		if !(Terminal{}).DraftIs(s, text) || (Terminal{}).DraftIs(s, text+" more") || (Terminal{}).DraftIs(s, "w150") || s.DraftSpells(text) {
			t.Errorf("%s: %s", name, summary(s))
		}
	}
	if s := read(current(t, "scrolled-up")); s.HiddenRows != 2 || !strings.HasSuffix(s.Draft, "word75"+program.Elision) {
		t.Errorf("scrolled up: %s", summary(s))
	}
}

func TestANameThatFillsTheRule(t *testing.T) {
	const title = " a very long title that will never fi… ─\n"
	_, untitled, _ := strings.Cut(box("ends in ─"), "\n")
	if s := read(title + untitled); !s.Input || s.Draft != "ends in ─" {
		t.Errorf("the input reads as %q", summary(s))
	}
	if s := read(current(t, "permission") + title); s.Dialog == nil {
		t.Errorf("the dialog reads as %q", summary(s))
	}
}

func TestTinyPanesTakeOneRow(t *testing.T) {
	tiny, roomy := read(box("")), read(current(t, "idle"))
	if tiny.Obstacle("go on") != "" || !strings.Contains(tiny.Obstacle("two\nrows"), "too small") || roomy.Obstacle("two\nrows") != "" {
		t.Error("only several rows in a tiny pane are to be refused")
	}
}

func TestSandboxQuestion(t *testing.T) {
	const wide = "Allow all ports of 127.0.0.1 in the sandbox?"
	for name, want := range map[string]string{"network": wide, "network-pinned": wide, "network-draft": wide, "network-narrow": "Allow this site in the sandbox? 127.0.0.1"} {
		s := read(current(t, name))
		if s.Inline() == nil {
			t.Fatalf("%s: %s", name, summary(s))
		}
		other := *s.Inline()
		other.ToolInput = []byte(`{"question":"Allow example.com in the sandbox?"}`)
		if subject, _ := s.Inline().Subject(); subject != want || !s.Shows(*s.Inline()) || s.Shows(other) || len(s.Options) != 3 {
			t.Errorf("%s: %q with %v", name, subject, s.Options)
		}
		if rule := s.Inline().Always[0].Rule; rule != "SandboxNetworkAccess(domain:127.0.0.1)" {
			t.Errorf("%s: always adds %q", name, rule)
		}
	}
	quoted := "● It said:\n  ╭ " + wide + "\n  ╰ ctrl+x y always · ctrl+x d deny\n\x1b[38;5;244m" + box("")
	if s := read(quoted); s.Dialog != nil {
		t.Error("a quotation passes for the question")
	}
}

func TestLinesLeaveOutTheBanner(t *testing.T) {
	for path, styled := range recordings(t, "idle") {
		rows := strings.SplitAfter(styled, "\n")
		for scrolled := range 4 {
			if lines := contentLines(strings.Join(rows[scrolled:], "")); lines[0] != "❯ play:text" {
				t.Errorf("%s without its first %d rows starts with %q", path, scrolled, lines[0])
			}
		}
		if lines := contentLines("$ claude\n" + styled); lines[0] != "$ claude" || lines[1] != "❯ play:text" {
			t.Errorf("%s below a shell: %q", path, lines)
		}
	}
	if lines := contentLines("  ███ 40%\n  │ a │ b │\n" + box("")); len(lines) != 2 {
		t.Errorf("the agent's own drawing became %q", lines)
	}
}

func TestBindings(t *testing.T) {
	for bindings, want := range map[string]string{
		``:                       "[Enter] [Escape]",
		`"enter":null`:           "[Enter] [Escape]",
		`"Enter":"chat:newline"`: "[C-x Enter] [Escape]",
		`"enter":"chat:newline","ctrl+x enter":null,"meta+return":"chat:submit"`: "[M-Enter] [Escape]",
		`"enter":"chat:newline","ctrl+x enter":null,"shift+enter":"chat:submit"`: "[] [Escape]",
		`"esc":null,"ctrl+q":"chat:cancel"`:                                      "[Enter] [C-q]",
		`"escape":null`:                                                          "[Enter] []",
	} {
		dir := t.TempDir()
		file := `{"bindings":[{"context":"Help","bindings":{"escape":null}},{"context":"Chat","bindings":{` + bindings + "}}]}\r\n"
		if err := os.WriteFile(dir+"/keybindings.json", []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := readBindings(dir + "/projects/app/session.jsonl"); fmt.Sprint(got.Submit, got.Stop) != want {
			t.Errorf("%s: got %v, want %s", bindings, got, want)
		}
	}
}
