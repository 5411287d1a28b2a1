package focus

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func ttyOf(pid int) string {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || info.Eproc.Tdev == -1 {
		return ""
	}
	path := fmt.Sprintf("/dev/ttys%03d", unix.Minor(uint64(info.Eproc.Tdev)))
	var device unix.Stat_t
	if unix.Stat(path, &device) != nil || device.Rdev != info.Eproc.Tdev {
		return ""
	}
	return path
}

func processes() []int {
	var pids []int
	found, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, info := range found {
		pids = append(pids, int(info.Proc.P_pid))
	}
	return pids
}
