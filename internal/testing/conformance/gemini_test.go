package conformance_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program/gemini/setup"
	"github.com/wakerelay/wakerelay/internal/testing/conformance"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func installGemini(h *testrig.Home) *testrig.GeminiModel {
	model := h.InstallGemini()
	h.Must("register-hooks", "--program", "gemini")
	return model
}

// startGemini also waits for the first event, because the program draws its input before it tells a paste from keys.
func startGemini(h *testrig.Home, session string) testrig.Pane {
	pane := h.StartGemini(session)
	testrig.Eventually(h.T, "the start of the session", func() bool {
		return slices.ContainsFunc(h.Wakes(), func(w wake.Wake) bool { return w.Trigger == wake.TriggerSessionStart && w.Session.Pane == pane.ID })
	})
	return pane
}

func geminiDriver() conformance.Driver {
	return conformance.Driver{
		Install: func(h *testrig.Home) conformance.Model { return installGemini(h) },
		Start:   startGemini,
		Say:     testrig.Pane.SayToGemini,
		Exit:    "/quit", Compact: "/compress", AsksPermission: "Allow execution of", BadKey: "API key not valid", Window: 1 << 20,
		PlanMode: "/plan ", AsksWhenOverloaded: true,
	}
}

func TestGemini(t *testing.T) {
	t.Parallel()
	conformance.Run(t, setup.Adapter(), geminiDriver())
	conformance.RunLifecycle(t, setup.Adapter(), geminiDriver())
}

func TestWhatOnlyGeminiDoes(t *testing.T) {
	t.Parallel()
	s := conformance.NewStage(t, "")
	s.Setenv("FORCE_COLOR", "2") // With 256 colours, as under Node 20 in tmux, the input has no edges. TestGemini has true colour.
	model := installGemini(s.Home)
	expectThat(s, strings.Contains(s.Read(s.Dir+"/.gemini/settings.json"), "// Nothing leaves"), "the comment is gone")
	s.Pane = startGemini(s.Home, conformance.Session)

	expectThat(s, !strings.Contains(s.Pane.Screen(), "▄▄▄"), "the input has edges:\n%s", s.Pane.Screen())

	long := "numbers" // The program would take a repeated word for a loop.
	for i := range 300 {
		long += fmt.Sprint(" ", i)
	}
	for _, text := range []string{"!not a command", `ends in a backslash \`, "1\n2\n3\n4\n5\n6\n7", long} {
		s.Must("send", conformance.Session, "type", text)
		s.ExpectResponse("Heard: " + text[max(len(text)-300, 0):])
	}

	s.Must("send", conformance.Session, "type", "see @READ")
	expectThat(s, s.Expect(conformance.Done).Conversation.Entries[0].Text == "see @READ", "the path was completed")

	model.Scene("kinds", `[[{"type":"tool_use","name":"ask_user","input":{"questions":[
		{"question":"What is it **called**?","header":"Name","type":"text","placeholder":"Such as Fred"},
		{"question":"Keep the old tests?","header":"Tests","type":"yesno"},
		{"question":"Which parts?","header":"Parts","multiSelect":true,"options":[{"label":"A, B","description":"a"},{"label":"C","description":"c"},
			{"label":"D","description":"d"},{"label":"E","description":"e"}]},
		{"question":"Which others?","header":"Others","multiSelect":true,"options":[{"label":"F","description":"f"},{"label":"G","description":"g"}]}]}}]]`)
	s.Play("kinds")
	s.Must("answer", s.Expect(conformance.Question).ID, "--reply", "Fred", "--reply", "no", "--reply", "4,1", "--reply", "none of them")
	answers := fmt.Sprint(s.Expect(conformance.Answered).Answers)
	expectThat(s, answers == "[{What is it **called**? Fred} {Keep the old tests? No} {Which parts? A, B, E} {Which others? none of them}]", "answers: %s", answers)
	s.Expect(conformance.Done)

	s.Play("ask")
	s.Must("answer", s.Expect(conformance.Question).ID, "--deny", "Decide for yourself")
	s.ExpectResponse("Heard: Decide for yourself")

	// Two dialogs wait at once, and only the first is on the screen.
	model.Scene("two", `[[{"type":"tool_use","name":"Bash","input":{"command":"touch one"}},{"type":"tool_use","name":"Bash","input":{"command":"touch one two"}}]]`)
	s.Play("two")
	first, second := s.Expect(conformance.Permission), s.Expect(conformance.Permission)
	if strings.Contains(string(first.Prompt.ToolInput), "two") {
		first, second = second, first
	}
	s.Pane.Await("1 of 2")
	s.Refused("not the one on the screen", "answer", second.ID, "--allow")
	s.Must("answer", first.ID, "--allow")
	s.Must("answer", second.ID, "--allow")
	s.Expect(conformance.Done)
	expectThat(s, s.Exists("two"), "the second command did not run")

	s.Must("send", conformance.Session, "type", "/plan play:plan")
	s.Must("answer", s.Expect(conformance.Plan).ID, "--allow")
	s.ExpectResponse("The plan step is over.")

	// No event tells of the menus that follow these errors.
	for scene, status := range map[string]string{"quota": "session_limit_reached", "overloaded": "api_error_overloaded"} {
		s.Play(scene)
		s.Expect("api_error " + status + " error")
		s.Must("send", conformance.Session, "type", "Go on.")
		s.ExpectResponse("Heard: Go on.")
	}
	s.Must("send", conformance.Session, "type", "/quit")
	s.Expect(conformance.Ended)

	// A headless run is never asked, and its error is told although no event has it.
	s.Config(s.Inbox.Table + "headless = true\n")
	for scene, want := range map[string]string{"permission": conformance.Done, "auth-error": "api_error api_error error"} {
		s.Exec(s.Command("gemini", "-p", "play:"+scene))
		expectThat(s, s.Expect(want).Session.Headless, "the run does not count as headless")
		s.Expect(conformance.Ended)
	}
}

func TestGeminisTrustIsNamedButNeverGiven(t *testing.T) {
	t.Parallel()
	s := conformance.NewStage(t, "")
	s.InstallGemini()
	s.Script("gemini", "echo 0.72.0") // Only its version is asked, which would take as long as a start.
	list, settings := s.Dir+"/.gemini/trustedFolders.json", s.Dir+"/.gemini/settings.json"
	trusted, original := s.Read(list), s.Read(settings)
	s.Write(list, "{}")
	registered := s.Run("register-hooks", "--program", "gemini")
	expectThat(s, registered.Code == 0 && strings.Contains(registered.Stdout+registered.Stderr, "not trusted"), "registration: %+v", registered)
	doctor := s.Run("doctor").Stdout
	expectThat(s, strings.Contains(doctor, "runs no hook in "+s.Project) && s.Read(list) == "{}", "before trust: %s", doctor)
	s.Write(list, trusted)
	doctor = s.Run("doctor").Stdout
	expectThat(s, strings.Contains(doctor, "Gemini CLI") && !strings.Contains(doctor, "not trusted"), "after trust: %s", doctor)
	s.Must("register-hooks", "--program", "gemini", "--remove")
	expectThat(s, s.Read(settings) == original, "after removal: %s", s.Read(settings))
}
