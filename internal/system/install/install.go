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
