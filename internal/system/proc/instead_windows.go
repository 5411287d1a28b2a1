package proc

import (
	"os"
	"os/exec"
)

// RunInstead runs a program to its end on this process's console, since Windows cannot replace a process.
func RunInstead(program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
