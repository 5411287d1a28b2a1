//go:build linux

package released

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

// build is a source tree, and the folder of its programs.
type build struct{ source, bin string }

func builds(t *testing.T) (release, today build) {
	t.Helper()
	release.source, release.bin = testrig.Release(t)
	return release, build{testrig.Root(), testrig.Bin(t)}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newUser is one user, with the release's programs on PATH and with today's.
func newUser(t *testing.T) (old, today *testrig.Home) {
	t.Helper()
	release, _ := builds(t)
	today = testrig.NewHome(t)
	return withPrograms(today, release.bin), today
}

func withPrograms(h *testrig.Home, bin string) *testrig.Home {
	same := *h
	same.Env = slices.Clone(h.Env)
	same.Setenv("PATH", h.Path+":"+bin+":/usr/local/bin:/usr/bin:/bin")
	return &same
}

const noDesktop = "[destinations.desktop]\ntype = \"desktop\"\nenabled = false\n"

// agent stands for a client, whose events the test fires. Its process only sleeps.
type agent struct {
	name string
	env  []string
}

func startAgent(h *testrig.Home, name string) agent {
	h.T.Helper()
	process := h.Command("sleep", "3600")
	check(h.T, process.Start())
	h.T.Cleanup(func() { _ = process.Process.Kill(); _ = process.Wait() })
	return agent{name, []string{"CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_PID=" + strconv.Itoa(process.Process.Pid), "CLAUDE_PROJECT_DIR=/" + name}}
}

func (a agent) fire(h *testrig.Home, event string, fields testrig.Payload) {
	h.T.Helper()
	h.Hook(h.Event(a.name, event, fields), a.env...)
}

func (a agent) begin(h *testrig.Home, turn string) {
	h.T.Helper()
	a.fire(h, "UserPromptSubmit", testrig.Payload{"prompt_id": turn, "prompt": "Do " + turn})
}

// finish ends a turn, whose name is also its response.
func (a agent) finish(h *testrig.Home, turn string) {
	h.T.Helper()
	a.fire(h, "Stop", testrig.Payload{"prompt_id": turn, "last_assistant_message": turn})
}

// ask opens a permission prompt, and runs the tool once that is answered. decision waits for what its hook tells the client.
func (a agent) ask(h *testrig.Home, command string) (id string, decision func() string) {
	h.T.Helper()
	output := filepath.Join(h.Root, a.name+" "+command)
	call := testrig.Payload{"prompt_id": command, "tool_name": "Bash", "tool_input": testrig.Payload{"command": command}}
	hook := h.Command("sh", "-c", `wakerelay-hook >"$1" && printf %s "$2" | wakerelay-hook`, "sh", output, h.Event(a.name, "PostToolUse", call))
	hook.Env = append(hook.Env, a.env...)
	hook.Stdin = strings.NewReader(h.Event(a.name, "PermissionRequest", call))
	check(h.T, hook.Start())
	h.T.Cleanup(func() { _ = hook.Process.Kill(); _ = hook.Wait() })
	testrig.Eventually(h.T, "the prompt", func() bool {
		for _, w := range h.Wakes() {
			if w.Prompt != nil && strings.Contains(string(w.Prompt.ToolInput), command) {
				id = w.ID
			}
		}
		return id != ""
	})
	return id, func() string {
		testrig.Eventually(h.T, "the hook's decision", func() bool { return h.Read(output) != "" })
		return h.Read(output)
	}
}
