package setup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnUntrustedFolderIsAnObstacle(t *testing.T) {
	home := t.TempDir()
	project := filepath.Join(home, "work", "project")
	for _, folder := range []string{project, home + "/.gemini"} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("GEMINI_CLI_HOME", home)
	t.Chdir(project)
	for _, c := range []struct {
		list, settings string
		trusted        bool
	}{
		{"", "", false},
		{`{"~/work/project": "TRUST_FOLDER"}`, "", true},
		{"\ufeff{\r\n// All of it.\r\n\"~/work\": \"TRUST_FOLDER\"}", "", true},
		{`{"~/work/other": "TRUST_PARENT"}`, "", true},
		{`{"~/work/pro": "TRUST_FOLDER"}`, "", false},
		{`{"~/work": "TRUST_FOLDER", "~/work/project": "DO_NOT_TRUST"}`, "", false},
		{"", `{"security": {"folderTrust": {"enabled": false}}}`, true},
	} {
		for name, text := range map[string]string{"trustedFolders.json": strings.ReplaceAll(c.list, "~", home), "settings.json": c.settings} {
			if err := os.WriteFile(home+"/.gemini/"+name, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if obstacles := (setup{}).Obstacles(t.Context()); (len(obstacles) == 0) != c.trusted {
			t.Errorf("%+v gives %v", c, obstacles)
		}
	}
}
