//go:build unix

package mcpserver

import (
	"strings"
	"syscall"
	"testing"
)

func TestToolsSayWhyNothingComes(t *testing.T) {
	h := newHome(t)
	finish(h, "shop", "one")
	o := connect(h)
	if note := o.wait(`{"agent":"shpo","timeout_seconds":0}`).Note; !strings.Contains(note, `called "shpo"`) {
		t.Errorf("a mistyped name gave the note %q", note)
	}
	if err := syscall.Kill(h.Status().RelayPID, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	o.refuses("mute", `{"agent":"shop"}`, "is frozen")
	if list := o.call("list_agents", `{}`); !strings.Contains(list, "is frozen") || !strings.Contains(list, `"shop"`) {
		t.Errorf("list_agents gave %s", list)
	}
	if stored := o.wait(`{"timeout_seconds":0}`); stored.TimedOut || stored.Wake.Response != "one" {
		t.Errorf("a wake that was stored already gave %+v", stored)
	}
	if next := o.wait(`{"timeout_seconds":0}`); !next.TimedOut || !strings.Contains(next.Note, "is frozen") {
		t.Errorf("wait_for_wake gave %+v", next)
	}
}
