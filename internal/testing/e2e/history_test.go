package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// asks opens a permission whose hook waits for the answer, and returns its id. Once it is allowed, the tool runs.
func asks(h *testrig.Home, session, command string) string {
	hook := h.Command("wakerelay-hook")
	hook.Env = append(hook.Env, "CLAUDE_CODE_ENTRYPOINT=cli")
	call := testrig.Payload{"tool_name": "Bash", "tool_input": testrig.Payload{"command": command}, "cwd": "/src/" + session}
	hook.Stdin = strings.NewReader(h.Event(session, "PermissionRequest", call))
	go func() {
		if answer, _ := hook.Output(); strings.Contains(string(answer), `"allow"`) {
			ran := h.Command("wakerelay-hook")
			ran.Stdin = strings.NewReader(h.Event(session, "PostToolUse", call))
			_ = ran.Run() // The answer is unconfirmed if this fails.
		}
	}()
	return testrig.Decode[wake.Wake](h, h.Must("wait", "--cursor", "asks", "--trigger", "permission_prompt", "--json")).ID
}

// said runs a command that prints wakes as JSON, and joins their responses or triggers.
func said(h *testrig.Home, line string) string {
	var all []string
	for text := range strings.Lines(h.Run(append(strings.Fields(line), "--json")...).Stdout) {
		w := testrig.Decode[wake.Wake](h, text)
		all = append(all, cmp.Or(w.Response, string(w.Trigger)))
	}
	return strings.Join(all, " ")
}

func TestFilteredWaitsOnOneCursorGiveEachWakeOnce(t *testing.T) {
	h := newHome(t)
	finishes(h, "a", "one")
	asks(h, "b", "make")
	finishes(h, "a", "two")
	finishes(h, "c", "three")
	h.Hook(h.Event("c", "PreCompact", testrig.Payload{"trigger": "auto", "cwd": "/src/c"}))
	finishes(h, "a", "four")
	for _, step := range [][2]string{
		{"--trigger permission_prompt --max 5", "permission_prompt"},
		{"--trigger permission_prompt", ""},
		{"--trigger response_complete --agent a --max 2", "one two"},
		{"--trigger !response_complete --max 5", "pre_compact"},
		{"--max 5", "three four"},
		{"--max 5", ""},
	} {
		equal(t, step[0], said(h, "wait --cursor boss --timeout 0s "+step[0]), step[1])
	}
}

func TestWaitOpenGivesOnlyWhatNeedsSomeone(t *testing.T) {
	h := newHome(t)
	finishes(h, "a", "acked")
	h.Must("ack", "a")
	finishes(h, "b", "outdated")
	h.Hook(h.Event("b", "UserPromptSubmit", testrig.Payload{"prompt": "Go on", "cwd": "/src/b"}))
	finishes(h, "c", "fresh")
	id := asks(h, "d", "make")
	h.Must("ack", id) // An acknowledged prompt still needs its answer.
	for _, flags := range []string{"", "", "--cursor boss"} {
		equal(t, "open with "+flags, said(h, "wait --open --max 9 --timeout 0s "+flags), "fresh permission_prompt")
	}
	line := h.Must("wait", "--open", "--agent", "d", "--brief")
	equal(t, line, strings.Count(line, "\n") == 1 && strings.HasPrefix(line, id) && strings.Contains(line, "make"), true)
	contains(t, h.Must("ack", "--all"), ": 1 acknowledged\n", "its prompt "+id+" still needs an answer")
	h.Must("answer", id, "--allow")
	equal(t, "with nothing open", h.Run("wait", "--open", "--timeout", "0s").Code, 3)
}

func TestLogFiltersAndTellsOutcomes(t *testing.T) {
	h := newHome(t)
	finishes(h, "a", "one")
	h.Setenv("WAKERELAY_ACTOR", "night\x1b[2J shift")
	h.Must("answer", strings.ToLower(asks(h, "a", "git status")[:25]), "--allow", "--note", "only\nreads")
	finishes(h, "b", "two")
	finishes(h, "a", `three "Äpfel"`)
	asks(h, "c", "make")
	contains(t, h.Must("log"), "git status => allowed by night shift via cli after ", "(note: only reads)", "make => open")
	contains(t, h.Must("log", "--json", "--grep", "status"), `"outcome":"allowed"`)
	for line, want := range map[string]string{
		"-n 0": "", "-n 1": "permission_prompt", "-n 2 --trigger response_complete": `two three "Äpfel"`, "-n 9 --agent b": "two",
		"--agent a --trigger !response_complete,!tool_used": "permission_prompt", "--grep ONE": "one", "--grep ^t(wo|en)$ -n 1": "two",
		`--grep "äpfel`: `three "Äpfel"`, "--grep reads": "permission_prompt", "--grep wake_message": "",
		"--since 1h --agent b": "two", "--since 2999-01-01": "",
		"--trigger response_complete --since " + h.Wakes()[3].Timestamp.Format(time.RFC3339Nano): `two three "Äpfel"`,
	} {
		equal(t, line, said(h, "log "+line), want)
	}
	contains(t, h.Run("show", "01").Stderr, "begins several ids")
}

