package conformance_test

import (
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program/opencode/setup"
	"github.com/wakerelay/wakerelay/internal/testing/conformance"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func installOpenCode(h *testrig.Home) *testrig.Model {
	model := h.InstallOpenCode()
	h.Must("register-hooks", "--program", "opencode")
	return model
}

func openCodeDriver() conformance.Driver {
	return conformance.Driver{
		Install: func(h *testrig.Home) conformance.Model { return installOpenCode(h) },
		Start:   func(h *testrig.Home, session string) testrig.Pane { return h.StartOpenCode(session) },
		Say:     testrig.Pane.SayToOpenCode,
		Exit:    "/exit", Compact: "/compact", AsksPermission: "Permission required", BadKey: "invalid x-api-key", Window: 200_000,
	}
}

func TestOpenCode(t *testing.T) {
	t.Parallel()
	conformance.Run(t, setup.Adapter(), openCodeDriver())
	conformance.RunLifecycle(t, setup.Adapter(), openCodeDriver())
}

func TestWhatOnlyOpenCodeDoes(t *testing.T) {
	t.Parallel()
	s := conformance.NewStage(t, "[guard]\nenabled = true\n")
	model := installOpenCode(s.Home)
	s.Pane = s.StartOpenCode(conformance.Session)
	s.Pane.SayToOpenCode("play:ask")
	s.Must("answer", s.Expect(conformance.Question).ID, "--deny", "Decide by yourself")
	s.ExpectResponse("Going with your choice.")
	expectThat(s, model.Heard("Decide by yourself"), "the model did not hear the reason")

	for _, text := range []string{"/tmp/x", "see @READ", "one\n\n1. two", strings.Repeat("long ", 300) + "end"} {
		s.Must("send", conformance.Session, "type", text)
		s.ExpectResponse("Heard: " + strings.TrimSpace(text[max(len(text)-300, 0):]))
	}
	s.Refused("quits", "send", conformance.Session, "type", "exit")
	s.Pane.Press("C-p")
	s.Pane.Await("Commands")
	s.Refused("menu", "send", conformance.Session, "type", "hello")
	s.Must("send", conformance.Session, "esc")

	model.Scene("secret-file", `[[{"type":"tool_use","name":"write","input":{"filePath":"key.txt","content":"token = ghp_`+
		`R4k9Zq2LmX7vB1nT8cW3yH6dJ0sF5gA9eP2u\n"}}],[{"type":"text","text":"The secret step is over."}]]`)
	s.Play("secret-file")
	s.ExpectResponse("The secret step is over.")
	expectThat(s, model.Heard("SECRET") && !s.Exists("key.txt"), "the guard let the write pass")

	// Both requests are open at once, and the second is answered first.
	model.Scene("two", `[[{"type":"tool_use","name":"bash","input":{"command":"touch one","description":"One"}},
{"type":"tool_use","name":"bash","input":{"command":"touch two","description":"Two"}}],[{"type":"text","text":"Both are over."}]]`)
	s.Play("two")
	first, second := s.Expect(conformance.Permission), s.Expect(conformance.Permission)
	s.Must("answer", second.ID, "--allow")
	s.Pane.Choose("Permission required", "Enter")
	s.ExpectResponse("Both are over.")
	s.Refused("already settled by the keyboard", "answer", first.ID, "--allow")
	expectThat(s, s.Exists("one") && s.Exists("two"), "an allowed command did not run")

	s.Play("subagent-permission")
	asked := s.Expect(conformance.Permission)
	expectThat(s, asked.Subagent != nil && asked.Subagent.Type == "general", "the prompt's subagent is %v", asked.Subagent)
	s.Must("answer", asked.ID, "--deny", "Use the out folder")
	s.Expect(conformance.Done)
	s.Next(wake.TriggerSubagentComplete)

	// A message that is sent during a turn joins it, and an interruption ends both.
	s.Play("slow")
	s.Must("send", conformance.Session, "type", "and this")
	s.Must("send", conformance.Session, "esc")
	s.Expect(conformance.Interrupted)
	s.Must("end", conformance.Session)
	s.Expect(conformance.Ended)

	s.Exec(s.Command("opencode", "run", "play:auth-error"))
	expectThat(s, s.Expect("api_error api_error error").Session.Headless, "the run does not count as headless")
	s.Expect(conformance.Ended)

	s.StartOpenCode("auto", "--auto").SayToOpenCode("play:permission")
	s.ExpectResponse("The build step is over.")
	expectThat(s, s.Exists("build/stamp"), "the command did not run")
}

func TestRegisteringOpenCodesPlugin(t *testing.T) {
	t.Parallel()
	s := conformance.NewStage(t, "")
	s.Script("opencode", "echo 1.19.5")
	plugin := s.Dir + "/.config/opencode/plugins/wakerelay.js"
	s.Must("register-hooks", "--program", "opencode", "--dry-run")
	expectThat(s, !s.Exists(plugin), "a dry run wrote the plugin")
	s.Must("register-hooks", "--program", "opencode")
	doctor := s.Run("doctor")
	expectThat(s, doctor.Code == 0 && strings.Contains(doctor.Stdout, "wakerelay.js"), "doctor: %+v", doctor)
	s.Must("register-hooks", "--program", "opencode", "--remove")
	expectThat(s, !s.Exists(plugin), "the plugin is still there")
}
