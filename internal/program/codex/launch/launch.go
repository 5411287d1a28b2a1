// Package launch knows how Codex is started and resumed.
package launch

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/codex"
	"github.com/wakerelay/wakerelay/internal/program/codex/screen"
	"github.com/wakerelay/wakerelay/internal/program/syntax"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/transcript"
)

// alone keeps a conversation in the client that shows it, so that its pane is known.
const alone = "--no-daemon"

// Launch implements program.Launch.
type Launch struct{}

// Traits are Codex's.
func (Launch) Traits() program.LaunchTraits {
	return program.LaunchTraits{Command: codex.Name, Args: []string{alone}, SilentUntilPrompt: true, SessionVariables: []string{"CODEX_THREAD_ID"}}
}

var options = syntax.Syntax{
	Switches: `--strict-config --oss --approve-for-me --dangerously-bypass-approvals-and-sandbox --yolo --dangerously-bypass-hook-trust
		--worktree --search --no-alt-screen --no-daemon --last --all --include-non-interactive`,
	Valued: codex.ValuedOptions,
	Once:   "-i --image -C --cd --worktree --last --all --include-non-interactive",
	NoAgent: `-h --help -V --version --remote --cloud agents exec e review login logout mcp mcp-server plugin app-server remote-control completion update
		doctor sandbox debug queue archive delete migrate-rollouts migrate-nfs-db unarchive exec-server features help`,
}

// Invocation is false for a client that may use the daemon. Its events would never be traced to it, so it would be listed twice.
func (Launch) Invocation(commandLine []string) (program.Invocation, bool) {
	invocation, isAgent := options.Invocation(commandLine)
	return invocation, isAgent && slices.Contains(invocation.Args, alone)
}

// Resume starts afresh where nothing has been said, because Codex has then stored nothing.
func (Launch) Resume(sessionID, path string) (how program.Resumption) {
	if transcript.Size(path) > 0 && !strings.HasPrefix(sessionID, "-") {
		how.Args = []string{"resume", sessionID}
	}
	// A transcript is HOME/sessions/YEAR/MONTH/DAY/NAME.jsonl.
	if sessions := filepath.Join(path, "../../../.."); filepath.Base(sessions) == "sessions" && filepath.Base(filepath.Dir(sessions)) != ".codex" {
		how.Env = []string{"CODEX_HOME=" + filepath.Dir(sessions)}
	}
	return how
}

// Blocked reads the dialogs about trust and signing in.
func (Launch) Blocked(capture pane.Capture) (program.StartupDialog, bool) {
	shown := screen.Terminal{}.Read(capture)
	text := strings.Join(screen.Terminal{}.Lines(capture), "\n")
	for _, title := range []string{"Hooks need review", "Trust this folder?", "Sign in with ChatGPT", "Update available"} {
		if shown.Menu && strings.Contains(text, title) {
			return program.StartupDialog{Title: title, Options: shown.Options}, true
		}
	}
	return program.StartupDialog{}, false
}