func TestAtATerminalFollowStartsAtTheLastFewAndTellsOutcomes(t *testing.T) {
	h := newHome(t)
	for i := range 10 {
		finishes(h, "a", fmt.Sprintf("turn-%d.", i))
	}
	id := asks(h, "b", "make")
	terminal := h.StartTerminal("wakerelay log --follow")
	shows := func(terminal testrig.Terminal, text string) {
		testrig.Eventually(t, text, func() bool { return strings.Contains(terminal.Received(), text) })
	}
	shows(terminal, "make => open")
	equal(t, "the oldest two", fmt.Sprint(strings.Contains(terminal.Received(), "turn-0."), strings.Contains(terminal.Received(), "turn-1.")), "false true")
	shows(h.StartTerminal("wakerelay answer "+id+" --allow"), "Allowed for b-")
	shows(terminal, "make => allowed by cli after")
	shows(h.StartTerminal("wakerelay ack "+h.Wakes()[9].ID), "Acknowledged wake")
}

func TestAnAgentGoesByItsPlaceAndItsNewName(t *testing.T) {
	h := newHome(t)
	for _, name := range []string{"api-1", "api-2", "web"} {
		h.Write(h.Root+"/wt-"+name+"/.git/HEAD", "ref: refs/heads/"+name[:3]+"-branch\n")
		h.Hook(h.Event(name, "Stop", testrig.Payload{"last_assistant_message": name, "cwd": h.Root + "/wt-" + name}), "WAKERELAY_AGENT="+name)
	}
	for _, name := range []string{"wt-web", "web-branch"} {
		equal(t, name, said(h, "log --agent "+name)+said(h, "wait --open --agent "+name), "webweb")
	}
	for _, line := range []string{"log --agent", "wait --agent", "mute", "ack", "name --reset"} {
		contains(t, h.Run(append(strings.Fields(line), "api-branch")...).Stderr, "fits 2 agents", "wt-api-1", "wt-api-2")
	}
	contains(t, h.Must("name", "web-branch", "shop"), "is now called shop.")
	equal(t, "by its new and old name", said(h, "log --agent shop")+said(h, "log --agent web"), "webweb")
	contains(t, h.Must("status"), " shop ", "web-branch", "wt-web")
	contains(t, h.Must("log"), "[api-1 api-branch wt-api-1]")
	contains(t, h.Must("name", "shop", "--reset"), "is now called web.")

	equal(t, "by a glob", strings.Count(h.Must("mute", "api-*", "--people"), "is muted for people"), 2)
	h.Hook(h.Event("api-1", "Stop", testrig.Payload{"last_assistant_message": "heard", "cwd": h.Root + "/wt-api-1"}), "WAKERELAY_AGENT=api-1")
	equal(t, "an orchestrator still hears", said(h, "wait --open --agent api-1 --max 2"), "api-1 heard")
	h.Setenv("CLAUDE_CODE_SESSION_ID", "web")
	others := h.Must("mute", "--all")
	equal(t, others, strings.Count(others, "api-") == 4 && !strings.Contains(others, "web"), true)
}

func TestShowNamesTheFilterThatDroppedAWake(t *testing.T) {
	h := newHome(t)
	h.Config(h.NewInbox("boss").Table + "agents = [\"other\"]\n")
	finishes(h, "a", "one")
	_, line, _ := strings.Cut(h.Must("show", h.Wakes()[0].ID), "\nboss ")
	contains(t, line, "filtered", "agents")
}

func TestTheReportFitsItsWidthAndPutsTheLongestWaitFirst(t *testing.T) {
	h := newHome(t)
	contains(t, h.Must("report"), "No agent has run.")
	finishes(h, strings.Repeat("日本語", 20), strings.Repeat("長い報告、", 40))
	id := asks(h, "b", strings.Repeat("make ", 40))
	for line := range strings.Lines(h.Must("report")) {
		equal(t, line, ansi.StringWidth(line) <= 100, true)
	}
	report := testrig.Decode[fleet.Report](h, h.Must("report", "--json"))
	equal(t, "turns and order", fmt.Sprint(report.Agents[1].Turns, len(report.Waiting), report.Waiting[1].ID == id), "1 2 true")
	later := testrig.Decode[fleet.Report](h, h.Must("report", "--json", "--since", "0s"))
	equal(t, "since now", fmt.Sprint(later.Agents[1].Turns, len(later.Waiting)), "0 2")
}

func TestHelpAndUsage(t *testing.T) {
	h := newHome(t)
	equal(t, "version", h.Must("version"), h.Must("--version"))
	for _, line := range []string{"--help", "wait --help", "help log", "completion bash --help"} {
		help := h.Must(strings.Fields(line)...)
		equal(t, help, strings.Contains(help, "--help ") && !strings.Contains(help, "false"), true)
	}
	for line, want := range map[string]string{
		"wait --max 0": "from 1", "wait --trigger perm": "is no trigger", "wait --json --brief": "none of the others", "log --since soon": "not a time",
		"log --grep (": "missing closing", "log -n -1": "from 0", "send a esc --wait": "goes with type", "send a type x --brief": "go with --wait",
		"ack": "accepts 1", "ack x --all": "accepts 1", "name a b/c": "a name has", "ack x --as " + strings.Repeat("n", 65): "at most 64",
	} {
		if result := h.Run(strings.Fields(line)...); result.Code != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("wakerelay %s: %+v, want %s", line, result, want)
		}
	}
}
