package conformance_test

import (
	"testing"

	"github.com/wakerelay/wakerelay/internal/program/claude/setup"
	"github.com/wakerelay/wakerelay/internal/testing/conformance"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

func TestClaudeCode(t *testing.T) {
	for client, window := range map[testrig.Client]int{testrig.Current: 1_000_000, testrig.Old: 200_000} {
		t.Run(string(client), func(t *testing.T) {
			t.Parallel()
			driver := conformance.Driver{
				Install: func(h *testrig.Home) conformance.Model {
					h.InstallClaude(client)
					h.Must("register-hooks")
					if client == testrig.Old {
						// This version has another name for the tool that starts a subagent.
						h.Model().Scene("subagent", `[[{"type":"tool_use","name":"Task","input":{"description":"Look around","prompt":"play:review",
"subagent_type":"general-purpose"}}],[{"type":"text","text":"The helper has finished."}]]`)
					}
					return h.Model()
				},
				Start: func(h *testrig.Home, session string) testrig.Pane { return h.StartClaude(session) },
				Say:   testrig.Pane.Say,
				Exit:  "/exit", Compact: "/compact", AsksPermission: "Do you want to proceed?", BadKey: "Invalid API key", Window: window,
			}
			if client == testrig.Old {
				driver.Say = testrig.Pane.SayUnhurried
			}
			conformance.Run(t, setup.Adapter(), driver)
			conformance.RunLifecycle(t, setup.Adapter(), driver)
		})
	}
}
