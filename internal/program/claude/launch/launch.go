// Package launch knows how Claude Code is started and resumed.
package launch

import (
	"bufio"
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/claude/screen"
	"github.com/wakerelay/wakerelay/internal/program/syntax"
	"github.com/wakerelay/wakerelay/pane"
)

// Launch implements program.Launch.
type Launch struct{}

// Traits are Claude Code's.
func (Launch) Traits() program.LaunchTraits {
	return program.LaunchTraits{Command: "claude", SessionVariables: []string{
		"CLAUDECODE", "CLAUDE_PID", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_MESSAGING_TOKEN", "CLAUDE_PROJECT_DIR",
	}}
}

var options = syntax.Syntax{
	Switches: `--allow-account-switch --allow-dangerously-skip-permissions --ax-screen-reader --bare --brief --chrome -c --continue
		--dangerously-skip-permissions --disable-slash-commands --exclude-dynamic-system-prompt-sections --fork-session --ide --init
		--maintenance --mcp-debug --no-chrome --no-session-persistence --plan-mode-required --restricted --safe-mode --strict-mcp-config --tmux --verbose`,
	Valued: "--append-system-prompt --system-prompt -n --name --prefill",
	Lists:  "--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file --mcp-config --tools",
	Once:   "-c --continue -r --resume --resume-session-at --session-id --fork-session --from-pr --teleport -w --worktree --tmux --file --init --prefill",
	NoAgent: `-p --print -h --help -v --version --bg --background --cloud --desktop --init-only --sdk-url accept-program agents attach auth
		auto-mode config daemon doctor gateway import install kill logs mcp plugin plugins purge remote-control respawn rm setup-token stop
		ultrareview update upgrade`,
}

// Invocation finds no arguments for a version that runs under node, because that overwrites its command line.
func (Launch) Invocation(commandLine []string) (program.Invocation, bool) {
	return options.Invocation(commandLine)
}

// Resume keeps the session's id where it can. The client resumes only a transcript with a message, and takes only an id without a transcript.
func (Launch) Resume(sessionID, transcript string) (how program.Resumption) {
	switch file, err := os.Open(transcript); {
	case strings.HasPrefix(sessionID, "-"):
		_ = file.Close()
	case err != nil:
		how.Args = []string{"--session-id", sessionID}
	default:
		defer file.Close()
		if hasMessage(file) {
			how.Args = []string{"--resume", sessionID}
		}
	}
	// A transcript is CONFIG/projects/FOLDER/ID.jsonl.
	if projects := filepath.Dir(filepath.Dir(transcript)); filepath.Base(projects) == "projects" && filepath.Base(filepath.Dir(projects)) != ".claude" {
		how.Env = []string{"CLAUDE_CONFIG_DIR=" + filepath.Dir(projects)}
	}
	return how
}

func hasMessage(transcript *os.File) bool {
	records := bufio.NewScanner(transcript)
	for records.Scan() {
		if bytes.Contains(records.Bytes(), []byte(`"user"`)) {
			return true
		}
	}
	return records.Err() != nil // Only a conversation has records that are too long to scan.
}

// Blocked reads the dialogs about trust, log-in and settings.
func (Launch) Blocked(capture pane.Capture) (program.StartupDialog, bool) {
	return screen.Startup(capture)
}
