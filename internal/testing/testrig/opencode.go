package testrig

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// openCodeTools gives the tools in a scene OpenCode's names.
var openCodeTools = strings.NewReplacer(`"Bash"`, `"bash"`, `"Write"`, `"write"`, `"Read"`, `"read"`, `"Agent"`, `"task"`,
	`"AskUserQuestion"`, `"question"`, `"file_path"`, `"filePath"`, `"multiSelect"`, `"multiple"`, `"general-purpose"`, `"general"`)

// InstallOpenCode puts OpenCode on PATH, set up for a scripted model of its own.
func (h *Home) InstallOpenCode() *Model {
	h.T.Helper()
	if testing.Short() {
		h.T.Skip("-short leaves out the real programs")
	}
	path := filepath.Join(tools, "opencode", "node_modules", ".bin", "opencode")
	if _, err := os.Stat(path); err != nil {
		missing(h.T, "OpenCode")
	}
	model := &Model{scenes: gjson.Parse(openCodeTools.Replace(scenes)).Map(), released: make(chan struct{}, 8), lastTextOnly: true}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After-Ms", "1") // OpenCode would go on trying for over a minute.
		model.ServeHTTP(w, r)
	}))
	h.T.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	model.URL = server.URL
	// Plugins wait for a download from npm, unless that is offline.
	h.Script("opencode", `export OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_LSP_DOWNLOAD=1 npm_config_offline=true
exec `+plain.Quote(path)+` "$@"`)
	h.Write(h.Project+"/README.md", "# Demo\n")
	h.Write(h.Project+"/opencode.json", fmt.Sprintf(`{"model": "scripted/demo", "enabled_providers": ["scripted"], "share": "disabled", "snapshot": false,
"permission": {"bash": {"*": "ask", "echo *": "allow"}, "edit": "ask", "external_directory": "allow"},
"provider": {"scripted": {"npm": "@ai-sdk/anthropic", "options": {"baseURL": "%s/v1", "apiKey": "scripted-model-placeholder"},
"models": {"demo": {"limit": {"context": 200000, "output": 8000}}}}}}`, model.URL))
	return model
}

// StartOpenCode starts the installed OpenCode, and waits for its prompt.
func (h *Home) StartOpenCode(session string, args ...string) Pane {
	h.T.Helper()
	pane := h.StartPane(session, append([]string{"opencode"}, args...)...)
	pane.Await("· demo scripted")
	return pane
}

// SayToOpenCode pastes one short line and submits it.
func (p Pane) SayToOpenCode(text string) {
	p.home.T.Helper()
	p.home.Tmux("set-buffer", "-b", p.ID, "--", text, ";", "paste-buffer", "-p", "-d", "-b", p.ID, "-t", p.ID)
	Eventually(p.home.T, "the draft "+text, func() bool {
		rows := strings.Split(p.Screen(), "\n")
		for i := range len(rows) - 2 {
			if strings.HasSuffix(rows[i], "┃  "+text) && strings.Contains(rows[i+2], "· demo scripted") {
				return true
			}
		}
		return false
	})
	p.Press("Enter")
}
