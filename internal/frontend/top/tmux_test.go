package top

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func newHome(t *testing.T) *testrig.Home {
	t.Parallel()
	return testrig.NewHome(t)
}

func startTop(h *testrig.Home, env ...string) testrig.Pane {
	pane := h.StartPane("board", append(env, "wakerelay", "top")...)
	h.Tmux("resize-window", "-t", pane.ID, "-x", "80", "-y", "24")
	testrig.Eventually(h.T, "the board to fit its pane", func() bool {
		rows := strings.Split(pane.Screen(), "\n")
		return len(rows) > 23 && strings.HasPrefix(rows[0], " wakerelay") && strings.HasSuffix(rows[23], "q quit")
	})
	return pane
}

// insist presses a key until the screen shows text, as a person would whom the board told to press it again.
func insist(t *testing.T, pane testrig.Pane, key, text string) {
	t.Helper()
	pane.Press(key)
	testrig.Eventually(t, text, func() bool {
		screen := pane.Screen()
		if strings.Contains(screen, "that key did nothing") {
			pane.Press(key)
		}
		return strings.Contains(screen, text)
	})
}

func TestAnsweringARealAgentInTmux(t *testing.T) {
	h := newHome(t)
	h.InstallClaude(testrig.Current)
	h.Must("register-hooks")
	top := startTop(h)
	top.Await("No agents yet")
	h.StartClaude("warden")
	top.Await("warden")
	play := func(scene, shown, keys string) {
		top.Press("s")
		top.Press("-l", "play:"+scene)
		top.Press("Enter")
		top.Await("Sent to")
		top.Await(shown)
		top.Press("Enter")
		top.Await(keys)
	}
	finished := func(response string) {
		top.Await("has your answer")
		top.Await(response)
	}

	play("ask-two", "Which database", "1-2 choose")
	top.Press("t")
	top.Press("-l", "파일 only")
	top.Press("Enter")
	top.Await("1-3 tick")
	top.Press("1", "3")
	top.Await("[x] E2E")
	top.Press("Enter")
	finished("Both answers are noted.")
	if settled := h.Show(h.Next(wake.TriggerQuestion).ID).Settled; !h.Model().Heard("파일 only") || !h.Model().Heard("Lint, E2E") || settled.By != "top" {
		t.Errorf("the answers did not arrive: %+v", settled)
	}

	play("permission", "mkdir -p build", "y allow")
	top.Press("d")
	top.Press("-l", "Use make")
	top.Press("Enter")
	finished("The build step is over.")
	if _, err := os.Stat(h.Project + "/build"); err == nil || !h.Model().Heard("Use make") {
		t.Error("the denial did not hold")
	}

	play("permission", "mkdir -p build", "y allow")
	top.Press("y")
	finished("The build step is over.")
	if _, err := os.Stat(h.Project + "/build/stamp"); err != nil {
		t.Error(err)
	}
}

func TestDeliveriesColoursAndANewRelay(t *testing.T) {
	h := newHome(t)
	inbox := h.NewInbox("boss")
	h.Config(inbox.Table)
	finish := func(text string) {
		h.Hook(h.Event("one", "Stop", testrig.Payload{"prompt_id": text, "last_assistant_message": text}))
	}
	finish("한글과 日本語 \x1b[31m🎉\x1b]0;title\a done")
	top := startTop(h, "NO_COLOR=1")
	top.Await("한글과 日本語 🎉 done")
	if styled := h.Tmux("capture-pane", "-e", "-p", "-t", top.ID); regexp.MustCompile(`\x1b\[(\d+;)*[349]\dm`).MatchString(strings.NewReplacer("\x1b[39m", "", "\x1b[49m", "").Replace(styled)) {
		t.Errorf("colours in %q", styled)
	}
	top.Press("Enter")
	top.Await("boss         sent")
	insist(t, top, "x", "Dealt with by top (ack)")
	top.Press("q")
	top.Await("0 of 1 waiting")
	h.Must("stop")
	finish("After the restart")
	top.Await("After the restart")
	insist(t, top, "m", "(muted)")
	top.Press("q")
	testrig.Eventually(t, "top to end", func() bool { return top.Screen() == "" })
}

func TestTheDocumentedTmuxSettings(t *testing.T) {
	h := newHome(t)
	agent := h.StartPane("warden", "cat")
	h.StartPane("desk", "cat")
	h.Hook(h.Event("one", "Stop", testrig.Payload{"last_assistant_message": "All green"}), agent.Env...)
	settings := regexp.MustCompile("(?s)```tmux\n(.*?)```").FindStringSubmatch(h.Read(testrig.Root() + "/docs/top.md"))[1]
	h.Tmux("source-file", h.Write(h.Dir+"/.tmux.conf", settings))
	// A popup takes keys only from a client, so one runs in a pane.
	person := h.StartPane("terminal", "-u", "TMUX", "tmux", "-u", "attach", "-t", "desk")
	person.Await("1 waiting (warden")
	person.Press("C-b", "N")
	person.Await("[warden]")
	h.Tmux("switch-client", "-t", "desk")
	person.Await("[desk]")
	person.Press("C-b", "W")
	person.Await("All green")
	insist(t, person, "f", "[warden]")
	testrig.Eventually(t, "the popup to close", func() bool { return !strings.Contains(person.Screen(), "All green") })
}

func TestWithoutATerminal(t *testing.T) {
	if got := newHome(t).Run("top"); got.Code != 1 || got.Stdout != "" || !strings.Contains(got.Stderr, "needs a terminal") {
		t.Errorf("%+v", got)
	}
}
