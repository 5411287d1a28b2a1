package conformance

import (
	"strconv"
	"strings"
	"testing"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

// RunLifecycle plays the scene for an adapter that has a Launch. Of the driver, it needs only Install.
func RunLifecycle(t *testing.T, adapter program.Adapter, driver Driver) {
	t.Run("lifecycle", func(t *testing.T) {
		t.Parallel()
		p := &play{Stage: NewStage(t, config), Driver: driver, name: adapter.Name, can: adapter.Can}
		p.model = driver.Install(p.Home)
		p.lifecycle(adapter.Launch.Traits())
	})
}

// lifecycle starts an agent with wakerelay, and brings it back after each way of going.
func (p *play) lifecycle(traits program.LaunchTraits) {
	const first = "--verbose $(first) prompt; #1"
	args := []string{"start", Session, "--program", p.name}
	if p.can.Type {
		args = append(args, "--prompt", first)
	}
	handle := strings.TrimSpace(p.Must(args...))
	comeBack := func(args ...string) {
		p.T.Helper()
		equal(p.T, "the handle", strings.TrimSpace(p.Must(append([]string{"restart"}, args...)...)), handle)
	}
	if !p.can.Type {
		p.Must("end", handle)
		comeBack(handle)
		return
	}
	turn := func(text string) (sessionID string) {
		p.T.Helper()
		if text != first {
			p.Must("send", handle, "type", text)
		}
		w := p.ExpectResponse("Heard: " + text)
		equal(p.T, "the agent", w.Session.Handle+" "+w.Session.AgentID, handle+" "+Session)
		return w.Session.SessionID
	}
	conversation := turn(first)

	p.Tmux("kill-server")
	p.awaitLoss()
	comeBack("--lost")
	equal(p.T, "the conversation", turn("second"), conversation)

	p.Must("end", handle)
	p.Expect(Ended)
	comeBack(handle, "--fresh")
	testrig.Kill(p.clientPID())
	if !traits.SilentUntilPrompt { // Otherwise nothing tells this death from an exit.
		p.awaitLoss()
	}
	comeBack(handle) // Nothing has been said in this conversation.
	turn("third")
	equal(p.T, "agents", len(p.Status().Agents), 1)
}

// awaitLoss allows for a client that closes its session before its server has gone.
func (p *play) awaitLoss() {
	p.T.Helper()
	w := p.Take()
	if Headline(w) == Ended {
		w = p.Take()
	}
	equal(p.T, "the wake", Headline(w), "session_lost session_lost terminated")
	equal(p.T, "that it has a screen", len(w.PaneDelta) > 0, true)
}

func (p *play) clientPID() int {
	pid, _ := strconv.Atoi(p.Tmux("display-message", "-p", "-t", Session, "#{pane_pid}"))
	return pid
}
