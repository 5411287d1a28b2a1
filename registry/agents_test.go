package registry

import (
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/wake"
)

func TestAgentForGoesByNameThenFolderThenSession(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	config, err := Parse("config.toml", []byte(`agents = [
	{agent_id = "tree", folder = "~/trees/*"},
	{agent_id = "night"},
	{agent_id = "api", folder = "~/trees/api/"},
	{agent_id = "both", folder = "/srv", tmux_session_name = "ops-*"},
	{agent_id = "docs", folder = "docs-*"},
]`))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, session, folder, want string }{
		{"", "", "/home/me/trees/web", "tree"},
		{"", "day", "/home/me/trees/web/src", "tree"},
		{"", "night", "/home/me/trees/web", "night"},
		{"", "night", "/home/me/trees/api", "api"},
		{"", "", "/home/me/trees", "trees"},
		{"", "ops-1", "/srv/www", "both"},
		{"", "ops-1", "/srv2", "ops-1"},
		{"", "day", "/srv", "day"},
		{"", "", "/src/docs-v2", "docs"},
		{"", "", "/src/docs-v2/api2", "api2"},
		{"Docs", "night", "/home/me/trees/api", "docs"},
		{"unlisted", "day", "/src", "unlisted"},
	} {
		if got := config.AgentFor(wake.Session{AgentID: c.name, TmuxSessionName: c.session, Folder: c.folder}).AgentID; got != c.want {
			t.Errorf("%+v is agent %q", c, got)
		}
	}
}

func TestMistakesInFoldersAndExclusions(t *testing.T) {
	const destination = "[destinations.d]\ntype = \"command\"\n"
	for text, want := range map[string]string{
		"[[agents]]\nagent_id = \"a\"\nfolder = \"src/api\"": "must start with / or ~/",
		"[[agents]]\nagent_id = \"a\"\nfolder = \"/src/[\"":  "not a valid pattern",
		destination + `statuses = ["!atention"]`:             `did you mean "attention"?`,
		destination + `agents = ["!"]`:                       "needs the name to leave out",
	} {
		if _, err := Parse("config.toml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestFiltersCanExclude(t *testing.T) {
	w := &wake.Wake{Session: wake.Session{AgentID: "api-1"}, Trigger: wake.TriggerIdle, Status: wake.StatusAttention}
	for filter, want := range map[string]struct{ accepts, names bool }{
		`statuses = ["!Attention"]`:                 {},
		`statuses = ["!question"]`:                  {accepts: true},
		`statuses = ["!question", "attention"]`:     {accepts: true, names: true},
		`statuses = ["!question", "permission"]`:    {},
		`triggers = ["! idle_prompt"]`:              {},
		`triggers = ["!tool_used", "!pre_compact"]`: {accepts: true},
		`agents = ["api-*", "!API-1"]`:              {},
		`agents = ["!web-*"]`:                       {accepts: true},
	} {
		config, err := Parse("config.toml", []byte("[destinations.d]\ntype = \"command\"\n"+filter))
		if d := config.Destinations["d"]; err != nil || d.Accepts(w) != want.accepts || d.Names(w) != want.names {
			t.Errorf("%s: accepts %t, names %t, error %v", filter, d.Accepts(w), d.Names(w), err)
		}
	}
}
