package proc

import (
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Lookup describes a running process.
func Lookup(pid int) (Info, bool) {
	const stillActive = 259
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return Info{}, false
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // a query handle
	var code uint32
	var created, unused windows.Filetime
	if windows.GetExitCodeProcess(handle, &code) != nil || code != stillActive ||
		windows.GetProcessTimes(handle, &created, &unused, &unused, &unused) != nil {
		return Info{}, false
	}
	info := Info{ID: ID{PID: pid, Start: uint64(created.Nanoseconds())}, Foreground: true}
	var basic windows.PROCESS_BASIC_INFORMATION
	if windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil) == nil {
		info.Parent = int(basic.InheritedFromUniqueProcessId)
	}
	var image [windows.MAX_PATH]uint16
	size := uint32(len(image))
	if windows.QueryFullProcessImageName(handle, 0, &image[0], &size) == nil {
		info.Name = strings.TrimSuffix(filepath.Base(windows.UTF16ToString(image[:size])), ".exe")
	}
	return info, true
}

// CommandLine is nothing: Windows keeps another process's arguments and environment in that process's memory.
func CommandLine(int) (args, environment []string) { return nil, nil }
