package screen

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// recordings reads what `tmux capture-pane -e` gave for each client that has a screen of this name.
func recordings(t testing.TB, name string) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*/" + name + ".txt")
	if len(paths) == 0 {
		t.Fatalf("no recording of %s", name)
	}
	screens := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		screens[path] = string(data)
	}
	return screens
}

func summary(s program.Screen) string {
	var words []string
	for word, holds := range map[string]bool{
		"input": s.Input, "busy": s.Busy, "queued": s.Queued, "menu": s.Menu, "multi": s.Dialog != nil && s.Dialog.SubmitKey == pane.Right, "review": s.Dialog != nil && s.Dialog.Reviewing,
		"editing": s.Dialog != nil && s.Dialog.Editing, fmt.Sprintf("draft=%q", s.Draft): s.Draft != "",
		fmt.Sprintf("used=%d", s.ContextPercent): s.ContextPercent != -1,
	} {
		if holds {
			words = append(words, word)
		}
	}
	if s.Dialog != nil {
		words = append(words, string(s.Dialog.Kind))
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func TestReadRecordedScreens(t *testing.T) {
	for want, names := range map[string]string{
		"input":                             "fresh idle imitate subagent-running shortcuts vim-insert",
		`draft="[Image #1]" input`:          "image",
		"input used=12":                     "ruled-status-line",
		`draft="half a thought" input`:      "draft",
		`draft="!" input`:                   "shell",
		`draft="play:slow" input`:           "restored",
		`draft="a\n\n    b @READ" input`:    "two-lines",
		"busy input":                        "busy vim-busy",
		"busy input used=72":                "busy-status-line",
		"busy input queued":                 "queued",
		"menu":                              "model help transcript search side-question",
		"permission":                        "permission named-permission subagent-permission wrap tall bare narrow write overwrite edit fetch read mcp grep",
		"editing permission":                "amend amend-written",
		`draft="my words" input permission`: "held",
		`draft="typing on" input question`:  "held-ask",
		"busy input permission":             "emptied",
		"question":                          "ask ask-two",
		"editing question":                  "ask-other",
		"multi question":                    "multi",
		"question review":                   "review",
		"plan":                              "plan tall-plan",
	} {
		for name := range strings.FieldsSeq(names) {
			for path, styled := range recordings(t, name) {
				// zellij 0.43 gives no styles, and trims rows.
				var bare strings.Builder
				for line := range strings.Lines(plain.Text(styled)) {
					bare.WriteString(strings.TrimRight(line, "\n "+nbsp) + "\n")
				}
				for _, text := range []string{styled, bare.String(), strings.ReplaceAll(styled, "\n", "\r\n")} {
					if got := summary(read(text)); got != want {
						t.Errorf("%s: got %s, want %s", path, got, want)
					}
				}
			}
		}
	}
}

func box(input string, footer ...string) string {
	rule := strings.Repeat("─", 40) + "\n"
	return rule + cursor + nbsp + input + "\n\x1b[0m" + rule + strings.Join(footer, "\n") + "\n"
}

func TestSuggestionsAreNotDrafts(t *testing.T) {
	for input, want := range map[string]string{
		"\x1b[7my\x1b[0;2mes, delete it":              "",
		"\x1b[2myes, delete it":                       "",
		"\x1b[7mI\x1b[0m \x1b[2mapprove":              "",
		"\x1b[2mfirst row\n  second row":              "",
		"\x1b[7my\x1b[0m":                             "y",
		"\x1b[7my\x1b[27mes":                          "yes",
		"/rev\x1b[7mi\x1b[0;2mew":                     "/rev",
		"\x1b[38;5;2mgreen \x1b[38;2;2;2;2mand black": "green and black",
		"\x1b[2m\x1b[22mplain":                        "plain",
		"Try \"this\"\x1b[7m ":                        `Try "this"`,
		"/model " + nbsp + "\x1b[7m \x1b[0m[model]":   "/model",
		"/model " + nbsp + "x\x1b[7m \x1b[0m":         "/model " + nbsp + "x",
	} {
		if got := read(box(input)); !got.Input || got.Draft != want {
			t.Errorf("%q: got %s, want the draft %q", input, summary(got), want)
		}
	}
}

func TestDraftIs(t *testing.T) {
	for _, c := range []struct {
		shown, text string
		want        bool
	}{
		{"run the\n  tests", "run the tests", true},
		{"run the tests!", "run the tests", false},
		{"run the", "run the tests", false},
		{"[Pasted text #2 +9 lines]", "a\nb\nc\nd", true},
		{"[Pasted text #2]", strings.Repeat("long ", 200), true},
		{"[Pasted text #2]", "short", false},
		{"[Pasted text #2 +9 lines] and mine", "a\nb\nc\nd", false},
		{"[Image #1]", "/a/b.png", true},
		{"[Image #1] [Image #2] look\n  /no/c.png", "look\n/a/b.png '/a/c d.JPG'\n/no/c.png", true},
		{"[Image #1] [Pasted text #2 +4 lines]", "/a/b.png\na\nb\nc\nd", true},
		{"[Image #1] look", "look", false},
		{"[Image #1] [Image #2]", "/a/b.png", false},
		{"[Image #1] mine", "/a/b.png", false},
		{"[Pasted text #1][Pasted text #2 +3 lines]", "a\nb\nc\nd", false},
	} {
		if got := (Terminal{}).DraftIs(read(box(c.shown)), c.text); got != c.want {
			t.Errorf("%q for %.20q: got %v", c.shown, c.text, got)
		}
	}
}

func TestDraftWasSent(t *testing.T) {
	earlier := []string{"❯ older words", "  Done.", "❯ fix the", "  parser", "  ⎿  Read parser.go (9 lines)"}
	for draft, want := range map[string]bool{"fix the **parser**": true, "[Pasted text #1 +4 lines]": true, "older words": false, "fix": false, "": false} {
		if got := (Terminal{}).DraftWasSent(read(box(draft)), earlier); got != want {
			t.Errorf("%q: got %v", draft, got)
		}
	}
}

func TestScreensThatTellNothing(t *testing.T) {
	screens := []string{"", "$ ls\nREADME.md\n$ ", box("") + "Resume this session with:\n$ ", "───\n Bash command\n   rm -rf build\n"}
	for _, styled := range recordings(t, "imitate") {
		// Caught in the middle of a redraw, with and without the start of the message.
		rows := strings.SplitAfter(styled, "\n")
		start := slices.IndexFunc(rows, func(r string) bool { return strings.Contains(plain.Text(r), "Bash command") })
		end := slices.IndexFunc(rows, func(r string) bool { return strings.Contains(r, "93%") })
		screens = append(screens, strings.Join(rows[:end], ""), strings.Join(rows[start:end], ""))
	}
	for _, styled := range screens {
		if got := summary(read(styled)); got != "" {
			t.Errorf("got %s for:\n%s", got, styled)
		}
	}
}

func TestUnknownCommand(t *testing.T) {
	for above, want := range map[string]string{
		"∷ Unknown command: /cl. Did you mean /cd?\n": "cl",
		"❯ Unknown skill: cl\n":                       "cl",
		"❯ Unknown skill: cl\n❯ /cost\n":              "",
		"● Unknown skill: cl\n":                       "",
	} {
		if got := read(above + box("")).UnknownCommand; got != want {
			t.Errorf("%q: got %q", above, got)
		}
	}
}

func TestContextPercent(t *testing.T) {
	for footer, want := range map[string]int{
		"Opus | ctx 72% | 5h 12%":                                 72,
		"5h 12% · Context: 40.6% used":                            40,
		"? for shortcuts     Context left until auto-compact: 8%": 92,
		"Context low (3% remaining) · Run /compact":               97,
		"Opus │ app │ █████░░░░░ 52%":                             52,
		"52% | 80%":       -1,
		"battery 80%":     -1,
		"ctx 400%":        -1,
		"? for shortcuts": -1,
	} {
		if got := read("● Context: 99% used\n" + box("ctx 98%", "  "+footer)).ContextPercent; got != want {
			t.Errorf("%q: got %d, want %d", footer, got, want)
		}
	}
}

func TestLines(t *testing.T) {
	for path, styled := range recordings(t, "idle") {
		lines := contentLines(styled)
		want := []string{"  Result", "  The cache is already warm.", "  Nothing had to change.", "  - 한글, 日本語 and émoji 🎉 stay whole"}
		if !slices.Equal(lines[len(lines)-len(want):], want) || !slices.Contains(lines, "❯ play:text") {
			t.Errorf("%s: %q", path, lines)
		}
	}
	for _, name := range []string{"busy", "busy-status-line"} {
		for path, styled := range recordings(t, name) {
			if lines := contentLines(styled); lines[len(lines)-1] != "❯ play:slow" {
				t.Errorf("%s: %q", path, lines)
			}
		}
	}
	want := []string{"  Bash(make)", "  · a point", "  Tip: this is the answer"}
	const answer = "\n  · a point\n  Tip: this is the answer\n\n"
	for _, styled := range []string{
		"● Bash(make)" + answer + "· Beboppin'… (running Stop hook · 0s…)\n  ⎿  Tip: one\n     two\n" + box("", "  esc to interrupt"),
		"  Bash(make)\n  ⎿  Running… (3s)" + answer + "✽ Perambulating…\n" + box("\x1b[2mcommit it"),
		"⏺ Bash(make)" + answer + "✻ Baked for 0s\n" + strings.Repeat(" ", 20) + "◐ medium · /effort\n" + box("", "  12:01"),
	} {
		if got := contentLines(styled); !slices.Equal(got, want) {
			t.Errorf("got %q for:\n%s", got, styled)
		}
	}
	if got := contentLines(box("a\n  b", "  hint") + "$ ls\n"); !slices.Equal(got, []string{"❯ a", "  b", "$ ls"}) {
		t.Errorf("got %q", got)
	}
}

func TestOptionsByMeaning(t *testing.T) {
	for name, want := range map[string][2]string{
		"permission": {"1 2 4", "1 2 3"}, "narrow": {"1 2 4", "1 2 3"}, "tall": {"1 2 4", "1 2 3"},
		"write": {"1 2 3", "1 2 3"}, "fetch": {"1 2 3", "1 2 3"}, "read": {"1 2 3", "1 2 3"},
	} {
		for i, client := range []string{"current", "old"} {
			s := read(recordings(t, name)[filepath.Join("testdata", client, name+".txt")])
			once, _ := s.OptionThat(program.AllowsOnce)
			always, _ := s.OptionThat(program.AllowsAlways)
			refusal, _ := s.OptionThat(program.Refuses)
			if got := fmt.Sprint(once.Number, always.Number, refusal.Number); got != want[i] || s.Selected().Number != 1 {
				t.Errorf("%s of %s: got %s, want %s", name, client, got, want[i])
			}
		}
	}
	auto := read("───\n Bash command\n Do you want to proceed?\n ❯ 1. Yes\n   2. Yes, and switch to auto mode\n   3. No\n")
	if option, found := auto.OptionThat(program.AllowsAlways); found {
		t.Errorf("always would pick %q", option.Label)
	}
}

func FuzzRead(f *testing.F) {
	for _, styled := range recordings(f, "*") {
		f.Add(styled)
	}
	var prompts []wake.Prompt
	for _, c := range promptCases() {
		prompts = append(prompts, c.is)
	}
	f.Fuzz(func(t *testing.T, styled string) {
		s := read(styled)
		if s.Menu && (s.Input || s.Dialog != nil) || s.ContextPercent < -1 || s.ContextPercent > 100 {
			t.Errorf("impossible screen: %s", summary(s))
		}
		for _, p := range prompts {
			if s.Shows(p) && s.Dialog.Kind != p.Kind {
				t.Errorf("a %s dialog shows a %s", s.Dialog.Kind, p.Kind)
			}
		}
		for _, line := range contentLines(styled) {
			if strings.ContainsAny(line, "\x1b\n") {
				t.Errorf("line %q", line)
			}
		}
	})
}

func BenchmarkLinesAndRead(b *testing.B) {
	styled := recordings(b, "idle")[filepath.Join("testdata", "current", "idle.txt")]
	for b.Loop() {
		contentLines(styled)
		read(styled)
	}
}
