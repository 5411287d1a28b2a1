package e2e

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func newHome(t *testing.T) *testrig.Home {
	t.Parallel()
	return testrig.NewHome(t)
}

func finishes(h *testrig.Home, session, response string, env ...string) {
	h.Hook(h.Event(session, "Stop", testrig.Payload{"prompt_id": response, "last_assistant_message": response, "cwd": "/src/" + session}), env...)
}

func contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestDemo(t *testing.T) {
	h := newHome(t)
	result := h.Exec(h.Command("sh", testrig.Root()+"/testdata/demo.sh", testrig.Bin(t)))
	equal(t, "exit code and stderr", fmt.Sprint(result.Code, result.Stderr), "0")
	contains(t, result.Stdout, "Nothing had to change.", "[ASK USER QUESTION]", `"SQLite"}`, "Going with your choice.")
}

func TestWaitMissesNothing(t *testing.T) {
	h := newHome(t)
	equal(t, "with nothing to come", h.Run("wait", "--timeout", "10ms").Code, 3)
	finishes(h, "a", "one")
	h.Hook(h.Event("a", "PostToolUse", testrig.Payload{"tool_name": "Read", "cwd": "/src/a"}))
	finishes(h, "b", "two")
	finishes(h, "a", "three")
	next := func(args ...string) wake.Wake {
		return testrig.Decode[wake.Wake](h, h.Must(append([]string{"wait", "--json", "--timeout", "0s"}, args...)...))
	}

	full := h.Command("sh", "-c", "wakerelay wait --cursor ../boss >/dev/full")
	equal(t, "with output that fails", h.Exec(full).Code, 1)
	first := next("--cursor", "../boss")
	h.Must("stop")
	equal(t, "by cursor", first.Response+next("--cursor", "../boss").Response+next("--cursor", "../boss").Response, "onetwothree")
	equal(t, "at the end", h.Run("wait", "--cursor", "../boss", "--timeout", "0s").Code, 3)
	equal(t, "by agent", next("--after", strings.ToLower(first.ID), "--agent", "a").Response, "three")
	equal(t, "with noise", next("--after", first.ID, "--all").Trigger, wake.TriggerToolUsed)

	blocked := make(chan testrig.Result)
	go func() { blocked <- h.Run("wait", "--cursor", "../boss") }()
	h.Must("stop") // a wait outlasts its relay
	finishes(h, "a", "four")
	contains(t, (<-blocked).Stdout, "[CLAUDE RESPONSE]\nfour\n")
}

func TestLogFollows(t *testing.T) {
	h := newHome(t)
	finishes(h, "a", "one")
	follow := h.Command("wakerelay", "log", "--follow", "--agent", "a")
	output, _ := follow.StdoutPipe()
	if err := follow.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(output)
	for _, want := range []string{"one", "two"} {
		lines.Scan()
		contains(t, lines.Text(), "response_complete", want)
		finishes(h, "b", "other")
		finishes(h, "a", "two\x1b[2J")
	}
	equal(t, "an escape code got out", strings.Contains(lines.Text(), "\x1b"), false)
	_ = follow.Process.Signal(os.Interrupt)
	equal(t, "on Ctrl-C", follow.Wait(), nil)
}

func TestAFailedDeliveryIsShownAndResent(t *testing.T) {
	h := newHome(t)
	equal(t, "line", h.Must("status", "--line"), "no agents\n")
	contains(t, h.Must("status"), "No agents", "not running")
	boss := h.Script("boss", `[ -e "$HOME/mended" ] || { echo "no route" >&2; exit 7; }; printf '%s|' "$@" "$WAKERELAY_CHILD" "$TMUX$CLAUDE_CODE_MESSAGING_TOKEN" >"$HOME/args"`)
	h.Config(fmt.Sprintf("[destinations.boss]\ntype = \"command\"\ngive_up_after = \"1ms\"\nlegacy_sections = true\ncommand = [%q, \"{agent_id}\", \"id={id}\", \"{message}\"]\n", boss))
	pane := h.StartPane("my work", "sh", "-c", "echo on the screen; cat")
	pane.Await("on the screen")
	finishes(h, "a", "$(touch x) {id}", append(pane.Env, "CLAUDE_CODE_MESSAGING_TOKEN=hush")...)
	w := h.Next(wake.TriggerResponseComplete)
	testrig.Eventually(t, "the failure", func() bool { return h.Show(w.ID).Deliveries[0].State == fleet.Failed })
	contains(t, h.Must("show", w.ID), "failed", "exit status 7: no route")
	contains(t, h.Must("status"), w.Session.Handle, "exit status 7")
	contains(t, h.Must("status", "--line"), "1 waiting ("+w.Session.Handle, "1 undelivered")

	h.Write(h.Dir+"/mended", "")
	h.Must("retry", w.ID)
	testrig.Eventually(t, "the delivery", func() bool { return h.Status().Destinations[0].Sent == 1 })
	contains(t, h.Read(h.Dir+"/args"), "my work|id="+w.ID+"|[SESSION IDENTITY]", "$(touch x) {id}", "[PANE CONTENT]\non the screen\n", "|1||")
	equal(t, "a second retry", h.Run("retry", w.ID).Code, 1)

	h.Must("ack", w.ID)
	contains(t, h.Must("show", w.ID), "by: cli (ack)")
	contains(t, h.Must("mute", "my work", "--turns", "2"), "Turns left: 2")
	own := h.Command("wakerelay", "mute", "--for", "1d")
	own.Env = append(own.Env, pane.Env...)
	contains(t, h.Exec(own).Stdout, w.Session.Handle+" is muted until")
	contains(t, h.Must("send", "my work", "snapshot"), "on the screen")
}

