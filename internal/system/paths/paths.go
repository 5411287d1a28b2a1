// Package paths says where wakerelay keeps its configuration and state.
package paths

import (
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
)

// Dirs is one user's pair of wakerelay folders.
type Dirs struct {
	Config string
	State  string
}

// FromEnv follows the XDG variables, which count only when absolute.
func FromEnv() (Dirs, error) {
	config, err := base("XDG_CONFIG_HOME", ".config")
	if err != nil {
		return Dirs{}, err
	}
	state, err := base("XDG_STATE_HOME", ".local/state")
	return Dirs{Config: config, State: state}, err
}

func base(variable, underHome string) (string, error) {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "wakerelay"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("set HOME or %s: %w", variable, err)
	}
	return filepath.Join(home, underHome, "wakerelay"), nil
}

// ConfigFile is the user's configuration.
func (d Dirs) ConfigFile() string { return filepath.Join(d.Config, "config.toml") }

// Spool holds the events that hooks stored and the relay has not yet read.
func (d Dirs) Spool() string { return filepath.Join(d.State, "spool") }

// Sessions holds the hook's memory of each session.
func (d Dirs) Sessions() string { return filepath.Join(d.State, "sessions") }

// Mailboxes holds the files through which waiting hooks get their answers.
func (d Dirs) Mailboxes() string { return filepath.Join(d.State, "mailboxes") }

// Cursors holds the positions of `wait --cursor`.
func (d Dirs) Cursors() string { return filepath.Join(d.State, "cursors") }

// Commands holds a note of each destination's command that is running.
func (d Dirs) Commands() string { return filepath.Join(d.State, "commands") }

// SetAside holds damaged files, which are never deleted.
func (d Dirs) SetAside() string { return filepath.Join(d.State, "set-aside") }

// Journal is the SQLite database.
func (d Dirs) Journal() string { return filepath.Join(d.State, "journal.db") }

// Log is the size-capped log of the hook and the relay.
func (d Dirs) Log() string { return filepath.Join(d.State, "wakerelay.log") }

// ConfigSeen is an empty file that exists while the config file does. ConfigAway is its name once that has gone.
func (d Dirs) ConfigSeen() string { return filepath.Join(d.State, "config-v1.seen") }

// ConfigAway has the time at which the config file was first missed.
func (d Dirs) ConfigAway() string { return filepath.Join(d.State, "config-v1.away") }

// RelayLock is held by the one relay of this state folder.
func (d Dirs) RelayLock() string { return filepath.Join(d.State, "relay.lock") }

// StandbyLock is held by a relay that waits for the state folder to be writable again.
func (d Dirs) StandbyLock() string { return filepath.Join(d.Overflow(), "standby.lock") }

// maxSocketPath fits sockaddr_un on every supported system.
const maxSocketPath = 100

// Socket is where the relay listens.
func (d Dirs) Socket() string {
	if path := filepath.Join(d.State, "relay.sock"); len(path) <= maxSocketPath {
		return path
	}
	return filepath.Join(d.Overflow(), "relay.sock")
}

// Overflow stands in for the state folder when that is full, read-only, or too deep for a socket.
// It ignores TMPDIR, on which a hook and a relay may disagree.
func (d Dirs) Overflow() string {
	root := "/tmp"
	if runtime.GOOS == "windows" {
		root = os.TempDir()
	}
	sum := md5.Sum([]byte(d.State))
	return filepath.Join(root, "wakerelay-"+strconv.Itoa(os.Getuid())+"-"+hex.EncodeToString(sum[:8]))
}
