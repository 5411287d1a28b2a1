package testrig

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// InstallCodex puts Codex on PATH, set up for a scripted model, in a project that it trusts. Hooks are not trusted yet.
func (h *Home) InstallCodex() *CodexModel {
	h.T.Helper()
	if testing.Short() {
		h.T.Skip("-short leaves out the real programs")
	}
	found, _ := filepath.Glob(filepath.Join(tools, "codex", "node_modules", "@openai", "codex-*", "vendor", "*", "bin", "codex"))
	if len(found) == 0 {
		missing(h.T, "Codex")
	}
	model := newCodexModel(h)
	// The model refuses to be a proxy, so update checks and analytics end there.
	h.Script("codex", fmt.Sprintf(`export HTTPS_PROXY=%s NO_PROXY=127.0.0.1
exec %s "$@"`, model.URL, plain.Quote(found[0])))
	h.Write(h.Project+"/README.md", "# Demo\n")
	h.Exec(h.Command(Need(h.T, "git"), "init", "-q")) // Outside a repository, Codex refuses where it would ask.
	h.Write(h.Dir+"/.codex/config.toml", fmt.Sprintf(`model_provider = "scripted"
model_providers.scripted = { name = "scripted", base_url = "%s/v1", request_max_retries = 0, stream_max_retries = 0 }
check_for_update_on_startup = false
sandbox_mode = "read-only"
features.daemon_updates = false
[projects.%q]
trust_level = "trusted"
`, model.URL, h.Project))
	return model
}

// StartCodex starts the installed Codex, trusts new hooks in its dialog as a user would, and waits for its prompt.
func (h *Home) StartCodex(session string, args ...string) Pane {
	h.T.Helper()
	pane := h.StartPane(session, append([]string{"codex"}, args...)...)
	pane.AwaitCodex()
	return pane
}

// AwaitCodex takes a Codex that is starting to its prompt.
func (p Pane) AwaitCodex() {
	p.home.T.Helper()
	Eventually(p.home.T, "Codex to take input", func() bool {
		switch screen := p.Screen(); {
		case strings.Contains(screen, "› 2. Trust all and continue"):
			p.Choose("Trust all and continue", "Enter")
		case strings.Contains(screen, "Trust all and continue"):
			p.Press("2")
		default:
			return strings.Contains(screen, " · ? for shortcuts") // The splash screen has no dot before the hint.
		}
		return false
	})
}

// SayToCodex pastes one short line and submits it. Codex would take an Enter right after typed keys for part of a paste.
func (p Pane) SayToCodex(text string) {
	p.home.T.Helper()
	p.home.Tmux("set-buffer", "-b", p.ID, "--", text+" ", ";", "paste-buffer", "-p", "-d", "-b", p.ID, "-t", p.ID)
	p.Await("─\n› " + text)
	p.Press("Enter")
}
