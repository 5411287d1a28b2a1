package proc

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Lookup describes a running process; a zombie is not running.
func Lookup(pid int) (Info, bool) {
	// When a later thread replaces the program, it takes the first one's place. A look in that instant fails, and the next does not.
	if info, running := readStat(pid); running {
		return info, true
	}
	return readStat(pid)
}

func readStat(pid int) (Info, bool) {
	// Raw calls: every hook does this, and os.ReadFile makes three times as many.
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/stat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return Info{}, false
	}
	defer syscall.Close(fd)
	var buffer [1024]byte
	n, err := syscall.Read(fd, buffer[:])
	if err != nil {
		return Info{}, false
	}
	stat := string(buffer[:n])
	open, shut := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	// Places after the name, from proc(5).
	const state, parent, group, foregroundGroup, threads, startTime = 0, 1, 2, 5, 17, 19
	fields := strings.Fields(stat[shut+1:])
	if open < 0 || shut < open || len(fields) <= startTime {
		return Info{}, false
	}
	// The state is that of the first thread, which may have ended before the others.
	if fields[state] == "X" || fields[state] == "Z" && (fields[threads] == "1" || fields[threads] == "0") {
		return Info{}, false
	}
	info := Info{
		ID:         ID{PID: pid},
		Name:       stat[open+1 : shut],
		Foreground: fields[group] == fields[foregroundGroup] && fields[state] != "T",
		Stopped:    fields[state] == "T",
	}
	info.Parent, _ = strconv.Atoi(fields[parent])
	info.Start, _ = strconv.ParseUint(fields[startTime], 10, 64)
	return info, true
}

// CommandLine is a process's arguments and environment, or nothing where they may not be read.
func CommandLine(pid int) (args, environment []string) {
	cmdline, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	environ, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return splitNul(string(cmdline)), splitNul(string(environ))
}
