package names

import (
	"testing"

	"github.com/wakerelay/wakerelay/wake"
)

func TestANameFitsOnItsHostAndAPaneOnlyThere(t *testing.T) {
	local := wake.Session{Handle: "api-1f2e", AgentID: "api", Host: "desk", Pane: "%0"}
	remote := wake.Session{Handle: "api-1f2e@farm", AgentID: "api", Host: "farm", Pane: "%0"}
	for name, want := range map[string][2]Fit{
		"api":           {ByAgentID, ByAgentID},
		"API@Farm":      {No, ByAgentID},
		"api@desk":      {ByAgentID, No},
		"api@barn":      {No, No},
		"api-1f2e":      {ByHandle, ByName},
		"api-1f2e@farm": {No, ByHandle},
		"%0":            {ByPlace, No},
		"%0@farm":       {No, ByPlace},
		"*@farm":        {No, ByPattern},
		"@farm":         {No, No},
	} {
		if got := [2]Fit{Match(name, local), Match(name, remote)}; got != want {
			t.Errorf("%s fits the local and the remote agent %v, want %v", name, got, want)
		}
	}
}
