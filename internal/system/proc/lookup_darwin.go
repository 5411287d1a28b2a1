package proc

import "golang.org/x/sys/unix"

// Lookup describes a running process; a zombie is not running.
func Lookup(pid int) (Info, bool) {
	const stopped, zombie = 4, 5 // SSTOP and SZOMB in sys/proc.h
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(k.Proc.P_pid) != pid || k.Proc.P_stat == zombie {
		return Info{}, false
	}
	return Info{
		ID:         ID{PID: pid, Start: uint64(k.Proc.P_starttime.Nano())},
		Parent:     int(k.Eproc.Ppid),
		Name:       unix.ByteSliceToString(k.Proc.P_comm[:]),
		Foreground: k.Eproc.Pgid == k.Eproc.Tpgid && k.Proc.P_stat != stopped,
	}, true
}
