//go:build linux

package faults

import (
	"syscall"
	"testing"
)

func TestARelayThatCrashesSaysSoInTheLog(t *testing.T) {
	u := newUser(t)
	u.Config(noDesktop + "[relay]\nidle_exit = \"1h\"\n")
	u.Hook(u.turn("first"))
	check(t, syscall.Kill(u.Status().RelayPID, syscall.SIGQUIT))
	u.logged("SIGQUIT")
}
