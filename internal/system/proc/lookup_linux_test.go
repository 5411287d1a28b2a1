package proc

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"testing"
)

// A pane's `wakerelay launch` becomes its agent in this way, while the relay watches it.
func TestAProcessRunsOnWhileOneOfItsThreadsReplacesItsProgram(t *testing.T) {
	const variable = "EXECS_LEFT"
	if left, err := strconv.Atoi(os.Getenv(variable)); err == nil && left > 0 {
		onLaterThread(func() { panic(syscall.Exec(os.Args[0], os.Args, []string{variable + "=" + strconv.Itoa(left-1)})) })
	} else if err == nil {
		_ = os.Stdout.Close()
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = []string{variable + "=20"}
	stdin, _ := child.StdinPipe()
	stdout, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = stdin.Close(), child.Wait() }()
	done := make(chan struct{})
	go func() { _, _ = stdout.Read(make([]byte, 1)); close(done) }()
	for info, _ := Lookup(child.Process.Pid); ; {
		if info.PID == 0 || info.Gone() {
			t.Fatal("it was taken for gone")
		}
		select {
		case <-done:
			return
		default:
		}
	}
}

// onLaterThread never returns.
func onLaterThread(do func()) {
	if runtime.LockOSThread(); syscall.Gettid() == os.Getpid() {
		go onLaterThread(do)
	} else {
		do()
	}
	select {}
}
