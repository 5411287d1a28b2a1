package testrig

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// NeedOpenClaw finds the real OpenClaw, and the folder of the Node that it needs on PATH.
func NeedOpenClaw(t testing.TB) (program, nodeDir string) {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs the real OpenClaw")
	}
	program = filepath.Join(tools, "openclaw", "node_modules", ".bin", "openclaw")
	if _, err := exec.LookPath(program); err != nil {
		missing(t, "openclaw")
	}
	return program, filepath.Join(tools, "openclaw", "node", "bin")
}
