//go:build unix

package proc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Begin starts a program that ends in a moment, and the result waits for its output, for at most limit.
// It is for the hook, where the threads and goroutines of os/exec would take a core from the program.
// A failure returns what the program said. Output that comes to lastLine is complete: that is left off,
// and the program's exit is not waited for.
func Begin(lastLine, program string, args ...string) Awaited {
	pid, out, said, err := spawn(program, args)
	return func(limit time.Duration) (stdout, stderr []byte, _ error) {
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", program, err)
		}
		defer syscall.Close(out)
		defer syscall.Close(said)
		deadline, end := time.Now().Add(limit), []byte(lastLine+"\n")
		stdout, err := readUntil(out, end, deadline)
		if whole, complete := bytes.CutSuffix(stdout, end); complete {
			time.AfterFunc(time.Second, func() { reap(pid) }) // Most hooks have left by then.
			return whole, nil, nil
		}
		if err != nil {
			_ = syscall.Kill(-pid, syscall.SIGKILL)
		}
		if status := reap(pid); err == nil && status.ExitStatus() != 0 {
			stderr, _ = readUntil(said, []byte("\n"), deadline)
			err = fmt.Errorf("exit status %d", status.ExitStatus())
		}
		return stdout, stderr, err
	}
}

// spawn returns the pipes on which the program's stdout and stderr can be read.
func spawn(program string, args []string) (pid, stdout, stderr int, err error) {
	null, err := syscall.Open(os.DevNull, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0, 0, 0, err
	}
	defer syscall.Close(null)
	out, outErr := pipe()
	said, saidErr := pipe()
	defer syscall.Close(out[1])
	defer syscall.Close(said[1])
	if err = errors.Join(outErr, saidErr); err == nil {
		pid, err = syscall.ForkExec(program, append([]string{program}, args...), &syscall.ProcAttr{
			Env: os.Environ(), Files: []uintptr{uintptr(null), uintptr(out[1]), uintptr(said[1])}, Sys: &syscall.SysProcAttr{Setpgid: true},
		})
	}
	if err != nil {
		_, _ = syscall.Close(out[0]), syscall.Close(said[0])
	}
	return pid, out[0], said[0], err
}

// pipe keeps its ends from other children. After a failure both are -1.
func pipe() (ends [2]int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := syscall.Pipe(ends[:]); err != nil {
		return [2]int{-1, -1}, err
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return ends, nil
}

// readUntil reads until the data ends in end, or the pipe is closed.
func readUntil(fd int, end []byte, deadline time.Time) (data []byte, err error) {
	for !bytes.HasSuffix(data, end) {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(max(time.Until(deadline).Milliseconds(), 0)))
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if err != nil || ready == 0 {
			return data, cmp.Or(err, context.DeadlineExceeded)
		}
		data = slices.Grow(data, 8<<10)
		n, err := syscall.Read(fd, data[len(data):cap(data)])
		if n <= 0 {
			return data, err
		}
		data = data[:len(data)+n]
	}
	return data, nil
}

func reap(pid int) (status syscall.WaitStatus) {
	for {
		if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return status
		}
	}
}
