package question

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLabelledEndings(t *testing.T) {
	data, err := os.ReadFile("testdata/endings.txt")
	if err != nil {
		t.Fatal(err)
	}
	earlier := strings.Repeat("Should I go on? I did.\n\n```\nreally?\n```\n\n", 200) + "## Result\n\n"
	for line := range strings.Lines(string(data)) {
		if line[0] == '#' {
			continue
		}
		_, labelled, _ := strings.Cut(strings.ReplaceAll(strings.TrimSpace(line), "¶", "\n"), " ")
		_, want, _ := strings.Cut(labelled, "«")
		want, _, _ = strings.Cut(want, "»")
		ending := strings.NewReplacer("«", "", "»", "").Replace(labelled)
		for form, response := range map[string]string{
			"alone":             ending,
			"with CRLF":         strings.ReplaceAll(ending, "\n", "\r\n") + "\r\n",
			"after a long text": earlier + ending,
		} {
			if got := Closing(response); !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%q %s gives %q", labelled, form, got)
			}
		}
	}
}

func TestClosingIsTheQuestionAlone(t *testing.T) {
	for response, want := range map[string]string{
		"I found two ways. Should I drop the `legacy_*` table? I would.": "Should I drop the legacy_* table?",
		"Done. Keep __init__.py? Or remove it?":                          "Keep __init__.py? Or remove it?",
		"Shall I merge it? Please confirm.":                              "Shall I merge it?",
		"**It is ready. Shall I merge\nit?**":                            "Shall I merge it?",
		"Should I:\n1. revert, or\n2. patch?":                            "Should I: revert, or patch?",
		"Want me to add tests, or something else?":                       "Want me to add tests, or something else?",
		"Should I retry? I did. It passed. All is merged.":               "",
		"```\n" + strings.Repeat("Should I?\n", 900) + "```":             "",
		"```\n" + strings.Repeat("x\n", 9000) + "```\nShould I?":         "Should I?",
		"```\nnever closed. Should I?":                                   "",
	} {
		if got := Closing(response); got != want {
			t.Errorf("%.80q gives %q, want %q", response, got, want)
		}
	}
}

func FuzzClosing(f *testing.F) {
	for _, seed := range []string{"", "?", "- ?\n- a?", "\"a.\" `b`? 「", "# a?\n\n|\n>", "**?** (\xff?)", "\".\""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, response string) {
		if got := Closing(response); !utf8.ValidString(got) || strings.ContainsAny(got, "\n\x1b") {
			t.Errorf("%q gives %q", response, got)
		}
	})
}

func BenchmarkClosing(b *testing.B) {
	for name, response := range map[string]string{
		"short":          "Created notes.txt and checked it.",
		"1 MiB of prose": strings.Repeat("The tests pass, and nothing else had to change.\n\n", 1<<20/49),
		"1 MiB of asks":  strings.Repeat("a? A?", 1<<20/5),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Closing(response)
			}
		})
	}
}
