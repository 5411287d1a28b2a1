package conformance_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program/codex/setup"
	"github.com/wakerelay/wakerelay/internal/testing/conformance"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func installCodex(h *testrig.Home) *testrig.CodexModel {
	model := h.InstallCodex()
	// Codex remembers one command of a line at a time, and the scene "permission" has two.
	h.Write(h.Dir+"/.codex/rules/touch.rules", `prefix_rule(pattern = ["touch"], decision = "allow")`)
	h.Must("register-hooks", "--program", "codex")
	return model
}

func codexDriver() conformance.Driver {
	return conformance.Driver{
		Install: func(h *testrig.Home) conformance.Model { return installCodex(h) },
		Start: func(h *testrig.Home, session string) testrig.Pane {
			// The feature lets the scenes ask without changing to Plan mode.
			return h.StartCodex(session, "--no-daemon", "--enable", "default_mode_request_user_input")
		},
		Say:  testrig.Pane.SayToCodex,
		Exit: "/quit", Compact: "/compact", AsksPermission: "Would you like to run", BadKey: "401", Window: 258_400,
		PlanMode: "/plan ", SingleChoice: true,
	}
}

func TestCodex(t *testing.T) {
	t.Parallel()
	conformance.Run(t, setup.Adapter(), codexDriver())
}

func expectThat(s *conformance.Stage, holds bool, format string, args ...any) {
	s.T.Helper()
	if !holds {
		s.T.Fatalf(format, args...)
	}
}

// Plain `codex` runs every hook in one daemon, with the environment of the pane that came first.
func TestTwoCodexPanesOnOneDaemon(t *testing.T) {
	t.Parallel()
	s := conformance.NewStage(t, "")
	model := installCodex(s.Home)
	doctor := s.Run("doctor").Stdout
	expectThat(s, strings.Contains(doctor, "until you trust") && !strings.Contains(s.Read(s.Dir+"/.codex/config.toml"), "trusted_hash"), "before trust: %s", doctor)

	s.Setenv("WAKERELAY_AGENT", "first")
	first := s.StartCodex("one")
	s.Setenv("WAKERELAY_AGENT", "")
	second := s.StartCodex("two")
	doctor = s.Run("doctor").Stdout
	expectThat(s, !strings.Contains(doctor, "trust"), "after trust: %s", doctor)

	// paneless takes the next wake, which must know nothing of any pane.
	paneless := func(headline string) wake.Wake {
		t.Helper()
		w := s.Expect(headline)
		expectThat(s, w.Session.Pane == "" && w.Session.AgentID != "first" && len(w.PaneDelta)+len(w.PaneContent) == 0, "a pane's data is in %+v", w)
		return w
	}
	first.SayToCodex("I am the first")
	one := paneless(conformance.Done).Session.Handle
	second.SayToCodex("play:permission")
	asked := paneless(conformance.Permission)
	two := asked.Session.Handle
	expectThat(s, one != two, "both agents are %s", one)
	second.Await("Would you like to run")
	s.Refused("--no-daemon", "send", two, "snapshot")
	s.Refused("dialog", "send", two, "type", "hurry up")
	s.Refused("other agents", "end", one)

	s.Must("send", one, "type", "!not a command @READ")
	expectThat(s, paneless(conformance.Done).Response == "Heard: !not a command @READ", "the text did not arrive as typed")
	s.Must("answer", asked.ID, "--deny", "Use the out folder")
	w := paneless(conformance.Done)
	expectThat(s, w.Session.Handle == two && model.Heard("Use the out folder") && !s.Exists("build"), "after the denial: %+v", w)

	s.Must("send", two, "type", "play:permission")
	s.Must("answer", paneless(conformance.Permission).ID, "--always")
	paneless(conformance.Done)
	s.Must("send", two, "type", "play:edit")
	s.Must("answer", paneless(conformance.Permission).ID, "--allow")
	paneless(conformance.Done)
	expectThat(s, s.Exists("build/stamp") && s.Exists("notes.txt"), "an allowed tool did not run")

	second.SayToCodex("/plan play:ask-two")
	s.Must("answer", paneless(conformance.Question).ID, "--reply", "files", "--reply", "3")
	answers := paneless(conformance.Answered).Answers
	expectThat(s, len(answers) == 2 && answers[0].Answer == "files" && answers[1].Answer == "E2E", "answers: %v", answers)
	paneless(conformance.Done)
	s.Must("send", two, "type", "play:plan")
	plan := paneless(conformance.Plan)
	second.Await("Implement this plan?")
	s.Must("answer", plan.ID, "--allow")
	expectThat(s, paneless(conformance.Done).Response == "Heard: Implement the plan.", "the plan was not taken up")
	second.Choose("Implement this plan?", "Escape") // The daemon cannot close this one.

	model.Scene("long", `[[{"type":"tool_use","name":"Bash","input":{"command":"sleep 60","description":"Wait"}}],{"delay":60,"blocks":[]}]`)
	s.Must("send", two, "type", "play:long")
	asked = paneless(conformance.Permission)
	second.Choose("Would you like to run", "1")
	s.Refused("already settled", "answer", asked.ID, "--deny", "too late")
	testrig.Eventually(t, "the approval to be noticed", func() bool { return s.Show(asked.ID).Settled != nil })

	// Clearing one pane must not take over the agent that was heard last.
	first.SayToCodex("/clear")
	testrig.Eventually(t, "a cleared pane", func() bool { return !strings.Contains(first.Screen(), "I am the first") })
	first.SayToCodex("afresh")
	expectThat(s, paneless(conformance.Done).Session.Handle != two, "the cleared pane became %s", two)
	s.Must("send", two, "esc")
	expectThat(s, paneless(conformance.Interrupted).Session.Handle == two, "another agent was stopped")
	expectThat(s, !strings.Contains(first.Screen(), "play:"), "the first pane got the second's text")

	s.Must("send", two, "type", "play:usage-limit")
	limit := paneless("api_error session_limit_reached error")
	expectThat(s, limit.ResetsAt.Unix() == 4102444800, "it resets at %v", limit.ResetsAt)
	expectThat(s, len(s.Status().Agents) == 3, "the agents are %+v", s.Status().Agents)

	testrig.Kill(int(gjson.Get(s.Read(s.Dir+"/.codex/app-server-daemon/daemon.pid"), "pid").Int()))
	paneless("session_lost session_lost terminated")
}

