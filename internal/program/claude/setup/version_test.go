package setup

import (
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
)

func TestParseVersion(t *testing.T) {
	for output, want := range map[string]program.Version{
		"2.1.45 (Claude Code)\r\n":                     {2, 1, 45},
		"20.1.0\n2.2.0-beta (Claude Code)\n1.0.0 more": {2, 2, 0},
		"command not found":                            {},
	} {
		if got, err := parseVersion(output); got != want || (err == nil) != want.Known() {
			t.Errorf("%q: %v, %v", output, got, err)
		}
	}
}

func FuzzParseVersion(f *testing.F) {
	f.Add("2.1.45 (Claude Code)\r\n")
	f.Fuzz(func(t *testing.T, output string) {
		if version, err := parseVersion(output); (err == nil) != version.Known() {
			t.Errorf("%v, %v", version, err)
		}
	})
}
