// Package install knows the two programs: their version, and where each finds the other.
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
)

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
