package claude

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// processName is the client's, whether it is the native program or runs under node.
const processName = "claude"

const sessionVariable = "CLAUDE_CODE_SESSION_ID"

// Client reads the hook's environment and ancestors.
func (events) Client(event *program.Event) program.Client {
	process := findProcess(event.SessionID)
	entry := os.Getenv("CLAUDE_CODE_ENTRYPOINT")
	// An old client that another one started keeps its parent's entry point.
	nested := process.Name == processName && !process.Foreground
	headless := entry != "" && entry != "cli" || nested
	client := program.Client{
		Process: process.ID, ProjectDir: os.Getenv("CLAUDE_PROJECT_DIR"),
		Headless: headless, LostTerminal: entry == "cli" && headless, OwnsPane: !headless,
		// A subagent's dialog is hidden until the hook exits, and a headless run hangs.
		HookMayWait: entry == "cli" && !headless && event.Subagent == nil,
	}
	if describeJob(&client, event); client.OwnsPane && os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0" {
		client.Teammate = teammateName(process.PID)
	}
	return client
}

// teammateName is empty unless a lead started the process.
func teammateName(pid int) string {
	args, _ := proc.CommandLine(pid)
	if at := slices.Index(args, "--agent-name"); at >= 0 && at+1 < len(args) && slices.Contains(args, "--parent-session-id") {
		if names.Check(args[at+1]) != nil {
			return "teammate"
		}
		return args[at+1]
	}
	return ""
}

func (events) IsClient(process proc.Info) bool { return process.Name == processName }

func findProcess(sessionID string) proc.Info {
	// An old client sets neither variable, and passes on those of the client that started it.
	if pid, err := strconv.Atoi(os.Getenv("CLAUDE_PID")); err == nil {
		if own := os.Getenv(sessionVariable); own == "" || own == sessionID {
			if info, running := proc.Lookup(pid); running {
				return info
			}
			return proc.Info{ID: proc.ID{PID: pid}}
		}
	}
	const maxShells = 3
	shells := 0
	for info := range proc.Lineage(os.Getppid()) {
		if info.Name == processName {
			return info
		}
		if shells++; shells > maxShells || !strings.HasSuffix(info.Name, "sh") {
			break
		}
	}
	return proc.Info{}
}

func (events) SessionFromEnv() string { return os.Getenv(sessionVariable) }

func (events) OwnsVariable(name string) bool {
	for _, users := range []string{"CLAUDE_CONFIG_DIR", "CLAUDE_SMS_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_DISABLE_"} {
		if strings.HasPrefix(name, users) {
			return false
		}
	}
	return strings.HasPrefix(name, "CLAUDE")
}
