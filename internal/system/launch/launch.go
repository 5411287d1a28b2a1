// Package launch wakes the relay, and starts it when none runs.
package launch

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/registry"
)

// Poke tells the relay that the spool has news, without waiting for it.
func Poke(dirs paths.Dirs, programs program.List) error {
	if knock(dirs.Socket()) {
		return nil
	}
	return Start(dirs, programs)
}

// Start starts a relay unless one holds the lock. That one is starting, and will read the spool,
// or leaving, and looks at the spool once more after it lets go.
func Start(dirs paths.Dirs, programs program.List) error {
	if Held(dirs) {
		return nil
	}
	cli, err := install.Beside(install.CLI)
	if err != nil {
		return err
	}
	cmd := exec.Command(cli, "serve", "--on-demand")
	cmd.Env, cmd.Dir = Environment(programs), "/"
	keepDescriptors()
	return proc.StartDetached(cmd)
}

// Revive starts a relay in place of one that was killed. One that was stopped has removed its socket.
func Revive(dirs paths.Dirs, programs program.List) error {
	if _, err := os.Stat(dirs.Socket()); err == nil {
		return Start(dirs, programs)
	}
	return nil
}

// Held is true while a relay holds the state folder's lock.
func Held(dirs paths.Dirs) bool {
	// Shared, so that two who only look do not take each other for a relay.
	lock := flock.New(dirs.RelayLock(), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Environment is this process's, without what belongs to its pane and its agent.
func Environment(programs program.List) []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return isOfPane(name) || programs.OwnsVariable(name) || isAgentSetting(name)
	})
}

func isOfPane(name string) bool {
	switch name {
	case "TMUX", "TMUX_PANE", "ZELLIJ", "ZELLIJ_SESSION_NAME", "ZELLIJ_PANE_ID", "WEZTERM_PANE", "KITTY_WINDOW_ID",
		"ITERM_SESSION_ID", "WINDOWID", "OPENCLAW_SHELL", "PWD", "OLDPWD":
		return true
	}
	return false
}

func isAgentSetting(name string) bool {
	key, ours := strings.CutPrefix(name, "WAKERELAY_")
	return ours && (key == "OFF" || key == "CHILD" || key == "AGENT" || slices.Contains(registry.SettingKeys(), strings.ToLower(key)))
}
