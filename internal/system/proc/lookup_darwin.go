package proc

import "golang.org/x/sys/unix"

// Lookup describes a running process; a zombie is not running.
func Lookup(pid int) (Info, bool) {
	const stopped, zombie = 4, 5 // SSTOP and SZOMB in sys/proc.h
	k, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(k.Proc.P_pid) != pid || k.Proc.P_stat == zombie {
		return Info{}, false
	}
	args, _ := CommandLine(pid)
	return Info{
		ID:         ID{PID: pid, Start: uint64(k.Proc.P_starttime.Nano())},
		Parent:     int(k.Eproc.Ppid),
		Name:       calledAs(args, unix.ByteSliceToString(k.Proc.P_comm[:])),
		Foreground: k.Eproc.Pgid == k.Eproc.Tpgid && k.Proc.P_stat != stopped,
		Stopped:    k.Proc.P_stat == stopped,
	}, true
}

// CommandLine is a process's arguments and environment, or nothing where they may not be read.
func CommandLine(pid int) (args, environment []string) {
	data, _ := unix.SysctlRaw("kern.procargs2", pid)
	return parseProcargs(data)
}
