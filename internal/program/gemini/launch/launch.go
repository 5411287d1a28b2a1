// Package launch knows how Gemini CLI is started and resumed.
package launch

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/gemini"
	"github.com/wakerelay/wakerelay/internal/program/gemini/screen"
	"github.com/wakerelay/wakerelay/internal/program/syntax"
	"github.com/wakerelay/wakerelay/pane"
)

// Launch implements program.Launch.
type Launch struct{}

// Traits are Gemini CLI's.
func (Launch) Traits() program.LaunchTraits {
	return program.LaunchTraits{Command: gemini.Name, SessionVariables: []string{gemini.SessionVariable, gemini.ChildVariable}}
}

var options = syntax.Syntax{
	Switches: "-d --debug -s --sandbox --skip-trust -y --yolo --screen-reader --raw-output --accept-raw-output-risk",
	Valued:   "-i --prompt-interactive -m --model",
	Once:     "-i --prompt-interactive -r --resume --session-id --session-file -w --worktree",
	NoAgent: `-p --prompt -h --help -v --version --acp --experimental-acp -l --list-extensions --list-models --list-sessions --delete-session
		extensions extension gemma hooks hook mcp skills skill update`,
}

// Invocation keeps the options that say how the agent runs.
func (Launch) Invocation(commandLine []string) (program.Invocation, bool) {
	return options.Invocation(commandLine)
}

// Resume starts afresh where nothing has been said, because the program refuses to resume such a session.
func (Launch) Resume(sessionID, transcript string) (how program.Resumption) {
	if gemini.HasMessages(transcript) && !strings.HasPrefix(sessionID, "-") {
		how.Args = []string{"--resume", sessionID}
	}
	// A transcript is HOME/.gemini/tmp/PROJECT/chats/NAME.jsonl.
	folder := filepath.Join(transcript, "../../../..")
	if home, _ := os.UserHomeDir(); filepath.Base(folder) == ".gemini" && filepath.Dir(folder) != home {
		how.Env = []string{"GEMINI_CLI_HOME=" + filepath.Dir(folder)}
	}
	return how
}

// Blocked reads the dialogs about trust and logging in.
func (Launch) Blocked(capture pane.Capture) (program.StartupDialog, bool) {
	return screen.Startup(capture)
}
