//go:build unix

package launch

import (
	"errors"
	"syscall"
)

// knock connects and hangs up. It uses system calls, which keeps package net out of the hook.
func knock(socket string) bool {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(fd)
	// A relay that is stopped or swamped must not hold the agent.
	if syscall.SetNonblock(fd, true) != nil {
		return false
	}
	err = syscall.Connect(fd, &syscall.SockaddrUnix{Name: socket})
	return err == nil || errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EINPROGRESS)
}

// keepDescriptors keeps the relay from inheriting a pipe that the agent waits to see closed.
func keepDescriptors() {
	for fd := 3; fd < 256; fd++ {
		syscall.CloseOnExec(fd)
	}
}
