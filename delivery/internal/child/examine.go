package child

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/registry"
)

// Examine says why a command could not run, if it could not.
func Examine(argv []string) []delivery.Finding {
	if _, err := locate(argv[0]); err != nil {
		return []delivery.Finding{{Problem: true, Summary: err.Error(), Remedy: "install it, or give its whole path in `command`"}}
	}
	if cause := savedOnWindows(argv); cause != "" {
		return []delivery.Finding{{Problem: true, Summary: cause, Remedy: "save it again, or run dos2unix on it"}}
	}
	return nil
}

// locate finds a program as Command does.
func locate(program string) (string, error) {
	if program = registry.ExpandHome(program); filepath.Base(program) != program {
		program = fromHome(program)
	}
	return exec.LookPath(program)
}

func fromHome(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	home, _ := os.UserHomeDir()
	return filepath.Join(home, path)
}

// savedOnWindows names what a Windows editor did to a command's script, if anything.
// The system's own errors for it, such as "no such file", point the wrong way.
func savedOnWindows(argv []string) (cause string) {
	script, _ := locate(argv[0])
	givenToShell := len(argv) > 1 && slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh"}, filepath.Base(argv[0]))
	if givenToShell {
		script = fromHome(argv[1])
	}
	switch line := firstLine(script); {
	case strings.HasPrefix(line, "\ufeff#!"):
		return script + " starts with a byte order mark (BOM); save it as UTF-8 without one, with LF line endings"
	case strings.HasPrefix(line, "\xff\xfe#"), strings.HasPrefix(line, "\xfe\xff\x00#"):
		return script + " is saved as UTF-16; save it as UTF-8, with LF line endings"
	case strings.HasSuffix(line, "\r\n") && (givenToShell || strings.HasPrefix(line, "#!")):
		return script + " has Windows line endings (CRLF); save it with LF"
	}
	return ""
}

func firstLine(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadSlice('\n') // a longer line than the buffer is cut
	return string(line)
}
