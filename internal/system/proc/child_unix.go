//go:build unix

package proc

import (
	"os"
	"syscall"
)

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// KillGroup ends a Command and all that it started.
func KillGroup(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGKILL) }

func askGroupToEnd(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGTERM) }

// GroupRuns is true while anything that a Command started still runs.
func GroupRuns(leader *os.Process) bool { return syscall.Kill(-leader.Pid, 0) == nil }

// Exists is far cheaper than Lookup, but is also true of a zombie and of a pid that has been reused.
func Exists(pid int) bool { return syscall.Kill(pid, 0) == nil }

// Become replaces this process with program.
func Become(program string) error { return syscall.Exec(program, os.Args, os.Environ()) }
