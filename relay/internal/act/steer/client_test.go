package steer

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestTypeIntoTheRealClient(t *testing.T) {
	bothClients(t, func(s *session, _ testrig.Client) {
		typesTextWhole(s)
		leavesDraftsAlone(s)
		runsCommands(s)
		steersABusyAgent(s)
		noticesTheClientLeave(s)
	})
}

func typesTextWhole(s *session) {
	s.home.Tmux("copy-mode", "-t", s.ID)
	long := strings.TrimSpace(strings.Repeat(strings.Repeat("한글 and émoji 🎉;", 5)+"\n", 80))
	for _, text := range []string{"-t ends in a semicolon;", "1", `see @READ`, `a backslash \`, "two\nlines 🎉 ❤️", long} {
		s.say(text)
		s.heard(text)
		s.idle()
	}
	s.say("\x1b[201~\r\x03\x1b[31mclean\x00 text")
	if got := s.lastPrompt(); got != "clean text" {
		s.t.Errorf("the client got %q", got)
	}
	s.Await("Heard: clean text")
	s.idle()
	lines, err := Run(s.t.Context(), s.agent, Command{Verb: fleet.VerbSnapshot}, nil)
	if err != nil || !slices.Contains(lines, "❯ clean text") {
		s.t.Errorf("snapshot: %q, %v", lines, err)
	}
	s.refuses(Command{Verb: fleet.VerbEnter}, nil, "nothing to submit")
	s.refuses(Command{Verb: fleet.VerbChoose, Text: "1"}, nil, "nothing to choose")
}

func leavesDraftsAlone(s *session) {
	s.Draft("half a thought")
	s.refuses(Command{Verb: fleet.VerbType, Text: "nudge"}, fleet.ErrNotNow, `draft "half a thought"`)
	s.refuses(Command{Verb: fleet.VerbClearThen, Text: "nudge"}, fleet.ErrNotNow, `draft "half a thought"`)
	s.must(Command{Verb: fleet.VerbSubmit})
	if got := s.lastPrompt(); got != "half a thought" {
		s.t.Errorf("submit sent %q", got)
	}
	s.idle()

	s.beforePaste("t send-keys -t " + s.ID + " -l mine; shown '❯.*mine'")
	s.refuses(Command{Verb: fleet.VerbType, Text: "nudge"}, fleet.ErrUnconfirmed, `Enter was not pressed: the input holds the draft "mine`)
	if got := s.lastPrompt(); got != "half a thought" {
		s.t.Errorf("%q was submitted", got)
	}
	s.Press("C-u")
	s.idle()
}

func runsCommands(s *session) {
	s.refuses(Command{Verb: fleet.VerbType, Text: "/cl"}, nil, "no command /cl")
	s.say("/model")
	s.until("the menu", func(v program.Screen) bool { return v.Menu })
	s.refuses(Command{Verb: fleet.VerbType, Text: "1"}, fleet.ErrNotNow, "a menu is open")
	s.must(Command{Verb: fleet.VerbEsc})
	s.idle()

	s.must(Command{Verb: fleet.VerbClearThen, Text: "start afresh"})
	if sources := s.events("source"); !slices.Equal(sources, []string{"startup", "clear"}) || s.lastPrompt() != "start afresh" {
		s.t.Errorf("sessions %q, prompt %q", sources, s.lastPrompt())
	}
	s.idle()

	s.must(Command{Verb: fleet.VerbType, Text: "!echo ran >raw", Raw: true})
	testrig.Eventually(s.t, "the shell command", func() bool { return s.home.Read(s.home.Project+"/raw") == "ran\n" })
	s.idle()
}

func steersABusyAgent(s *session) {
	s.say("play:slow")
	s.until("work", func(v program.Screen) bool { return v.Busy })
	s.must(Command{Verb: fleet.VerbEsc})
	s.say("play:slow again") // the prompt that Esc put back is no obstacle
	s.until("work", func(v program.Screen) bool { return v.Busy })
	s.say("and then play:text")
	s.until("the queue", func(v program.Screen) bool { return v.Queued })
	s.must(Command{Verb: fleet.VerbEsc})
	s.idle()
	if strings.Contains(s.Screen(), "That took a while.") {
		s.t.Error("esc did not stop the turn")
	}
}

func noticesTheClientLeave(s *session) {
	s.Press("C-z")
	s.Await("Stopped")
	s.refuses(Command{Verb: fleet.VerbType, Text: "touch oops"}, nil, "suspended")
	s.Press("fg", "Enter")
	s.idle()
	s.say("/exit")
	testrig.Eventually(s.t, "the client to exit", s.agent.Process.Gone)
	for _, c := range []Command{{Verb: fleet.VerbType, Text: "touch oops"}, {Verb: fleet.VerbEnter}, {Verb: fleet.VerbEsc}} {
		s.refuses(c, nil, "no longer runs the agent")
	}
	if strings.Contains(s.Screen(), "oops") {
		s.t.Error("the shell got the text")
	}
}

func TestDialogsOfTheRealClient(t *testing.T) {
	bothClients(t, func(s *session, client testrig.Client) {
		guardsAPermission(s, client)
		answersQuestions(s)
		answersASubagent(s, client)
		guardsAPlan(s)
	})
}

func (s *session) exists(name string) bool {
	_, err := os.Stat(s.home.Project + "/" + name)
	return err == nil
}

func guardsAPermission(s *session, client testrig.Client) {
	// The dialog opens after the screen was read, and what is then pasted is the digit for "Yes".
	keys := "t send-keys -t " + s.ID
	s.beforePaste(keys + " -l play:permission; shown play:permission; " + keys + " Enter; shown 'to amend'; sleep 0.3")
	if client == testrig.Old {
		s.refuses(Command{Verb: fleet.VerbType, Text: "1"}, fleet.ErrUnconfirmed, "Enter was not pressed: a permission dialog is open")
	} else {
		s.refuses(Command{Verb: fleet.VerbType, Text: "1"}, fleet.ErrNotNow, "the text was taken back")
	}
	p := buildPrompt()
	s.dialog(p)
	s.refuses(Command{Verb: fleet.VerbType, Text: "go on"}, fleet.ErrNotNow, "permission dialog is open")
	for _, c := range []Command{{Verb: fleet.VerbChoose, Text: "1"}, {Verb: fleet.VerbEnter}, {Verb: fleet.VerbSubmit, Awaited: &p}} {
		s.refuses(c, fleet.ErrNotNow, "--prompt ID")
	}
	prefix := bash("mkdir -p build", "Make the build folder")
	s.refuses(Command{Verb: fleet.VerbEnter, Named: &prefix}, fleet.ErrNotNow, "not on the screen")
	s.refuses(Command{Verb: fleet.VerbChoose, Text: "7", Named: &p}, nil, `the options are 1 "Yes"`)
	if s.exists("build") {
		s.t.Fatal("the command ran")
	}
	s.must(Command{Verb: fleet.VerbChoose, Text: "1", Named: &p})
	s.Await("The build step is over.")
	if !s.exists("build/stamp") {
		s.t.Error("the command did not run")
	}
	s.idle()
}

func answersQuestions(s *session) {
	s.say("play:ask-two")
	s.dialog(question("Which database should the service use?"))
	s.refuses(Command{Verb: fleet.VerbType, Text: "2"}, fleet.ErrNotNow, "question dialog is open")
	s.must(Command{Verb: fleet.VerbChoose, Text: "2"})
	s.must(Command{Verb: fleet.VerbChoose, Text: "3"})
	s.must(Command{Verb: fleet.VerbSubmit})
	s.Await("Both answers are noted.")
	s.heard(`"SQLite"`)
	s.heard(`"E2E"`)
	s.idle()
}

func answersASubagent(s *session, client testrig.Client) {
	tool := map[testrig.Client]string{testrig.Current: "Agent", testrig.Old: "Task"}[client]
	const step = `[{"type":"tool_use","name":%q,"input":%s}]`
	var steps []string
	var prompts []wake.Prompt
	for _, name := range []string{"denied", "once", "always"} {
		prompts = append(prompts, bash("touch "+name, "Make a file"))
		steps = append(steps, fmt.Sprintf(step, "Bash", prompts[len(prompts)-1].ToolInput))
	}
	s.home.Model().Scene("three", "["+strings.Join(steps, ",")+`,[{"type":"text","text":"Made."}]]`)
	s.home.Model().Scene("delegate", "["+fmt.Sprintf(step, tool,
		`{"description":"Make files","prompt":"play:three","subagent_type":"general-purpose"}`)+`,[{"type":"text","text":"Delegated."}]]`)
	s.say("play:delegate")
	reason := "1 is the wrong folder; " + strings.Repeat("use out/ instead, ", 9) + "please"
	for i, reply := range []fleet.Reply{{Decision: fleet.Deny, Reason: reason}, {Decision: fleet.Allow}, {Decision: fleet.Always}} {
		s.dialog(prompts[i])
		if err := AnswerDialog(s.t.Context(), s.agent, prompts[i], reply, nil); err != nil {
			s.t.Fatalf("%s: %v", reply.Decision, err)
		}
	}
	s.heard(reason)
	s.heard("Made.")
	if s.exists("denied") || !s.exists("once") || !s.exists("always") {
		s.t.Error("the wrong commands ran")
	}
	s.idle()
}

func guardsAPlan(s *session) {
	p := wake.Prompt{Kind: wake.PromptPlan, Plan: "# Split the parser\n\n1. Move the lexer\n2. Add tests\n"}
	s.say("play:plan")
	s.dialog(p)
	s.refuses(Command{Verb: fleet.VerbEnter}, fleet.ErrNotNow, "plan dialog is open")
	s.must(Command{Verb: fleet.VerbChoose, Text: "2", Named: &p})
	s.Await("The plan step is over.")
	s.heard("approved")
}
