//go:build unix

package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

// Output runs a program that ends in a moment, until ctx's deadline. It is for the hook, where os/exec's
// probe of the kernel and its goroutines would be felt. A failure returns what the program said.
// Output that comes to lastLine is complete: that is left off, and the program's exit is not waited for.
func Output(ctx context.Context, lastLine, program string, args ...string) (stdout, stderr []byte, err error) {
	var ends [5]*os.File
	defer func() {
		for _, end := range ends {
			_ = end.Close()
		}
	}()
	var errs [3]error
	ends[0], errs[0] = os.Open(os.DevNull)
	ends[3], ends[1], errs[1] = os.Pipe()
	ends[4], ends[2], errs[2] = os.Pipe()
	if err := errors.Join(errs[0], errs[1], errs[2], ctx.Err()); err != nil {
		return nil, nil, err
	}
	pid, err := syscall.ForkExec(program, append([]string{program}, args...), &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{ends[0].Fd(), ends[1].Fd(), ends[2].Fd()}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", program, err)
	}
	_, _ = ends[1].Close(), ends[2].Close()
	deadline, _ := ctx.Deadline()
	_ = ends[3].SetReadDeadline(deadline) // a pipe always takes one
	for chunk := make([]byte, 16<<10); err == nil; {
		var n int
		n, err = ends[3].Read(chunk)
		stdout = append(stdout, chunk[:n]...)
		if whole, complete := bytes.CutSuffix(stdout, []byte(lastLine+"\n")); complete {
			go reap(pid)
			return whole, nil, nil
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	} else {
		_ = syscall.Kill(-pid, syscall.SIGKILL)
	}
	status := reap(pid)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, nil, context.DeadlineExceeded
	case err == nil && status.ExitStatus() != 0:
		said := make([]byte, 1024)
		_ = ends[4].SetReadDeadline(deadline)
		n, _ := ends[4].Read(said)
		return nil, said[:n], fmt.Errorf("exit status %d", status.ExitStatus())
	}
	return stdout, nil, err
}

func reap(pid int) (status syscall.WaitStatus) {
	for {
		if _, err := syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return status
		}
	}
}
