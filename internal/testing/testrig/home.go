package testrig

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// Home is one scratch user. When the test ends, so does every process that has its HOME.
type Home struct {
	T testing.TB
	// Root holds Dir (HOME), Project (the working folder), and Path, which comes first in PATH.
	Root, Dir, Project, Path string
	Dirs                     paths.Dirs
	Env                      []string

	model *Model
}

// NewHome makes a user with no config, and the built programs on PATH.
func NewHome(t testing.TB) *Home {
	t.Helper()
	h := NewBareHome(t)
	h.Setenv("PATH", h.Path+":"+Bin(t)+":/usr/local/bin:/usr/bin:/bin")
	return h
}

// NewBareHome is NewHome without the built programs.
func NewBareHome(t testing.TB) *Home {
	t.Helper()
	// Not t.TempDir, whose long names do not fit a socket path.
	root, err := os.MkdirTemp("/tmp", "wr")
	if err != nil {
		t.Fatal(err)
	}
	h := &Home{T: t, Root: root, Dir: root + "/home", Project: root + "/project", Path: root + "/path"}
	h.Dirs = paths.Dirs{Config: h.Dir + "/.config/wakerelay", State: h.Dir + "/.local/state/wakerelay"}
	h.Env = []string{
		"HOME=" + h.Dir, "PATH=" + h.Path + ":/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8", "TERM=xterm-256color",
		"SHELL=/bin/bash", "TMUX_TMPDIR=" + root + "/run", "XDG_RUNTIME_DIR=" + root + "/run",
	}
	if coverDir() != "" {
		h.Setenv("GOCOVERDIR", coverDir())
	}
	if racing() {
		h.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+root+"/race")
	}
	t.Cleanup(h.clean)
	for _, dir := range []string{h.Dir, h.Project, h.Path, root + "/run"} {
		h.check(os.Mkdir(dir, 0o700))
	}
	return h
}

func (h *Home) check(err error) {
	h.T.Helper()
	if err != nil {
		h.T.Fatal(err)
	}
}

// Setenv sets a variable for whatever is started from now on.
func (h *Home) Setenv(name, value string) {
	h.Env = slices.DeleteFunc(h.Env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	h.Env = append(h.Env, name+"="+value)
}

// Write replaces a file in one step, making its folders. A script, by its "#!", can be run.
func (h *Home) Write(path, content string) string {
	h.T.Helper()
	h.check(os.MkdirAll(filepath.Dir(path), 0o700))
	if strings.HasPrefix(content, "#!") {
		// Another process writes it: a child forked by a parallel test would inherit our descriptor, and running it would fail.
		write := exec.Command("sh", "-c", `cat >"$1" && chmod 700 "$1"`, "sh", path+".new")
		write.Stdin = strings.NewReader(content)
		h.check(write.Run())
	} else {
		h.check(os.WriteFile(path+".new", []byte(content), 0o600))
	}
	h.check(os.Rename(path+".new", path))
	return path
}

// Read is a file's content, or "" while it does not exist.
func (h *Home) Read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// Script puts a shell script on PATH, and returns its path.
func (h *Home) Script(name, body string) string {
	h.T.Helper()
	return h.Write(filepath.Join(h.Path, name), "#!/bin/sh\n"+body+"\n")
}

// Config writes config.toml.
func (h *Home) Config(content string) {
	h.T.Helper()
	h.Write(h.Dirs.ConfigFile(), content)
}

// Command prepares a program as this user would start it, from their PATH, in Project.
func (h *Home) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command("/usr/bin/env", append([]string{program}, args...)...)
	cmd.Env, cmd.Dir = slices.Clone(h.Env), h.Project
	return cmd
}

// Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Exec runs cmd to its end.
func (h *Home) Exec(cmd *exec.Cmd) Result {
	h.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if _, exited := errors.AsType[*exec.ExitError](cmd.Run()); !exited && cmd.ProcessState == nil {
		h.T.Errorf("could not start %v", cmd.Args)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Run runs wakerelay.
func (h *Home) Run(args ...string) Result {
	h.T.Helper()
	return h.Exec(h.Command("wakerelay", args...))
}

// Must runs wakerelay, which has to succeed, and returns its output.
func (h *Home) Must(args ...string) string {
	h.T.Helper()
	result := h.Run(args...)
	if result.Code != 0 {
		h.T.Fatalf("wakerelay %q: %+v", args, result)
	}
	return result.Stdout
}

// Processes lists what runs with this HOME, and so was started by this test. It needs /proc.
func (h *Home) Processes() []int {
	var pids []int
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		environment, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
		if bytes.Contains(append([]byte{0}, environment...), []byte("\x00HOME="+h.Root+"/")) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Kill ends a process, and waits for the last of its threads.
func Kill(pid int) {
	info, _ := proc.Lookup(pid)
	if process, err := os.FindProcess(pid); err == nil {
		_ = process.Kill()
	}
	for deadline := time.Now().Add(Patience); info.PID != 0 && !info.Gone() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

func (h *Home) clean() {
	if h.T.Failed() {
		h.T.Logf("wakerelay.log:\n%s", h.Read(h.Dirs.Log()))
	}
	// A relay that is stopped, not killed, writes its coverage.
	if _, err := os.Stat(h.Dirs.Socket()); err == nil {
		h.Run("stop")
	}
	races, _ := filepath.Glob(h.Root + "/race.*")
	for _, report := range races {
		h.T.Errorf("a program had a data race:\n%s", h.Read(report))
	}
	_ = h.Command("tmux", "kill-server").Run()
	Eventually(h.T, "the test's processes to end", func() bool {
		left := h.Processes()
		for _, pid := range left {
			Kill(pid)
		}
		return len(left) == 0 && os.RemoveAll(h.Root) == nil
	})
	_ = os.RemoveAll(h.Dirs.Overflow())
}
