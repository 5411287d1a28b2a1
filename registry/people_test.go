package registry

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/wake"
)

func loadPeople(t *testing.T, text string) (*Config, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "config.toml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(file)
}

func TestPeopleMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"[statuses.qestion]\nenabled = false":    `did you mean "question"`,
		"[quiet]\nhours = \"22-7\"":              `:2: quiet.hours: "22-7" is not a span`,
		"[quiet]\nhours = \"07:00-07:00\"":       "not a span",
		"[templates.en]\ntitle_questoin = \"?\"": `:2: templates.en.title_questoin: unknown key; did you mean "title_question"`,
		"[templates.en]\nlabel = \"{agent}\"":    "takes only {name}, {branch}, {folder}",
		"[templates.en]\nallow = \"{count}\"":    "takes no {placeholder}",
	} {
		if _, err := loadPeople(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestStatusEnabled(t *testing.T) {
	config, err := loadPeople(t, "[quiet]\nsubagents = false\n[statuses.TOOL_USED]\nenabled = true\n[statuses.question]\nenabled = false\n[statuses.notice]\ntitle = \"Hi\"")
	if err != nil || config.Quiet.SameText.Duration != 180*time.Second {
		t.Fatal(err, config.Quiet)
	}
	for status, want := range map[wake.Status][2]bool{
		wake.StatusToolUsed: {true, true}, wake.StatusQuestion: {false, true}, wake.StatusNotice: {false, false}, wake.StatusSubagentComplete: {true, true},
	} {
		if enabled, set := config.StatusEnabled(status); [2]bool{enabled, set} != want {
			t.Errorf("%s: %v, %v", status, enabled, set)
		}
	}
}

func TestHours(t *testing.T) {
	for written, want := range map[string]string{"": "----", "22:00-07:00": "x--x", "7:00 – 22:00": "-xx-", "21:59-24:00": "--xx"} {
		var hours Hours
		if err := hours.UnmarshalText([]byte(written)); err != nil {
			t.Fatal(err)
		}
		for i, clock := range []string{"06:59", "07:00", "21:59", "22:00"} {
			if moment, _ := time.Parse("15:04", clock); hours.Contains(moment) != (want[i] == 'x') {
				t.Errorf("%q at %s", written, clock)
			}
		}
	}
}

func FuzzHours(f *testing.F) {
	f.Add("22:00-7:05")
	f.Fuzz(func(t *testing.T, written string) {
		var first, second Hours
		_ = first.UnmarshalText([]byte(written))
		if text, _ := first.MarshalText(); second.UnmarshalText(text) != nil || first != second {
			t.Errorf("%q came back as %q", written, second)
		}
	})
}
