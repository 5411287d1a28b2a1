package codex_test

import (
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

func TestTheGuardJudgesAPatchHoweverItIsGiven(t *testing.T) {
	t.Parallel()
	h := testrig.NewHome(t)
	h.Config("[guard]\nenabled = true\n[[guard.rules]]\ncode = \"GENERATED\"\nwhen.path = [\"gen/**\"]\nmessage = \"That folder is generated.\"\n")
	defer h.HoldRelay()()
	for path, denied := range map[string]bool{"gen/a.go": true, "src/a.go": false} {
		patch := "*** Begin Patch\n*** Add File: first.txt\n+one\n*** Update File: " + path + "\n@@\n-a\n+b\n*** End Patch"
		for tool, command := range map[string]string{"apply_patch": patch, "Bash": "apply_patch <<'END'\n" + patch + "\nEND"} {
			hook := h.Command("wakerelay-hook", "--program", "codex")
			hook.Stdin = strings.NewReader(h.Event("one", "PreToolUse", testrig.Payload{"tool_name": tool, "tool_input": testrig.Payload{"command": command}}))
			if got := h.Exec(hook); strings.Contains(got.Stdout, "That folder is generated.") != denied || !denied && got != (testrig.Result{}) {
				t.Errorf("%s through %s: %+v", path, tool, got)
			}
		}
	}
}
