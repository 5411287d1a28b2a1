package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestRealClientInRealZellij(t *testing.T) {
	t.Parallel()
	h := testrig.NewHome(t)
	h.InstallClaude(testrig.Current)
	h.Must("register-hooks")
	z := h.StartZellij("warden", "exec claude --permission-mode default")
	z.Await("❯")
	h.Next(wake.TriggerSessionStart)

	h.Must("send", "warden", "type", "play:text")
	done := h.Next(wake.TriggerResponseComplete)
	if s := done.Session; s.Multiplexer != "zellij" || s.TmuxSessionName != "warden" || s.Pane != "terminal_0" ||
		!slices.Contains(done.PaneDelta, "❯ play:text") {
		t.Errorf("got %+v with the delta %q", s, done.PaneDelta)
	}

	h.Must("send", "warden", "type", "one\ntwo\nthree\nfour\nplay:ask")
	asked := h.Next(wake.TriggerQuestion)
	z.LookAway()
	for _, verb := range [][]string{{"type", "stray"}, {"choose", "1"}, {"snapshot"}} {
		got := h.Run(append([]string{"send", "warden"}, verb...)...)
		if got.Code != 1 || got.Stdout != "" || !strings.Contains(got.Stderr, "only the focused pane") {
			t.Errorf("%s: %+v", verb[0], got)
		}
	}
	h.Must("answer", asked.ID, "--reply", "2")
	if after := h.Next(wake.TriggerResponseComplete); after.Response != "Going with your choice." || len(after.PaneDelta) != 0 {
		t.Errorf("got %q with the delta %q", after.Response, after.PaneDelta)
	}
	if !h.Model().Heard("SQLite") || strings.Contains(z.Screen(), "stray") {
		t.Error("the answer or the text went astray")
	}
}
