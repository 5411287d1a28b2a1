package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

func TestAPromptHeldForAPersonAtThePaneIsSentOnceTheyLeave(t *testing.T) {
	h := newHome(t)
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") }))
	defer slack.Close()
	h.Config(fmt.Sprintf("[quiet]\nlooking = \"10m\"\n[destinations.chat]\ntype = \"webhook\"\npreset = \"slack\"\nurl = %q\n", slack.URL))
	pane := h.StartPane("work", "cat")
	h.Attach("work")
	h.Hook(h.Event("a", "PermissionRequest", testrig.Payload{"tool_name": "Bash", "tool_input": testrig.Payload{"command": "ls"}}), pane.Env...)
	id := h.Next(wake.TriggerPermission).ID
	testrig.Eventually(t, "the rule", func() bool { return strings.HasPrefix(h.Show(id).Deliveries[0].Detail, "quiet.looking") })
	h.Tmux("new-window", "-t", "work", "cat")
	testrig.Eventually(t, "the alert", func() bool { return h.Show(id).Deliveries[0].State == fleet.Sent })
}
