package pane

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// terminalOf names a process's terminal, or is empty if that cannot be seen.
func terminalOf(pid int) string {
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return ""
	}
	return strconv.Itoa(int(k.Eproc.Tdev))
}
