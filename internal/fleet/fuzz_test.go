package fleet

import (
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/wake"
)

// An agent chooses its own branch and folder, and another host all that its agents are called.
func FuzzNoNameTakesWhatIsMeantForAnotherAgent(f *testing.F) {
	for _, name := range []string{"api-1", "API-1@desk", "api-1@farm", "%1", "night/api", "*", "[a-", "a@b@*"} {
		f.Add(name, name)
	}
	f.Fuzz(func(t *testing.T, chosen, asked string) {
		called := func(handle, host string) Agent {
			return Agent{State: wake.StateIdle, Session: wake.Session{
				Handle: handle, Host: host, AgentID: chosen, Label: chosen, SessionID: chosen, TmuxSessionName: chosen, Window: chosen, Folder: chosen, GitBranch: chosen, Pane: chosen,
			}}
		}
		ended := Agent{State: wake.StateTerminated, Session: wake.Session{Handle: "api-1", AgentID: "api", Host: "desk"}}
		agents := []Agent{called("web-2", "desk"), called("api-1@farm", "farm"), ended}
		for _, agent := range agents {
			if found, err := Find(agents, strings.ToUpper(agent.Handle)); err != nil || found.Handle != agent.Handle {
				t.Errorf("%s finds %q: %v", agent.Handle, found.Handle, err)
			}
		}
		if all := FindAll(agents, "*"); len(all) != len(agents) {
			t.Errorf("* finds %+v", all)
		}
		if found := FindAll(agents, asked+"@farm"); slices.ContainsFunc(found, func(a Agent) bool { return a.Host != "farm" }) {
			t.Errorf("%q@farm finds %+v", asked, found)
		}
		if found, err := Find(agents[1:], asked); err == nil && strings.HasPrefix(asked, "%") && !strings.Contains(asked, "@") {
			t.Errorf("the pane %q of this machine finds %s", asked, found.Handle)
		}
	})
}