func TestWhatOnlyCodexDoes(t *testing.T) {
	t.Parallel()
	s := conformance.NewStage(t, "[guard]\nenabled = true\n")
	model := installCodex(s.Home)
	s.Pane = s.StartCodex(conformance.Session, "--no-daemon")

	// Outside Plan mode the question is refused, and nobody is asked.
	s.Pane.SayToCodex("play:ask")
	handle := s.ExpectResponse("Going with your choice.").Session.Handle
	s.Play("ask-aside")
	w := s.Expect("response_complete question idle")
	expectThat(s, w.Response == "Which database?\n- Postgres\n- SQLite\n\nI will go on once you choose.", "response: %q", w.Response)

	s.Play("secret-file")
	s.ExpectResponse("The secret step is over.")
	expectThat(s, model.Heard("SECRET") && !s.Exists("key.txt"), "the guard let the patch pass")

	for _, text := range []string{"/tmp is full", "see @READ", "costs $5 or $imag", "one\n\n1. two", strings.Repeat("long ", 300) + "end"} {
		s.Must("send", handle, "type", text)
		s.ExpectResponse("Heard: " + text[max(len(text)-300, 0):])
	}

	s.Play("subagent-permission")
	for range 2 {
		if w := s.Take(); w.Prompt != nil {
			expectThat(s, w.Subagent != nil, "the prompt is not the subagent's")
			defer func() { expectThat(s, t.Failed() || s.Exists("build/stamp"), "the subagent's command did not run") }()
			s.Must("answer", w.ID, "--allow")
		}
	}
	s.Next(wake.TriggerSubagentComplete)

	s.Must("send", handle, "type", "/plan play:plan")
	s.Expect(conformance.Plan)
	s.Pane.Choose("Implement this plan?", "Escape")
	s.Expect(conformance.Interrupted)

	// The first conversation is closed together with the second, and is no second agent.
	s.Pane.SayToCodex("/new")
	s.Pane.Choose("Use current Git worktree", "1")
	testrig.Eventually(t, "a new conversation", func() bool { return !strings.Contains(s.Pane.Screen(), "Split the parser") })
	s.Must("send", handle, "type", "anew")
	expectThat(s, s.ExpectResponse("Heard: anew").Session.Handle == handle, "/new made another agent")
	s.Pane.SayToCodex("/quit")
	s.Expect(conformance.Ended)

	// A headless run is never asked, and its error is told although it exits at once.
	for scene, want := range map[string]string{"permission": conformance.Done, "auth-error": "api_error api_error error"} {
		s.Exec(s.Command("codex", "exec", "play:"+scene))
		expectThat(s, s.Expect(want).Session.Headless, "the run does not count as headless")
		s.Expect(conformance.Ended)
	}
}

func TestAStartOfCodexStopsAtItsQuestionOfTrust(t *testing.T) {
	t.Parallel()
	s := conformance.NewStage(t, "")
	installCodex(s.Home)
	// The hooks are new, so the first start stops at the dialog that only the user may answer.
	blocked := s.Run("start", conformance.Session, "--program", "codex")
	expectThat(s, blocked.Code == 3 && strings.Contains(blocked.Stderr, "Hooks need review"), "%+v", blocked)
	handle := s.Take().Session.Handle
	s.Must("send", handle, "choose", "2")
	testrig.Eventually(t, "Codex to take input", func() bool { return s.Agent().State == wake.StateIdle })

	s.Must("send", handle, "type", "first")
	expectThat(s, s.ExpectResponse("Heard: first").Session.Handle == handle, "the turn was another agent's")
}

func TestCodexLifecycle(t *testing.T) {
	t.Parallel()
	driver := codexDriver()
	driver.Install = func(h *testrig.Home) conformance.Model {
		model := installCodex(h)
		testrig.Kill(h.StartCodex("trusting", "--no-daemon").PID)
		return model
	}
	conformance.RunLifecycle(t, setup.Adapter(), driver)
}
