// Package proc looks at other processes, and starts and ends children.
package proc

import "iter"

// ID names a process even after its pid has been reused.
type ID struct {
	PID   int    `json:"pid"`
	Start uint64 `json:"start"`
}

// Info describes a running process.
type Info struct {
	ID
	Parent int
	// Name is the name under which the program was started, without its folder or ".exe".
	Name string
	// Foreground is true when what is typed at the process's terminal goes to it.
	Foreground bool
	// Stopped is true after SIGSTOP or Ctrl-Z.
	Stopped bool
}

// Look finds the process, if it still runs.
func (id ID) Look() (Info, bool) {
	info, ok := Lookup(id.PID)
	return info, ok && info.Start == id.Start
}

// Gone is true for a known process that has ended.
func (id ID) Gone() bool {
	if id.PID == 0 {
		return false
	}
	_, running := id.Look()
	return !running
}

// Lineage yields pid, its parent, and so on up.
func Lineage(pid int) iter.Seq[Info] {
	// The bound ends a cycle of reused pids, which Windows allows.
	const maxDepth = 64
	return func(yield func(Info) bool) {
		for range maxDepth {
			info, ok := Lookup(pid)
			if !ok || !yield(info) || info.Parent == 0 {
				return
			}
			pid = info.Parent
		}
	}
}
