//go:build unix

package proc

import (
	"os"
	"syscall"
)

// RunInstead runs a program in this process's place, so that signals and the exit status are that program's.
func RunInstead(program string, args ...string) error {
	return syscall.Exec(program, append([]string{program}, args...), os.Environ())
}
