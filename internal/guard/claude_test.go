package guard_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestClaudeCodeIsDeniedACommitThatSkipsHooks(t *testing.T) {
	for _, client := range []testrig.Client{testrig.Current, testrig.Old} {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			u := user{testrig.NewHome(t), t}
			u.InstallClaude(client)
			u.Config("[guard]\nenabled = true\n" + allowed)
			u.sh("git init -q; git config user.name Test; git config user.email test@localhost; git add README.md")
			u.Must("register-hooks")
			u.Model().Scene("skip", `[
				[{"type":"tool_use","name":"Bash","input":{"command":"git commit --no-verify -m skipped"}}],
				[{"type":"tool_use","name":"Bash","input":{"command":"git commit -m checked"}}],
				[{"type":"tool_use","name":"Bash","input":{"command":"git commit --allow-empty -nm excepted # EXC:SKIP_HOOKS:the hook needs a network"}}],
				[{"type":"text","text":"All done."}]]`)

			result := u.Exec(u.Command("claude", "--permission-mode", "bypassPermissions", "-p", "play:skip"))
			mentions(t, result.Stdout, "All done.")
			for _, text := range []string{"[SKIP_HOOKS] git commit skips", "Hint: Run it with the hooks on", "Let through by exception"} {
				if !u.Model().Heard(text) {
					t.Errorf("the model did not get %q", text)
				}
			}
			if log := u.Exec(u.Command("git", "log", "--format=%s")).Stdout; log != "excepted\nchecked\n" {
				t.Errorf("the commits are %q", log)
			}
			testrig.Eventually(t, "a wake for the denial and one for the exception", func() bool {
				count := 0
				for line := range strings.Lines(u.Must("log", "--json")) {
					var w wake.Wake
					if json.Unmarshal([]byte(line), &w) == nil && w.Trigger == wake.TriggerGuardDenied && slices.Contains(w.Tool.Codes, "SKIP_HOOKS") {
						count++
					}
				}
				return count == 2
			})
		})
	}
}
