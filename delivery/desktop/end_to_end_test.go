package desktop

import (
	"flag"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/people/sound"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

var screenshot = flag.String("screenshot", "", "write the picture of docs/desktop.md to this absolute path")

func awaitDelivery(h *testrig.Home, id string) (found fleet.Delivery) {
	h.T.Helper()
	testrig.Eventually(h.T, "the delivery", func() bool {
		for _, found = range h.Show(id).Deliveries {
			return found.State != fleet.Pending
		}
		return false
	})
	return found
}

// wantChime fails unless the next thing recorded is the whole chime of status, at volume, so many times.
func wantChime(t *testing.T, recording *testrig.Recording, status wake.Status, volume float64, times int) {
	t.Helper()
	clip, _ := sound.Load(string(status))
	var want, heard testrig.Sound
	for _, frame := range slices.Repeat(clip, times) {
		want = append(want, frame[0]*volume)
	}
	for heard.Audible() < want.Audible()*95/100 {
		heard = append(heard, recording.Next()...)
	}
	if math.Abs(heard.Peak()/want.Peak()-1) > 0.05 || heard.Audible() > want.Audible()*105/100 {
		t.Errorf("heard %d samples up to %.3f; %s has %d up to %.3f", heard.Audible(), heard.Peak(), status, want.Audible(), want.Peak())
	}
}

func TestPersonAnswersARealAgent(t *testing.T) {
	t.Parallel()
	h := testrig.NewHome(t)
	h.StartBus()
	h.StartX()
	h.StartDunst()
	h.StartPulse()
	speakers := h.Record("speakers")
	h.InstallClaude(testrig.Current)
	h.Must("register-hooks")
	h.Config("[quiet]\nsame_text = '1h'")
	h.Write(h.Project+"/.git/HEAD", "ref: refs/heads/main\n")

	agent := h.StartClaude("api")
	notes := h.StartPane("notes", "PS1=$ ", "sh")
	h.Tmux("set", "-g", "status-right", "", ";", "new-window", "-t", "api", "cat", ";", "rename-window", "-t", agent.ID, "claude")
	agentWindow := h.StartXterm("88x16+16+16", "tmux", "attach", "-t", "api")
	testrig.Eventually(t, "the client", func() bool { return h.Tmux("list-clients", "-t", "api") != "" })
	h.StartXterm("52x10+756+118", "tmux", "attach", "-t", "notes")

	agent.Say("play:ask")
	question := h.Next(wake.TriggerQuestion)
	if delivered := awaitDelivery(h, question.ID); delivered.State != fleet.Sent {
		t.Fatalf("%+v", delivered)
	}
	h.AwaitNotifications(1)
	wantChime(t, speakers, wake.StatusQuestion, 1, 1)
	if history, bell := h.Output("dunstctl", "count", "history"), h.Tmux("display", "-p", "-t", agent.ID, "#{window_bell_flag}"); history != "0" || bell != "1" {
		t.Errorf("%s notifications came before it, and the bell flag is %s", history, bell)
	}
	if *screenshot != "" {
		notes.Press("wakerelay focus --next", "Enter")
		notes.Await(question.Session.Handle)
		testrig.Eventually(t, "the window", func() bool { return h.ActiveWindow() == agentWindow })
		agent.Await("SQLite")
		h.Output("import", "-window", "root", *screenshot)
		return
	}

	offered := h.PressButton("SQLite")
	if !strings.Contains(offered, "#Postgres (Question · "+question.Session.AgentID+" · "+question.Session.Label+" · main · project)") {
		t.Errorf("dunst offered %q", offered)
	}
	if answered := h.Next(wake.TriggerQuestionAnswered); len(answered.Answers) != 1 || answered.Answers[0].Answer != "SQLite" {
		t.Errorf("%+v", answered.Answers)
	}
	agent.Await("Going with your choice.")
	awaitDelivery(h, h.Next(wake.TriggerResponseComplete).ID)

	prompt := func(scene string, trigger wake.Trigger) wake.Wake {
		t.Helper()
		agent.Say(scene)
		asked := h.Next(trigger)
		if delivered := awaitDelivery(h, asked.ID); delivered.State != fleet.Sent {
			t.Fatalf("%s: %+v", scene, delivered)
		}
		h.AwaitNotifications(1)
		return asked
	}
	prompt("play:permission", wake.TriggerPermission)
	h.PressButton("Allow")
	awaitDelivery(h, h.Next(wake.TriggerResponseComplete).ID)
	if _, err := os.Stat(h.Project + "/build/stamp"); err != nil {
		t.Errorf("the allowed command did not run: %v", err)
	}

	// The turn then ends with the same text as the first, which raises nothing.
	prompt("play:ask", wake.TriggerQuestion)
	agent.Choose("One file, no server", "1")
	h.Next(wake.TriggerResponseComplete)
	h.AwaitNotifications(0)

	asked := prompt("play:ask", wake.TriggerQuestion)
	h.Output("dunstctl", "action")
	testrig.Eventually(t, "the agent's window and pane", func() bool {
		return h.ActiveWindow() == agentWindow && h.Tmux("list-clients", "-t", "api", "-F", "#{pane_id}") == agent.ID
	})
	if settled := h.Show(asked.ID).Settled; settled != nil {
		t.Errorf("a click answered the prompt: %+v", settled)
	}
}

func TestSoundSettings(t *testing.T) {
	t.Parallel()
	h := testrig.NewHome(t)
	h.Must("test") // starts the relay, which then lacks the variables that follow
	h.StartBus()
	s := startServer(h, "body")
	h.StartPulse()
	speakers, headset := h.Record("speakers"), h.Record("headset")
	tested := func(config string) string {
		t.Helper()
		h.Config("[destinations.desktop]\ntype = 'desktop'\n" + config)
		outcomes := testrig.Decode[[]control.Tested](h, h.Must("test", "desktop", "--json"))
		if outcomes[0].State != fleet.Sent {
			t.Fatalf("%+v", outcomes)
		}
		return outcomes[0].Detail
	}

	if detail := tested("volume = 0.25\naudio_device = 'Test-headset'\n[statuses.notice]\nsound = 'question'"); detail != "sound played" {
		t.Error(detail)
	}
	wantChime(t, headset, wake.StatusQuestion, 0.25, 1)
	if detail := tested("[statuses.notice]\nsound = 'missing.mp3'"); !strings.Contains(detail, "missing.mp3") {
		t.Error(detail)
	}
	wantChime(t, speakers, wake.StatusNotice, 1, 1)
	if detail := tested("[statuses.notice]\nsound = 'none'"); detail != "" {
		t.Error(detail)
	}
	s.await(1, 2, 3)

	// Two that overlapped would be louder than one, and shorter than both.
	first := h.Command("wakerelay", "sounds", "play", "question", "--volume=0.5")
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	h.Must("sounds", "play", "QUESTION", "--volume=0.5")
	if err := first.Wait(); err != nil {
		t.Fatal(err)
	}
	wantChime(t, speakers, wake.StatusQuestion, 0.5, 2)

	if devices := h.Must("sounds", "devices"); devices != "Test-speakers  (default)\nTest-headset\n" {
		t.Errorf("%q", devices)
	}
	if list := strings.Join(strings.Fields(h.Must("sounds", "list")), " "); !strings.Contains(list, "question built in") || !strings.Contains(list, "notice none") {
		t.Error(list)
	}
	for command, code := range map[string]int{"sounds play notice": 1, "sounds play question --volume 2": 2, "sounds play question --device tv": 1} {
		if result := h.Run(strings.Fields(command)...); result.Code != code {
			t.Errorf("%s: %+v", command, result)
		}
	}
}

func TestCommandsWithoutADesktop(t *testing.T) {
	t.Parallel()
	h := testrig.NewHome(t)
	if got := h.Must("test"); got != "desktop  skipped  no desktop: no D-Bus session\n" {
		t.Errorf("%q", got)
	}
	for command, code := range map[string]int{"focus": 2, "focus a --next": 2, "focus --next": 1, "focus nobody": 1, "test nowhere": 1} {
		if result := h.Run(strings.Fields(command)...); result.Code != code {
			t.Errorf("%s: %+v", command, result)
		}
	}
	h.Config("[destinations.boss]\ntype = 'command'\ncommand = ['false']")
	if result := h.Run("test"); result.Code != 1 || !strings.Contains(result.Stdout, "failed") || !strings.Contains(result.Stderr, "did not reach boss") {
		t.Errorf("%+v", result)
	}

	h.Config("[quiet]\nlooking = '0s'\n[destinations.desktop]\ntype = 'desktop'\npopup = false\nsound = false")
	var panes []testrig.Pane
	for _, name := range []string{"first", "second"} {
		pane := h.StartPane(name, "cat")
		panes = append(panes, pane)
		h.Hook(h.Event(name, "Stop", testrig.Payload{"last_assistant_message": "Done."}), append(pane.Env, "CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_PID="+strconv.Itoa(pane.PID))...)
		if delivered := awaitDelivery(h, h.Next(wake.TriggerResponseComplete).ID); delivered.State != fleet.Sent {
			t.Errorf("%+v", delivered)
		}
	}
	h.Attach("second")
	if handle := h.Must("focus", "--next"); !strings.HasPrefix(handle, "first") || h.Tmux("list-clients", "-F", "#{pane_id}") != panes[0].ID {
		t.Errorf("went to %s", handle)
	}

	env := append(panes[1].Env, "CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDE_PID="+strconv.Itoa(panes[1].PID))
	h.Hook(h.Event("second", "UserPromptSubmit", testrig.Payload{"prompt": "Again", "prompt_id": "2"}), env...)
	h.Hook(h.Event("second", "Stop", testrig.Payload{"last_assistant_message": "Done.", "prompt_id": "2"}), env...)
	again := h.Next(wake.TriggerResponseComplete)
	awaitDelivery(h, again.ID)
	if shown := h.Must("show", again.ID); !strings.Contains(shown, "quiet.same_text") {
		t.Error(shown)
	}
}
