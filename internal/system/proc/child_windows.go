package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// KillGroup ends a Command and all that it started. Kill alone would spare the program behind a .cmd file.
func KillGroup(leader *os.Process) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	system, _ := windows.GetSystemDirectory()
	taskkill := exec.CommandContext(ctx, system+`\taskkill.exe`, "/T", "/F", "/PID", strconv.Itoa(leader.Pid))
	taskkill.SysProcAttr = ownSession()
	ended := false
	// While the handle is open, Windows gives the pid to no other process.
	_ = leader.WithHandle(func(uintptr) { ended = taskkill.Run() == nil })
	if ended {
		return nil
	}
	return leader.Kill()
}

// askGroupToEnd fails, because Windows has no signal for a program without a console.
func askGroupToEnd(*os.Process) error { return errors.ErrUnsupported }

// GroupRuns is true while a Command itself runs. Once it has ended, Windows no longer tells what it started.
func GroupRuns(leader *os.Process) (runs bool) {
	_ = leader.WithHandle(func(handle uintptr) {
		state, _ := windows.WaitForSingleObject(windows.Handle(handle), 0)
		runs = state == uint32(windows.WAIT_TIMEOUT)
	})
	return runs
}

// Exists is also true of a pid that has been reused.
func Exists(pid int) bool {
	_, running := Lookup(pid)
	return running
}

// Become starts program in this process's place; the caller then exits.
func Become(program string) error { return StartDetached(exec.Command(program, os.Args[1:]...)) }
