// Package install knows the programs: their version, and where each finds the others.
package install

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Version is set by the Makefile.
var Version = "dev"

// The programs' names.
const (
	CLI  = "wakerelay"
	Hook = "wakerelay-hook"
	Hub  = "wakerelay-hub"
)

// ObstaclesCommand is the hidden command by which the hook asks the CLI what keeps wakes from being delivered.
const ObstaclesCommand = "obstacles"

// ConfigNotice is what either program has a starting agent show about a faulty config.
const ConfigNotice = "wakerelay's config has a mistake, so wakes may not be delivered. Run `wakerelay config check`."

// Beside is the path of a program in this one's folder.
func Beside(program string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	return filepath.Join(filepath.Dir(strings.TrimSuffix(self, " (deleted)")), program), nil
}
