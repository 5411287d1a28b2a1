package claude

import (
	"os"
	"strconv"
	"strings"

	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// processName is the client's, whether it is the native program or runs under node.
const processName = "claude"

// Client is the Claude Code that runs this hook.
type Client struct {
	// Process is zero when it could not be found.
	Process proc.ID
	// Headless has no terminal of its own, though it may have inherited a pane's variables.
	Headless bool
	// LostTerminal is set where only the lack of a terminal says Headless, as it also does when a pane is killed.
	LostTerminal bool
	// ShowsDialogs is true only where a dialog is known to stay usable while a hook waits.
	ShowsDialogs bool
	ProjectDir   string
}

// FindClient reads the hook's environment and ancestors.
func FindClient(sessionID string) Client {
	process := findProcess(sessionID)
	entry := os.Getenv("CLAUDE_CODE_ENTRYPOINT")
	// An old client that another one started keeps its parent's entry point.
	nested := IsClient(process) && !process.Foreground
	client := Client{Process: process.ID, Headless: entry != "" && entry != "cli" || nested, ProjectDir: os.Getenv("CLAUDE_PROJECT_DIR")}
	client.ShowsDialogs, client.LostTerminal = entry == "cli" && !client.Headless, entry == "cli" && client.Headless
	return client
}

// IsClient is true for a Claude Code process.
func IsClient(process proc.Info) bool { return process.Name == processName }

func findProcess(sessionID string) proc.Info {
	// An old client sets neither variable, and passes on those of the client that started it.
	if pid, err := strconv.Atoi(os.Getenv("CLAUDE_PID")); err == nil {
		if own := SessionFromEnv(); own == "" || own == sessionID {
			if info, running := proc.Lookup(pid); running {
				return info
			}
			return proc.Info{ID: proc.ID{PID: pid}}
		}
	}
	const maxShells = 3
	shells := 0
	for info := range proc.Lineage(os.Getppid()) {
		if IsClient(info) {
			return info
		}
		if shells++; shells > maxShells || !strings.HasSuffix(info.Name, "sh") {
			break
		}
	}
	return proc.Info{}
}

// SessionFromEnv is the session whose hook or tool this process is, where the client says.
func SessionFromEnv() string { return os.Getenv("CLAUDE_CODE_SESSION_ID") }

// OwnsVariable is true for a variable that a client sets for its children, as against the user's own settings for it.
func OwnsVariable(name string) bool {
	for _, users := range []string{"CLAUDE_CONFIG_DIR", "CLAUDE_SMS_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_DISABLE_"} {
		if strings.HasPrefix(name, users) {
			return false
		}
	}
	return strings.HasPrefix(name, "CLAUDE")
}
