package focus

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func ttyOf(pid int) string {
	input, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/0", pid))
	if strings.HasPrefix(input, "/dev/pts/") || strings.HasPrefix(input, "/dev/tty") && input != "/dev/tty" {
		return input
	}
	return ""
}

func processes() []int {
	var pids []int
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
