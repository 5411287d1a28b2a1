//go:build linux

package faults

import (
	"bytes"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/term"
)

// TestMain makes this program a stand-in for an agent's client when it runs under one of their names.
func TestMain(m *testing.M) {
	if !slices.Contains(processNames, filepath.Base(os.Args[0])) {
		os.Exit(m.Run())
	}
	if err := standIn(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// processNames are what the adapters know their clients by. Gemini CLI is a script that node runs.
var processNames = []string{"claude", "codex", "node", "opencode"}

func standInSocket(home string) string { return filepath.Join(home, "stand-ins.sock") }

// standIn lends its process and its terminal to the test, until it is killed.
func standIn() error {
	if _, err := term.MakeRaw(os.Stdin.Fd()); err != nil {
		return err
	}
	const bracketedPaste = "\x1b[?2004h"
	fmt.Print(bracketedPaste)
	conn, err := net.Dial("unix", standInSocket(os.Getenv("HOME")))
	if err != nil {
		return err
	}
	if err := rpc.Register(StandIn{}); err != nil {
		return err
	}
	go rpc.ServeConn(conn)
	select {}
}

// StandIn is what the test can make that process do.
type StandIn struct{}

// Start is how a stand-in was started.
type Start struct {
	Agent string
	PID   int
	Args  []string
}

func (StandIn) Describe(_ bool, start *Start) error {
	*start = Start{os.Getenv("WAKERELAY_AGENT"), os.Getpid(), os.Args}
	return nil
}

func (StandIn) Draw(screen string, _ *bool) error {
	_, err := fmt.Print("\x1b[H" + strings.ReplaceAll(screen, "\n", "\x1b[K\r\n") + "\x1b[J")
	return err
}

func (StandIn) Read(_ bool, typed *[]byte) error {
	buffer := make([]byte, 4096)
	count, err := os.Stdin.Read(buffer)
	*typed = buffer[:count]
	return err
}

// HookRun is one run of the hook, which is killed after KillAfter unless that is 0.
type HookRun struct {
	Program, Payload string
	KillAfter        time.Duration
}

// HookEnd is how that went.
type HookEnd struct {
	Exited bool
	Stdout string
}

func (StandIn) Hook(run HookRun, end *HookEnd) error {
	var stdout bytes.Buffer
	cmd := exec.Command("wakerelay-hook", "--program", run.Program)
	cmd.Stdin, cmd.Stdout = strings.NewReader(run.Payload), &stdout
	if run.Program == (claudeCode{}).traits().name {
		cmd.Env = append(os.Environ(), "CLAUDE_CODE_ENTRYPOINT=cli", fmt.Sprint("CLAUDE_PID=", os.Getpid()))
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if run.KillAfter > 0 {
		time.AfterFunc(run.KillAfter, func() { _ = cmd.Process.Kill() })
	}
	err := cmd.Wait()
	if *end = (HookEnd{cmd.ProcessState.Exited(), stdout.String()}); !end.Exited && run.KillAfter > 0 {
		return nil
	}
	return err
}
