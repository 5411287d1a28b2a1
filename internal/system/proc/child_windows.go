package proc

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// KillGroup ends a Command and all that it started.
func KillGroup(leader *os.Process) error { return leader.Kill() }

// GroupRuns is false: Windows has no process groups to ask about.
func GroupRuns(*os.Process) bool { return false }

// Become starts program in this process's place; the caller then exits.
func Become(program string) error { return StartDetached(exec.Command(program, os.Args[1:]...)) }
