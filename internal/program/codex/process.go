package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// ValuedOptions are those of Codex's options that take the next word.
const ValuedOptions = `-c --config --enable --disable --remote --remote-auth-token-env --env -i --image -m --model --local-provider
	-p --profile -s --sandbox -C --cd --add-dir -a --ask-for-approval`

// role is what a process of Codex does.
type role int

const (
	// interactive is a client that runs its conversation by itself, as it does with --no-daemon.
	interactive role = iota + 1
	headless
	// server runs the conversations of other clients. Its environment is that of whichever client started it.
	server
)

// host is the process that runs this hook. It is zero when that could not be found.
type host struct {
	proc.Info
	role role
	args []string
}

func findHost() host {
	const maxShells = 3
	shells := 0
	for info := range proc.Lineage(os.Getppid()) {
		if (events{}).IsClient(info) {
			args, _ := proc.CommandLine(info.PID)
			return host{info, roleOf(args), args}
		}
		if shells++; shells > maxShells {
			break
		}
	}
	return host{}
}

func roleOf(commandLine []string) role {
	switch subcommand(commandLine) {
	case "exec", "e", "review":
		return headless
	case "app-server", "mcp-server":
		return server
	}
	if len(commandLine) == 0 {
		return server // Where a command line cannot be read, nothing shows that the process serves one conversation alone.
	}
	return interactive
}

// subcommand is the first word that belongs to no option. It may also be a prompt.
func subcommand(commandLine []string) string {
	for i := 1; i < len(commandLine) && commandLine[i] != "--"; i++ {
		if !strings.HasPrefix(commandLine[i], "-") {
			return commandLine[i]
		}
		if slices.Contains(strings.Fields(ValuedOptions), commandLine[i]) {
			i++
		}
	}
	return ""
}

// Client gives a pane only to a process that is in front at a terminal, and runs one conversation for that terminal.
func (events) Client(*program.Event) program.Client {
	h := findHost()
	client := program.Client{Process: h.ID, Headless: h.role == headless, Shared: h.role == server, Detached: h.role == server}
	switch {
	case h.role == interactive:
		client.OwnsPane, client.Headless, client.LostTerminal = h.Foreground, !h.Foreground, !h.Foreground
	case slices.Contains(h.args, "--managed-daemon"):
		client.Control = filepath.Join(Home(), "app-server-control", "app-server-control.sock")
	}
	return client
}

// IsClient also knows the names of the release archives' programs, such as codex-x86_64-unknown-linux-musl.
func (events) IsClient(process proc.Info) bool {
	return process.Name == Name || strings.HasPrefix(process.Name, "codex-x86_64") || strings.HasPrefix(process.Name, "codex-aarch64")
}

func (events) SessionFromEnv() string { return os.Getenv("CODEX_THREAD_ID") }

func (events) OwnsVariable(name string) bool {
	return name == "CODEX_THREAD_ID" || name == "CODEX_SESSION_ID" || name == "CODEX_CI" || strings.HasPrefix(name, "CODEX_SANDBOX")
}

// Home is the folder of Codex's settings and conversations.
func Home() string {
	if dir := os.Getenv("CODEX_HOME"); dir != "" {
		return dir
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(home, ".codex")
}

// asksInEveryMode is true if the user has turned on the feature that lets the model ask outside Plan mode.
func (h host) asksInEveryMode() bool {
	const feature = "default_mode_request_user_input"
	config, _ := os.ReadFile(filepath.Join(Home(), "config.toml"))
	return strings.Contains(strings.ReplaceAll(string(config), " ", ""), feature+"=true") ||
		slices.ContainsFunc(h.args, func(arg string) bool { return strings.Contains(arg, feature) })
}
