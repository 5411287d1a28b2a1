//go:build !darwin

package pane

import (
	"os"
	"strconv"
	"strings"
)

// terminalOf names a process's terminal, or is empty if that cannot be seen.
func terminalOf(pid int) string {
	const ttyNumber = 4 // its place after the name, from proc(5)
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= ttyNumber {
		return ""
	}
	return fields[ttyNumber]
}
