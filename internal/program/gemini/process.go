package gemini

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// SessionVariable is set for hooks, and ChildVariable for the commands that the agent runs.
const (
	SessionVariable = "GEMINI_SESSION_ID"
	ChildVariable   = "GEMINI_CLI"
)

// findProcess is the outer of the program's two processes, which starts the inner one again when a setting needs that.
func findProcess() (process proc.Info) {
	const maxShells = 3
	shells := 0
	for info := range proc.Lineage(os.Getppid()) {
		if (events{}).IsClient(info) {
			process = info
		} else if shells++; process.PID != 0 || shells > maxShells || !strings.HasSuffix(info.Name, "sh") {
			break
		}
	}
	return process
}

// outerWasKilled is true when only the inner process is left. That one was started with a channel to the outer.
func outerWasKilled() bool {
	_, env := proc.CommandLine(findProcess().PID)
	return slices.Contains(env, "GEMINI_CLI_NO_RELAUNCH=true") && slices.Contains(env, "NODE_CHANNEL_FD=3")
}

func (events) Client(*program.Event) program.Client {
	process := findProcess()
	client := program.Client{Process: process.ID, ProjectDir: os.Getenv("GEMINI_PROJECT_DIR"), OwnsPane: true}
	if process.PID != 0 {
		scripted := runsWithoutScreen(process.PID)
		client.Headless = scripted || !process.Foreground
		client.LostTerminal, client.OwnsPane = client.Headless && !scripted, !client.Headless
	}
	return client
}

// runsWithoutScreen follows the program's own rule, because no event marks a headless run.
func runsWithoutScreen(pid int) bool {
	args, env := proc.CommandLine(pid)
	if slices.Contains(env, "CI=true") || slices.Contains(env, "GITHUB_ACTIONS=true") {
		return true
	}
	for _, stream := range []string{"0", "1"} {
		// Only Linux has these links.
		if target, err := os.Readlink("/proc/" + strconv.Itoa(pid) + "/fd/" + stream); err == nil && !strings.HasPrefix(target, "/dev/pts/") && !strings.HasPrefix(target, "/dev/tty") {
			return true
		}
	}
	return slices.ContainsFunc(args, func(arg string) bool {
		option, _, _ := strings.Cut(arg, "=")
		return option == "-p" || option == "--prompt" || option == "--acp" || option == "--experimental-acp"
	})
}

// IsClient looks at the script that node runs. Newer versions of node name their process after its main thread.
func (events) IsClient(process proc.Info) bool {
	if process.Name != "node" && process.Name != "MainThread" && process.Name != "node-MainThread" {
		return false
	}
	args, _ := proc.CommandLine(process.PID)
	for i, arg := range args {
		if i > 0 && !strings.HasPrefix(arg, "-") {
			return strings.TrimSuffix(filepath.Base(arg), ".js") == Name || strings.Contains(arg, "/@google/gemini-cli/")
		}
	}
	return false
}

func (events) SessionFromEnv() string { return os.Getenv(SessionVariable) }

func (events) OwnsVariable(name string) bool {
	return slices.Contains([]string{SessionVariable, ChildVariable, "GEMINI_PROJECT_DIR", "GEMINI_PLANS_DIR", "GEMINI_CWD", "GEMINI_CLI_NO_RELAUNCH"}, name)
}
