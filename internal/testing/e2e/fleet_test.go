package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// startInWorktrees starts a real agent for each name, in a worktree and a tmux window of its own.
func startInWorktrees(h *testrig.Home, names ...string) {
	git := func(args ...string) {
		result := h.Exec(h.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...))
		equal(h.T, fmt.Sprint("git", args, result.Stderr), result.Code, 0)
	}
	git("init", "-q")
	git("commit", "-q", "--allow-empty", "-m", "Begin")
	trusted := `"projects":{`
	for _, name := range names {
		git("worktree", "add", "-q", "-b", "night/"+name, h.Root+"/shop-"+name)
		trusted += fmt.Sprintf(`%q:{"hasTrustDialogAccepted":true},`, h.Root+"/shop-"+name)
	}
	h.Write(h.Dir+"/.claude.json", strings.Replace(h.Read(h.Dir+"/.claude.json"), `"projects":{`, trusted, 1))
	h.StartPane("night", "cat")
	h.T.Cleanup(func() {
		for _, name := range names {
			if h.T.Failed() {
				h.T.Log(name, strings.TrimSpace(h.Tmux("capture-pane", "-p", "-t", "night:win-"+name)))
			}
		}
	})
	for _, name := range names {
		h.Tmux("new-window", "-d", "-t", "night:", "-n", "win-"+name, "-c", h.Root+"/shop-"+name, "env", "WAKERELAY_AGENT="+name, "claude", "--permission-mode", "default")
		h.Next(wake.TriggerSessionStart)
	}
	for _, name := range names {
		awaitInWindow(h, name, "❯")
	}
}

func awaitInWindow(h *testrig.Home, name, text string) {
	testrig.Eventually(h.T, text+" in the window of "+name, func() bool {
		return strings.Contains(h.Tmux("capture-pane", "-p", "-t", "night:win-"+name), text)
	})
}

