package register_test

import (
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

func TestAnotherProgramIsNamedRegisteredAndRemoved(t *testing.T) {
	t.Parallel()
	h := testrig.NewHome(t)
	h.Script("claude", "echo '2.1.358 (Claude Code)'")
	h.Script("codex", "echo codex-cli 0.177.3")
	const theirs = `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"lint"}]}]}}`
	file := h.Write(h.Dir+"/.codex/hooks.json", theirs)
	const hint = "register-hooks --program codex"

	if result := h.Run("register-hooks"); !strings.Contains(result.Stderr, hint) || h.Read(file) != theirs {
		t.Errorf("without the flag: %+v", result)
	}
	if report := h.Run("doctor", "--fix").Stdout; !strings.Contains(report, hint) || h.Read(file) != theirs {
		t.Errorf("doctor must name the program, and leave it alone:\n%s", report)
	}
	if diff := h.Must("register-hooks", "--program", "Codex", "--dry-run"); !strings.Contains(diff, "--program codex") || h.Read(file) != theirs {
		t.Errorf("a dry run:\n%s", diff)
	}
	result := h.Run("register-hooks", "--program", "codex")
	if !strings.Contains(result.Stderr, "trusted") || !strings.Contains(h.Read(file), `"lint"}]},{"hooks"`) || h.Read(h.Dir+"/.codex/config.toml") != "" {
		t.Errorf("%+v\n%s", result, h.Read(file))
	}
	if result := h.Run("register-hooks"); strings.Contains(result.Stderr, hint) {
		t.Errorf("a registered program is still named: %+v", result)
	}
	if result := h.Run("register-hooks", "--program", "nano"); result.Code != 2 || !strings.Contains(result.Stderr, "codex") {
		t.Errorf("an unknown program: %+v", result)
	}
	if h.Must("register-hooks", "--remove", "--all"); h.Read(file) != theirs {
		t.Errorf("after removal: %s", h.Read(file))
	}
}