func TestABrokenConfigAndAMistypedNameAreTold(t *testing.T) {
	h := newHome(t)
	h.Config("[destinations")
	contains(t, h.Hook(h.Event("a", "SessionStart", testrig.Payload{"source": "startup"})), `{"systemMessage":"wakerelay's config has a mistake`)
	contains(t, h.Must("status"), "config.toml:1", "delivers none")
	contains(t, h.Run("log", "--agent", "nobody").Stderr, `called "nobody"`)
	equal(t, "for a known agent", h.Run("log", "--agent", "project").Stderr, "")
}

func TestEveryNameOfAnAgentWorksInLogAndWait(t *testing.T) {
	h := newHome(t)
	finishes(h, "other", "zero")
	finishes(h, "shop", "one")
	shop := h.Wakes()[1].Session
	for _, name := range []string{shop.Handle, shop.Label, strings.ToUpper(shop.Label), "SHOP", "sh*"} {
		for _, command := range [][]string{{"log", "--json"}, {"wait", "--json", "--timeout", "0s", "--cursor", name}} {
			result := h.Run(append(command, "--agent", name)...)
			equal(t, command[0]+" for "+name, testrig.Decode[wake.Wake](h, result.Stdout).Response+result.Stderr, "one")
		}
		contains(t, h.Must("wait", "--cursor", name), "\nzero\n")
		equal(t, "a wake that was given under "+name, h.Run("wait", "--cursor", name, "--timeout", "0s").Code, 3)
	}
	release := h.HoldRelay()
	finishes(h, "shop", "two") // an event on its way is no excuse for silence
	release()
	contains(t, h.Run("wait", "--agent", "shpo", "--timeout", "0s").Stderr, `called "shpo"`)
}

func TestASettledPromptOffersNoAnswer(t *testing.T) {
	h := newHome(t)
	hook := h.Command("wakerelay-hook")
	hook.Env = append(hook.Env, "CLAUDE_CODE_ENTRYPOINT=cli")
	hook.Stdin = strings.NewReader(h.Event("a", "PermissionRequest", testrig.Payload{"tool_name": "Bash"}))
	equal(t, "starting the hook", hook.Start(), nil)
	id := testrig.Decode[wake.Wake](h, h.Must("wait", "--from-start", "--json")).ID
	offered := func(want bool) {
		for _, command := range [][]string{{"show", id}, {"show", id, "--json"}, {"wait", "--from-start"}, {"log", "--json"}} {
			equal(t, fmt.Sprint(command, " offers an answer"), strings.Contains(h.Must(command...), "wakerelay answer "+id), want)
		}
	}
	h.Must("ack", id) // which leaves the prompt open
	offered(true)
	finishes(h, "a", "It was answered at the keyboard.")
	offered(false)
	equal(t, "the hook's end", hook.Wait(), nil)
}

func TestStatusAndLogSayWhatHappened(t *testing.T) {
	h := newHome(t)
	throttling := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "86400")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer throttling.Close()
	inbox := h.NewInbox("boss")
	h.Config(inbox.Table + fmt.Sprintf("[destinations.web]\ntype = \"webhook\"\npreset = \"custom\"\nurl = %q\n", throttling.URL))
	finishes(h, "a", "one")
	var status fleet.Status
	testrig.Eventually(t, "a delivery and a pause", func() bool {
		status = h.Status()
		return status.Destinations[0].Sent == 1 && !status.Destinations[len(status.Destinations)-1].PausedUntil.IsZero()
	})
	until := status.Destinations[len(status.Destinations)-1].PausedUntil
	contains(t, h.Must("status"), "! done", "paused until "+until.Local().Format(time.DateTime), "`wakerelay retry` lifts")

	h.Config("[destinations")
	contains(t, h.Must("status"), "\nboss ")

	h.Hook(h.Event("b", "PreCompact", testrig.Payload{"trigger": "auto"}))
	h.Hook(h.Event("b", "SessionEnd", testrig.Payload{"reason": "clear"}))
	h.Hook(h.Event("c", "SessionStart", testrig.Payload{"source": "resume"}))
	contains(t, h.Must("log"), "cause: auto", "cause: clear", "cause: resume")
}

