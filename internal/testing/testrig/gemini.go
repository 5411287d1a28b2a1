package testrig

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// InstallGemini puts Gemini CLI on PATH, set up for a scripted model, in a project that it trusts.
func (h *Home) InstallGemini() *GeminiModel {
	h.T.Helper()
	if testing.Short() {
		h.T.Skip("-short leaves out the real programs")
	}
	script := filepath.Join(tools, "gemini", "node_modules", ".bin", "gemini")
	if _, err := os.Stat(script); err != nil {
		missing(h.T, "Gemini CLI")
	}
	model := newGeminiModel(h)
	// The cache of compiled code is shared, because compiling is most of a start.
	h.Script("gemini", fmt.Sprintf(`export GOOGLE_GEMINI_BASE_URL=%s GEMINI_API_KEY=placeholder GEMINI_MODEL=gemini-2.5-pro NODE_COMPILE_CACHE=%s
exec %s %s "$@"`, model.URL, plain.Quote(filepath.Join(tools, "gemini", "compiled")), plain.Quote(filepath.Join(tools, "openclaw", "node", "bin", "node")), plain.Quote(script)))
	h.Write(h.Project+"/README.md", "# Demo\n")
	h.Write(h.Dir+"/.gemini/trustedFolders.json", fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, h.Project))
	h.Write(h.Dir+"/.gemini/settings.json", `{
  // Nothing leaves this machine.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1},
  "ui": {"errorVerbosity": "full"},
  "tools": {"useRipgrep": false}
}
`)
	return model
}

// StartGemini starts the installed Gemini CLI, and waits for its prompt.
func (h *Home) StartGemini(session string, args ...string) Pane {
	h.T.Helper()
	pane := h.StartPane(session, append([]string{"gemini"}, args...)...)
	pane.Await("Type your message")
	return pane
}

// SayToGemini pastes one short line and submits it. An Enter that comes too soon is lost, so it may take several.
func (p Pane) SayToGemini(text string) {
	p.home.T.Helper()
	p.home.Tmux("set-buffer", "-b", p.ID, "--", text+" ", ";", "paste-buffer", "-p", "-d", "-b", p.ID, "-t", p.ID)
	draft := regexp.MustCompile(`─\n.*\n▄+\n > ` + regexp.QuoteMeta(text))
	Eventually(p.home.T, "the draft "+text, func() bool { return draft.MatchString(p.Screen()) })
	p.Choose(draft.FindString(p.Screen()), "Enter")
}
