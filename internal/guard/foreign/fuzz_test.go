package foreign

import (
	"os"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/wakerelay/wakerelay/internal/guard/shell"
)

// No code of this file is ever run: it is only translated.

// commandsOf lists the commands in one of the guard's tables.
func commandsOf(f *testing.F, table string) (commands []string) {
	text, err := os.ReadFile("../testdata/" + table)
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		if verdict, command, _ := strings.Cut(strings.TrimSpace(line), " "); verdict != "#" {
			commands = append(commands, strings.ReplaceAll(command, "⏎", "\n"))
		}
	}
	return commands
}

// mustBeAScript fails for a syntax error, because the guard sees nothing after one.
func mustBeAScript(t *testing.T, source, script string) {
	t.Helper()
	if _, err := syntax.NewParser().Parse(strings.NewReader(script), ""); err != nil {
		t.Errorf("%q became %q: %v", source, script, err)
	}
}

func isText(source string) bool { return strings.ToValidUTF8(source, "") == source }

func FuzzPowerShellBecomesAWholeScript(f *testing.F) {
	for _, command := range commandsOf(f, "powershell.txt") {
		f.Add(command)
	}
	f.Add("do { git fetch } until ($?); git push -f")
	f.Add(`Remove-Item "$HOME\it's"; git push -f`)
	f.Add("function Clean { Remove-Item build }; Clean")
	f.Fuzz(func(t *testing.T, source string) {
		if script, _ := PowerShell(source); isText(source) {
			mustBeAScript(t, source, script)
		}
	})
}

func FuzzAOneLinerBecomesAWholeScript(f *testing.F) {
	for _, line := range commandsOf(f, "losses.txt") {
		for _, command := range shell.Parse(line, "/src", nil).Commands {
			if slices.Contains([]string{"python", "python3", "node", "ruby", "perl"}, command.Name) && len(command.Args) > 0 {
				f.Add(command.Args[len(command.Args)-1])
			}
		}
	}
	f.Add("a='" + strings.Repeat("x", 4000) + "';" + strings.Repeat("rm(a);", 10_000))
	f.Fuzz(func(t *testing.T, code string) {
		script := OneLiner(&shell.Command{Name: "python", Stdin: code, Dir: "/src"}, nil)
		if len(script) > 8*longestScript {
			t.Fatalf("%d bytes became %d", len(code), len(script))
		}
		if isText(code) && len(script) < shell.MaxSource {
			mustBeAScript(t, code, script)
		}
	})
}
