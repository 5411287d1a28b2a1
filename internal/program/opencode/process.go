package opencode

import (
	"os"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// Switches are those of OpenCode's options that take no value.
const Switches = "--print-logs --pure --mdns -c --continue --fork --auto --mini --no-replay"

// Client is the hook's parent, because the plugin starts the hook with no shell.
func (ev events) Client(*program.Event) program.Client {
	process, _ := proc.Lookup(os.Getppid())
	if !ev.IsClient(process) {
		return program.Client{HookMayWait: true}
	}
	client := program.Client{Process: process.ID}
	switch args, _ := proc.CommandLine(process.PID); subcommand(args) {
	case "run", "github":
		client.Headless = true
	case "serve", "web", "acp":
		// A server's pane is not that of the clients that attach to it.
		client.Shared, client.Detached = true, true
	default:
		client.OwnsPane, client.Headless, client.LostTerminal = process.Foreground, !process.Foreground, !process.Foreground
	}
	client.HookMayWait = !client.Headless
	return client
}

// subcommand is the first word that belongs to no option. It may also be the project's folder.
func subcommand(commandLine []string) string {
	for i := 1; i < len(commandLine); i++ {
		word := commandLine[i]
		if !strings.HasPrefix(word, "-") {
			return word
		}
		if !strings.Contains(word, "=") && !slices.Contains(strings.Fields(Switches), word) {
			i++
		}
	}
	return ""
}

// IsClient also knows the names that npm's package gives the program.
func (events) IsClient(process proc.Info) bool {
	return strings.TrimPrefix(strings.TrimSuffix(process.Name, ".exe"), ".") == Name
}

func (events) SessionFromEnv() string { return "" }

func (events) OwnsVariable(name string) bool { return name == "OPENCODE" || name == "OPENCODE_PID" }
