package conformance_test

import (
	"slices"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/conformance"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// mixedFleet has a driver for each program.
func mixedFleet() map[string]conformance.Driver {
	return map[string]conformance.Driver{
		"claude-code": {
			Install: func(h *testrig.Home) conformance.Model {
				h.InstallClaude(testrig.Current)
				h.Must("register-hooks")
				return h.Model()
			},
			Start: func(h *testrig.Home, session string) testrig.Pane { return h.StartClaude(session) },
			Say:   testrig.Pane.Say,
		},
		"codex":    codexDriver(),
		"gemini":   geminiDriver(),
		"opencode": openCodeDriver(),
	}
}

// The orchestrator's loop never looks at which program a wake comes from.
func TestOneLoopRunsAMixedFleet(t *testing.T) {
	t.Parallel()
	s, drivers := conformance.NewStage(t, ""), mixedFleet()
	for name, driver := range drivers {
		driver.Install(s.Home)
		driver.Say(driver.Start(s.Home, name), "play:ask")
	}
	next := map[string]string{"Going with your choice.": "play:permission", "The build step is over.": "play:auth-error"}
	want := []string{
		conformance.Question, conformance.Answered, conformance.Done, conformance.Permission, conformance.Done, "api_error api_error error", conformance.Done,
	}
	seen := map[string][]string{}
	for finished := 0; finished < len(drivers); {
		w := s.Take()
		if w.Trigger == wake.TriggerStartupBlocked {
			continue // The relay may have seen a program's dialog about trust, which its driver has answered.
		}
		seen[w.Session.Program] = append(seen[w.Session.Program], conformance.Headline(w))
		switch {
		case len(seen[w.Session.Program]) > len(want):
			t.Fatalf("too many wakes: %q", seen)
		case w.Trigger == wake.TriggerQuestion:
			s.Must("answer", w.ID, "--reply", "SQLite")
		case w.Trigger == wake.TriggerPermission:
			s.Must("answer", w.ID, "--allow")
		case w.Trigger == wake.TriggerAPIError:
			s.Must("send", w.Session.Handle, "type", "play:text")
		case next[w.Response] != "":
			s.Must("send", w.Session.Handle, "type", next[w.Response])
		case w.Trigger == wake.TriggerResponseComplete:
			finished++
		}
	}
	for name := range drivers {
		if !slices.Equal(seen[name], want) {
			t.Errorf("%s: %q", name, seen[name])
		}
	}
}
