package display

import (
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

func TestWriteTTYNeverWaits(t *testing.T) {
	h := testrig.NewBareHome(t)
	stopped := h.StartPane("work", "cat")
	stopped.Press("C-s")
	tty := stopped.Ref().TTY
	testrig.Eventually(t, "the stopped terminal to refuse", func() bool { return WriteTTY(tty, "\a") != nil })
	if err := WriteTTY(h.Write(h.Root+"/file", ""), "\a"); err == nil || !strings.Contains(err.Error(), "not a terminal") {
		t.Errorf("writing to a file gives %v", err)
	}
}
