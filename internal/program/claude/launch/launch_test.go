package launch

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/pane"
)

func TestWhatARestartRepeats(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2", 9)
	for _, c := range []struct{ given, kept, leftOut string }{
		{"claude|fix it", "", ""},
		{"claude|--dangerously-skip-permissions|fix it|--model|opus", "--dangerously-skip-permissions|--model|opus", ""},
		{"claude|--model=opus|fix it", "--model=opus", ""},
		{"claude|--add-dir|a|b|--|--verbose", "--add-dir|a|b", ""},
		{"claude|--append-system-prompt|- be brief|-c|fix it", "--append-system-prompt|- be brief", ""},
		{"claude|--resume|--verbose|-r|id|--session-id=id|--fork-session|-wtree|--worktree|tree|--tmux", "--verbose", ""},
		{"claude|--new-option|value|--model|mcp", "--new-option|value|--model|mcp", ""},
		{"node|--no-warnings|/bin/claude|--settings|a.json", "--settings|a.json", ""},
		{`claude|--settings= {"a":1}|--mcp-config|a.json|{"b":2}|--verbose`, "--verbose", "--settings|--mcp-config"},
		{"claude|--system-prompt|use " + token + "|--api-key|x8Kq2mZp41Lw9Tr7", "", "--system-prompt|--api-key"},
	} {
		got, isAgent := Launch{}.Invocation(strings.Split(c.given, "|"))
		if !isAgent || strings.Join(got.Args, "|") != c.kept || strings.Join(got.LeftOut, "|") != c.leftOut || filepath.Base(got.Executable) != "claude" {
			t.Errorf("%s gives %q", c.given, got)
		}
	}
	for _, given := range []string{"", "claude -p hello", "claude mcp serve", "claude --verbose --version"} {
		if _, isAgent := (Launch{}).Invocation(strings.Fields(given)); isAgent {
			t.Errorf("%q counts as an agent", given)
		}
	}
}

func TestResumeFitsTheTranscript(t *testing.T) {
	config := t.TempDir()
	path := filepath.Join(config, "projects", "p", "id.jsonl")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][2]string{{"", "--session-id id"}, {`{"type":"mode"}`, ""}, {`{"type":"user"}`, "--resume id"}, {strings.Repeat("x", 1<<17), "--resume id"}} {
		if c[0] != "" {
			if err := os.WriteFile(path, []byte(c[0]), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got := (Launch{}).Resume("id", path); strings.Join(got.Args, " ") != c[1] || !slices.Equal(got.Env, []string{"CLAUDE_CONFIG_DIR=" + config}) {
			t.Errorf("%.20q gives %q", c[0], got)
		}
	}
}

func TestStartupDialogsHaveNumberedOptions(t *testing.T) {
	rule := strings.Repeat("─", 80) + "\n"
	for shown, want := range map[string]string{
		" Trust this folder?\n\n ❯ No, exit\n   Yes, I trust this folder\n\n enter to confirm\n":                                                          "Trust this folder?|*No, exit|Yes, I trust this folder",
		" Trust this folder?\n\n   No, exit\n ❯ Yes, I trust this folder\n\n enter to confirm\n":                                                          "Trust this folder?|No, exit|*Yes, I trust this folder",
		" Trust this repository?\n\n /src/shop\n Opened from /src/a\n\n ❯ No, exit\n   Yes, I trust this repository\n\n enter to confirm\n":               "Trust this repository?|*No, exit|Yes, I trust this repository",
		"  Settings Error\n  └ Bad JSON\n  ❯ 1. Exit\n    2. Continue\n  enter to confirm · esc to cancel\n":                                              "A settings file has an error.|*Exit|Continue",
		" Accessing workspace:\n\n Is this a project you trust?\n\n ❯ 1. Yes, I trust this folder\n   2. No, exit\n\n Enter to confirm · Esc to cancel\n": "Trust this folder?|*Yes, I trust this folder|No, exit",
		" Bash command\n\n   echo Settings Error\n\n Do you want to proceed?\n ❯ 1. Yes\n   2. No\n\n Esc to cancel · Tab to amend\n":                     "",
		"❯\u00a0Settings Error\n" + rule: "",
	} {
		dialog, blocked := Launch{}.Blocked(pane.Capture{Styled: rule + shown})
		got := dialog.Title
		for _, option := range dialog.Options {
			got += map[bool]string{false: "|", true: "|*"}[option.Selected] + option.Label
		}
		if got != want || blocked != (want != "") {
			t.Errorf("%q reads as %q", shown, got)
		}
	}
}
