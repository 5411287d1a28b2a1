package names

import (
	"testing"

	"github.com/wakerelay/wakerelay/wake"
)

func TestEachNameOfAnAgentHasItsRank(t *testing.T) {
	session := wake.Session{
		Handle: "api-6f20", AgentID: "api", Label: "bold-otter", TmuxSessionName: "night", SessionID: "8dc6",
		Window: "work", Folder: "/src/shop/", Cwd: "/src/shop/docs", GitBranch: "main", Pane: "%3",
	}
	for name, want := range map[string]Fit{
		"API-6F20": ByHandle, "Api": ByAgentID, "bold-otter": ByName, "night": ByName, "8dc6": ByName,
		"work": ByPlace, "shop": ByPlace, "main": ByPlace, "%3": ByPlace, "a*": ByPattern, "n*": No, "docs": No, "[": No, "": No,
	} {
		if got := Match(name, session); got != want {
			t.Errorf("%q fits %d, want %d", name, got, want)
		}
		if got := Selects(name, session); got != (want != No && want != ByPlace) {
			t.Errorf("a filter that names %q selects it: %v", name, got)
		}
	}
}
