package proc

import (
	"os"
	"strconv"
	"strings"
	"time"
)

func readBoot() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

// Children lists the processes that pid has started.
func Children(pid int) (children []int) {
	dir := "/proc/" + strconv.Itoa(pid) + "/task/"
	threads, _ := os.ReadDir(dir)
	for _, thread := range threads {
		listed, _ := os.ReadFile(dir + thread.Name() + "/children")
		for word := range strings.FieldsSeq(string(listed)) {
			if child, err := strconv.Atoi(word); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

// Folder is a process's working folder, or empty where that cannot be seen.
func Folder(pid int) string {
	folder, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/cwd")
	return folder
}

// Age is how long ago the process was started.
func (id ID) Age() time.Duration {
	const tick = 10 * time.Millisecond // USER_HZ is 100 on every platform that Go supports.
	uptime, _ := os.ReadFile("/proc/uptime")
	seconds, _, _ := strings.Cut(string(uptime), " ")
	up, _ := time.ParseDuration(seconds + "s")
	return up - time.Duration(id.Start)*tick
}