func TestExitCodes(t *testing.T) {
	h := newHome(t)
	finishes(h, "a", "one")
	h.Hook(h.Event("twin", "Stop", testrig.Payload{"last_assistant_message": "two", "cwd": "/other/a"}))
	finishes(h, "b", "three")
	for line, want := range map[string]string{
		"sned": "2 unknown command", "show": "2 accepts 1 arg", "wait --timeout 5": "2 not a duration", "wait --after x --cursor y": "2 none of the others",
		"answer x": "2 give one of", "answer x --allow --deny no": "2 none of the others", "send a tpye x": "2 tpye", "send a type -x": "2 put --",
		"mute a --turns 0": "2 above zero", "mute": "1 name one", "show x": "1 no such wake", "wait --after x": "1 no such wake", "answer x --allow": "1 no such wake",
		"send nobody esc": "1 no agent is called", "send a esc": "1 fits 2 agents", "send b esc": "1 no tmux or zellij pane",
		"retry --destination desktp": "1 did you mean", "serve": "1 already runs",
	} {
		if result := h.Run(strings.Fields(line)...); fmt.Sprint(result.Code) != want[:1] || !strings.Contains(result.Stderr, want[2:]) || result.Stdout != "" {
			t.Errorf("wakerelay %s: %+v, want %s", line, result, want)
		}
	}
}

func TestTheRelayLeavesWhenIdleAndStaysWhenTold(t *testing.T) {
	h := newHome(t)
	h.Config("[relay]\nidle_exit = \"200ms\"\n")
	finishes(h, "a", "one")
	equal(t, "wakes", len(h.Wakes()), 1)
	testrig.Eventually(t, "the relay to leave", func() bool { return len(h.Processes()) == 0 })

	h.Config("")
	finishes(h, "a", "two")
	unit := h.Command("wakerelay", "serve", "--stay")
	if err := unit.Start(); err != nil {
		t.Fatal(err)
	}
	testrig.Eventually(t, "the takeover", func() bool { return h.Status().RelayPID == unit.Process.Pid })
	for path, want := range map[string]os.FileMode{h.Dirs.State: 0o700, h.Dirs.Socket(): 0o600, h.Dirs.Journal(): 0o600, h.Dirs.Journal() + "-wal": 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	h.Must("stop")
	equal(t, "serve's end", unit.Wait(), nil)
}

func TestWhatACommandLeftRunningOutlastsAChangeOfConfig(t *testing.T) {
	h := newHome(t)
	config := fmt.Sprintf("[destinations.boss]\ntype = \"command\"\ncommand = [%q]\n",
		h.Script("boss", `(until [ -e go-on ]; do sleep 0.05; done; echo done >worked) >/dev/null 2>&1 &`))
	h.Config(config)
	finishes(h, "a", "one")
	testrig.Eventually(t, "the delivery", func() bool { return h.Status().Destinations[0].Sent == 1 })
	h.Config(config + "# edited\n")
	h.Status()
	h.Write(h.Dir+"/go-on", "")
	testrig.Eventually(t, "the work", func() bool { return h.Read(h.Dir+"/worked") != "" })
}

// The fake takes the flags that openclaw 2026.9.6 documents, and blocks for its session's turn.
const fakeOpenClaw = `[ "$1" = agent ] && [ -z "$OPENCLAW_SHELL" ] || exit 2
shift
while [ $# -gt 0 ]; do
	case $1 in
	--session-id) session=$2; shift ;;
	--message-file) message=$(cat "$2"); shift ;;
	--timeout) [ "$2" -gt 0 ] || exit 2; shift ;;
	--json | --deliver) ;;
	*) exit 2 ;;
	esac
	shift
done
[ -n "$session" ] && [ -n "$message" ] || exit 2
echo "$message" >>"$HOME/$session"
case $session in
slow) sleep 600 ;;
broken) echo '{"ok":false,"error":{"message":"gateway closed"}}'; exit 1 ;;
esac
echo 'a diagnostic' >&2
printf '%s\n' '{"result":{"payloads":[{"text":"Not yet.\n{\"decision\":\"block\",\"reason\":\"Go on\"}"}]}}'`

func TestOpenClaw(t *testing.T) {
	h := newHome(t)
	h.Script("openclaw", fakeOpenClaw)
	config := "[destinations.claw]\ntype = \"openclaw\"\n"
	for _, name := range []string{"slow", "quick", "broken"} {
		config += fmt.Sprintf("[[agents]]\nagent_id = %q\nopenclaw_session_id = %[1]q\n", name)
	}
	h.Config(config)
	for _, agent := range []string{"slow", "broken", "unlisted"} {
		finishes(h, agent, "for "+agent, "OPENCLAW_SHELL=exec")
	}
	output := h.Hook(h.Event("quick", "Stop", testrig.Payload{"last_assistant_message": "for quick", "cwd": "/src/quick"}), "WAKERELAY_HOOK_MODE=bidirectional")
	equal(t, "the decision, past another session's turn", output, `{"decision":"block","reason":"Go on"}`+"\n")
	contains(t, h.Read(h.Dir+"/quick"), "[CLAUDE RESPONSE]\nfor quick")
	wakes := h.Wakes()
	testrig.Eventually(t, "the gateway's error", func() bool { return h.Show(wakes[1].ID).Deliveries[0].Detail == "openclaw: gateway closed" })
	equal(t, "with no session", h.Show(wakes[2].ID).Deliveries[0].State, fleet.Skipped)
}
