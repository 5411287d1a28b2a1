package proc

import (
	"context"
	"os"
	"os/exec"
	"time"
)

// Awaited is a program that Begin has started. It must be called once.
type Awaited func(limit time.Duration) (stdout, stderr []byte, err error)

// Command is exec.CommandContext for a program that may hang or leave children:
// when ctx ends, its whole process group is killed, and no inherited pipe keeps Wait from returning.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = ownSession()
	cmd.Cancel = func() error { return KillGroup(cmd.Process) }
	cmd.WaitDelay = 200 * time.Millisecond
	return cmd
}

// EndGroup asks a Command and all that it started to end, and kills what still runs after grace.
func EndGroup(leader *os.Process, grace time.Duration) error {
	if askGroupToEnd(leader) == nil {
		for deadline := time.Now().Add(grace); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if !GroupRuns(leader) {
				return nil
			}
		}
	}
	return KillGroup(leader)
}

// StartDetached starts cmd so that it outlives this process and its terminal.
func StartDetached(cmd *exec.Cmd) error {
	cmd.SysProcAttr = ownSession()
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // leaves no zombie under a long-lived starter
	return nil
}
