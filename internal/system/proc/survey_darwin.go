package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

func readBoot() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

// Children lists the processes that pid has started.
func Children(pid int) (children []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", unix.Getuid())
	for i := range all {
		if int(all[i].Eproc.Ppid) == pid {
			children = append(children, int(all[i].Proc.P_pid))
		}
	}
	return children
}

// Folder is empty, because macOS tells a process's working folder only through its C library.
func Folder(int) string { return "" }

// Age is how long ago the process was started.
func (id ID) Age() time.Duration { return time.Since(time.Unix(0, int64(id.Start))) }
