package pane

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// FromEnv names the pane that this process runs in. Capture completes a tmux reference.
func FromEnv(agent proc.ID) (Ref, bool) {
	tmux, inTmux := tmuxFromEnv()
	zellij, inZellij := zellijFromEnv()
	if !inZellij || inTmux && !zellijIsNearer(cmp.Or(agent.PID, os.Getpid()), tmux.ServerPID) {
		return tmux, inTmux
	}
	// Found now, because a capture of an unfocused pane fails and the relay's PATH may differ.
	zellij.Program, _ = exec.LookPath(Zellij)
	return zellij, true
}

// tmuxFromEnv reads TMUX, which is "socket,server pid,session index"; the socket's path may hold commas.
func tmuxFromEnv() (Ref, bool) {
	fields, id := strings.Split(os.Getenv("TMUX"), ","), os.Getenv("TMUX_PANE")
	if number, marked := strings.CutPrefix(id, "%"); len(fields) < 3 || !marked || !isNumber(number) {
		return Ref{}, false
	}
	socket := strings.Join(fields[:len(fields)-2], ",")
	server, err := strconv.Atoi(fields[len(fields)-2])
	if err != nil || socket == "" {
		return Ref{}, false
	}
	return Ref{Kind: Tmux, Socket: socket, ServerPID: server, ID: id}, true
}

func zellijFromEnv() (Ref, bool) {
	_, inside := os.LookupEnv("ZELLIJ")
	session, id := os.Getenv("ZELLIJ_SESSION_NAME"), strings.TrimPrefix(os.Getenv("ZELLIJ_PANE_ID"), terminalPrefix)
	if !inside || session == "" || !isNumber(id) {
		return Ref{}, false
	}
	return Ref{Kind: Zellij, Socket: zellijSockets(), Session: session, ID: terminalPrefix + id}, true
}

// zellijSockets is the folder that zellij picks in this environment.
func zellijSockets() string {
	if dir := os.Getenv("ZELLIJ_SOCKET_DIR"); dir != "" {
		return dir
	}
	if dir := os.Getenv("XDG_RUNTIME_DIR"); runtime.GOOS == "linux" && filepath.IsAbs(dir) {
		return filepath.Join(dir, "zellij")
	}
	return filepath.Join(os.TempDir(), "zellij-"+strconv.Itoa(os.Getuid()))
}

// zellijIsNearer tells which server holds a process, as the inner one passes on the outer one's variables.
func zellijIsNearer(pid, tmuxServer int) bool {
	for ancestor := range proc.Lineage(pid) {
		if ancestor.PID == tmuxServer {
			return false
		}
		if isZellij(ancestor) {
			return true
		}
	}
	return false
}

// isZellij allows for wrapped names, such as Nix's ".zellij-wrapped".
func isZellij(process proc.Info) bool { return strings.Contains(process.Name, Zellij) }

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
