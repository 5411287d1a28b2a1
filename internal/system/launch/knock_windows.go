package launch

import "syscall"

// knock connects and hangs up. It uses system calls, which keeps package net out of the hook.
func knock(socket string) bool {
	const winsock22 = 0x202
	var data syscall.WSAData
	if syscall.WSAStartup(winsock22, &data) != nil {
		return false
	}
	handle, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return false
	}
	defer syscall.Closesocket(handle) //nolint:errcheck // nothing was written
	return syscall.Connect(handle, &syscall.SockaddrUnix{Name: socket}) == nil
}

// keepDescriptors does nothing: on Windows a child inherits only the handles that it is given.
func keepDescriptors() {}