func TestFiveAgentsInWorktreesUnderTheExampleOrchestrator(t *testing.T) {
	h := newHome(t)
	h.InstallClaude(testrig.Current)
	h.Must("register-hooks")
	if output, err := exec.Command("go", "build", "-o", h.Path, testrig.Root()+"/examples/orchestrator").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	startInWorktrees(h, "api", "cli", "db", "docs", "web")
	h.Model().Scene("touch", `[[{"type":"tool_use","name":"Bash","input":{"command":"touch stamp"}}],[{"type":"text","text":"Touched."}]]`)
	h.Model().Scene("think", `[{"delay":2,"blocks":[{"type":"text","text":"Thought."}]}]`)
	plan := h.Write(h.Root+"/plan.txt", `api: play:touch
api: play:think
cli: play:touch
cli: play:force-push
cli: play:permission
db: play:auth-error
db: never sent
docs: play:ask
web: play:text
`)
	began := time.Now()
	// Its PATH has wakerelay and nothing else.
	orchestrator := h.Command("PATH="+testrig.Bin(t), h.Path+"/orchestrator", "--allow", `touch \S+`, "--allow", "mkdir .*", plan)
	ended := make(chan testrig.Result, 1)
	go func() { ended <- h.Exec(orchestrator) }()

	question := testrig.Decode[wake.Wake](h, h.Must("wait", "--open", "--trigger", "ask_user_question", "--json", "--timeout", testrig.Patience.String()))
	equal(t, "the task", question.Task, "play:ask")
	testrig.Eventually(t, "the report to show the wait", func() bool {
		waiting := testrig.Decode[fleet.Report](h, h.Must("report", "--json")).Waiting
		return slices.ContainsFunc(waiting, func(w fleet.Waiting) bool { return w.ID == question.ID && w.WaitedMS > 1000 })
	})
	h.Must("answer", question.ID[:20], "--reply", "2", "--as", "on-call", "--note", "one file will do")
	questionTook := time.Since(question.Timestamp)
	result := <-ended
	equal(t, "the exit code after "+result.Stderr, result.Code, 1)
	contains(t, result.Stderr, "db stops here: api_error")
	contains(t, result.Stdout, "night/api", "Still needs someone")

	report := testrig.Decode[fleet.Report](h, h.Must("report", "--json"))
	var figures []string
	for _, a := range report.Agents {
		figures = append(figures, fmt.Sprintf("%s %s turns=%d allowed=%d denied=%d errors=%d %s", a.AgentID, a.GitBranch, a.Turns, a.Allowed, a.Denied, a.Errors, a.Now))
		if a.WorkedMS+a.WaitedMS > time.Since(began).Milliseconds() || (a.WaitedMS > 0) != (a.Allowed > 0 || a.AgentID == "docs") ||
			a.AgentID == "api" && a.WorkedMS < 2000 || a.AgentID == "docs" && (a.WaitedMS < 1000 || a.WaitedMS > questionTook.Milliseconds()) {
			t.Errorf("the times are wrong: %+v", a)
		}
	}
	equal(t, "the report", strings.Join(figures, "\n"), `api night/api turns=2 allowed=1 denied=0 errors=0 idle
cli night/cli turns=3 allowed=1 denied=2 errors=0 idle
db night/db turns=1 allowed=0 denied=0 errors=1 error
docs night/docs turns=1 allowed=0 denied=0 errors=0 idle
web night/web turns=1 allowed=0 denied=0 errors=0 idle`)
	if len(report.Waiting) != 1 || report.Waiting[0].AgentID != "db" {
		t.Errorf("only db needs someone: %+v", report.Waiting)
	}
	made, _ := filepath.Glob(h.Root + "/shop-*/[bs][ut]*")
	equal(t, "what the tools made", strings.ReplaceAll(fmt.Sprint(made), h.Root, ""), "[/shop-api/stamp /shop-cli/stamp]")
	equal(t, "sends", strings.Count(h.Must("log", "--trigger", "sent"), "orchestrator via cli: type play:"), 8)
	contains(t, h.Must("log", "--agent", "night/cli"), "touch stamp => allowed by orchestrator via cli after", "=> denied by orchestrator via cli after")
	contains(t, h.Must("log", "--agent", "win-docs", "--grep", "one file"), "=> answered by on-call via cli after", ": 2 (note: one file will do)")

	steerAFleet(t, h)
}

// steerAFleet goes on with the five agents, since real ones are costly to start.
func steerAFleet(t *testing.T, h *testrig.Home) {
	equal(t, "a glob", strings.Count(h.Must("send", "[cw]*", "type", "hello", "--wait", "--brief"), `"Heard: hello"`), 2)

	// The reply is that of the text's own turn, though another ends first and the agent is muted.
	h.Must("mute", "shop-web")
	release := h.Model().Hold("first", "The first turn.")
	equal(t, "an idle agent", h.Must("send", "web", "type", "play:first"), "taken\n")
	second := make(chan string, 1)
	go func() { second <- h.Run("send", "web", "type", "second", "--wait", "--brief").Stdout }()
	awaitInWindow(h, "web", "queued")
	release()
	contains(t, <-second, `"Heard: second"`)

	blocked := testrig.Decode[wake.Wake](h, h.Must("send", "api", "type", "play:permission", "--wait", "--json"))
	equal(t, "what blocks the turn", blocked.Trigger, wake.TriggerPermission)
	all := h.Run("send", "--all", "type", "everyone")
	equal(t, "with one agent at a dialog", fmt.Sprint(all.Code, strings.Count(all.Stdout, ": taken\n")), "1 4")
	contains(t, all.Stderr, blocked.Session.Handle+": ", "failed for 1 of 5 agents")
	terminal := h.StartTerminal("wakerelay answer " + blocked.ID + " --deny no")
	testrig.Eventually(t, "a word for the person", func() bool { return strings.Contains(terminal.Received(), "Denied for "+blocked.Session.Handle) })

	defer h.Model().Hold("late", "Too late.")()
	late := h.Run("send", "docs", "type", "play:late", "--wait", "--timeout", "100ms")
	equal(t, "a timeout", late.Code, 3)
	contains(t, late.Stderr, "do not send it again")
}
