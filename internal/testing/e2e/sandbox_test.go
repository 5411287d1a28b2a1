package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/conformance"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestSandboxAsksAboutTheNetwork(t *testing.T) {
	for _, program := range []string{"bwrap", "socat", "curl"} {
		testrig.Need(t, program)
	}
	s := emptyStage(t, testrig.Current, "")
	s.Write(s.Project+"/.claude/settings.json", `{"sandbox":{"enabled":true}}`)
	s.Pane = s.StartClaude(conformance.Session)
	// Both names lead to the scripted model, and the sandbox asks about each in turn.
	url := s.Model().URL
	command := fmt.Sprintf("curl -s --noproxy '' %s -d x; curl -s --noproxy '' %s -d x", url, strings.Replace(url, "127.0.0.1", "localhost", 1))
	s.Model().Scene("network", fmt.Sprintf(`[[{"type":"tool_use","name":"Bash","input":{"command":%q}}],[{"type":"text","text":"It was blocked."}]]`, command))
	next := func() wake.Wake {
		t.Helper()
		for {
			switch w := s.Take(); {
			case w.Prompt == nil:
			case w.Prompt.ToolName == "Bash":
				s.Must("answer", w.ID, "--allow")
			default:
				equal(t, "the tool", w.Prompt.ToolName, "SandboxNetworkAccess")
				return w
			}
		}
	}

	s.Play("network")
	w := next()
	equal(t, "the actions name --always", slices.Contains(w.Actions, "wakerelay answer "+w.ID+" --always"), true)
	s.Refused("in the sandbox?", "send", conformance.Session, "type", "go on")
	equal(t, "the state while it shows", s.Agent().State, wake.StatePermission)
	s.Must("answer", w.ID, "--deny", "not this one")

	second := next()
	equal(t, "the second question is another", string(second.Prompt.ToolInput) != string(w.Prompt.ToolInput), true)
	s.Pane.Press("C-x")
	s.Pane.Await("o this session · d deny")
	s.Pane.Press("d")
	testrig.Eventually(t, "the keyboard's answer to count", func() bool { return s.Agent().State == wake.StateIdle })
	equal(t, "who settled it", s.Show(second.ID).Settled.By, "the keyboard")

	s.Play("network")
	s.Must("answer", next().ID, "--allow")
	s.Must("answer", next().ID, "--always")
	testrig.Eventually(t, "the rule", func() bool {
		return strings.Contains(s.Read(s.Project+"/.claude/settings.local.json"), "SandboxNetworkAccess(")
	})
	equal(t, "the model heard of it", s.Model().Heard("The network filter now allows"), true)
}
