package proc

import "time"

// readBoot is empty: a process's ID has its start by the clock, so no later boot repeats it.
func readBoot() string { return "" }

// Children is nothing. Only the search for agents in panes needs it, and Windows has no panes.
func Children(int) []int { return nil }

// Folder is empty: Windows keeps another process's working folder in that process's memory.
func Folder(int) string { return "" }

// Age is how long ago the process was started.
func (id ID) Age() time.Duration { return time.Since(time.Unix(0, int64(id.Start))) }
