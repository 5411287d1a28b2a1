package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/testing/conformance"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

// turn has the agent with this name answer text, and returns whose wake that was.
func (s stage) turn(name, text string) wake.Session {
	s.T.Helper()
	s.Must("send", name, "type", text)
	w := s.Expect(conformance.Done)
	if !strings.HasSuffix(w.Response, text) {
		s.T.Fatalf("the response to %q is %q", text, w.Response)
	}
	return w.Session
}

func namesOf(who wake.Session) string {
	return fmt.Sprint(who.Handle, " ", who.Label, " ", who.AgentID, " ", who.Pane)
}

func TestAnAgentKeepsItsNames(t *testing.T) {
	s := emptyStage(t, testrig.Current, "")
	s.StartPane("older", "sleep", "600")
	s.Pane = s.StartClaude(conformance.Session)
	first := s.turn(conformance.Session, "one")
	for i, change := range []struct{ tmux, session string }{
		{"new-session -d -t warden-main -s viewer", "warden-main"},
		{"link-window -s warden-main:0 -t older:5", "warden-main"},
		{"unlink-window -t older:5 ; kill-session -t viewer ; rename-session -t warden-main renamed", "renamed"},
		{"join-pane -s " + s.Pane.ID + " -t older:0", "older"},
	} {
		s.Tmux(strings.Fields(change.tmux)...)
		who := s.turn(conformance.Session, fmt.Sprint("change ", i))
		equal(t, "after "+change.tmux, namesOf(who)+" in "+who.TmuxSessionName, namesOf(first)+" in "+change.session)
	}
	s.Tmux("break-pane", "-s", s.Pane.ID, "-t", "older:7")
	s.Must("send", conformance.Session, "type", "/branch")
	testrig.Eventually(t, "the branch", func() bool { return s.Agent().SessionID != first.SessionID })
	branched := s.turn(conformance.Session, "two")
	equal(t, "after /branch", namesOf(branched), namesOf(first))

	// A second client of the conversation is another agent, and its end is not the first one's.
	other := s.StartClaude("second", "--resume", branched.SessionID)
	testrig.Eventually(t, "the second agent", func() bool { return len(s.Status().Agents) == 2 })
	equal(t, "the second client's pane", s.turn("second", "three").Pane, other.ID)
	other.Say("/exit")
	s.Expect(conformance.Ended)
	s.Output("env", append(s.Pane.Env, "sh", "-c", "cd "+s.Project+" && claude -p --resume "+branched.SessionID+" nested </dev/null")...)
	nested := s.Expect(conformance.Done).Session
	equal(t, "a headless run of the conversation is apart", nested.Handle != first.Handle && nested.Pane == "", true)
	s.Expect(conformance.Ended)
	equal(t, "after the second client", namesOf(s.turn(conformance.Session, "four")), namesOf(first))
}

func TestAConversationMovesToTheDaemon(t *testing.T) {
	s := newStage(t, testrig.Current, "")
	t.Cleanup(func() { s.Output("sh", "-c", "claude daemon stop --any") })
	first := s.turn(conformance.Session, "one")
	s.Pane.Press("Left")
	testrig.Eventually(t, "the move", func() bool { return s.Agent().SessionID != first.SessionID })
	s.Refused("runs in the background", "send", conformance.Session, "type", "not a new task")

	s.Pane.Choose("describe a task", "Right")
	equal(t, "in the daemon", namesOf(s.turn(conformance.Session, "two")), namesOf(first))
	s.Play("ask")
	s.Must("answer", s.Expect(conformance.Question).ID, "--reply", "2")
	s.Expect(conformance.Answered)
	s.Expect(conformance.Done)
	s.Must("send", conformance.Session, "clear_then", "three")
	equal(t, "after /clear", namesOf(s.Expect(conformance.Done).Session), namesOf(first))
	equal(t, "agents", len(s.Status().Agents), 1)

	// With its pane gone, it runs on under its name.
	s.Tmux("kill-session", "-t", conformance.Session)
	s.Output("sh", "-c", "claude daemon stop --any")
	last := s.Expect(conformance.Ended).Session
	equal(t, "at its end", last.Handle+" "+last.AgentID, first.Handle+" "+first.AgentID)
	equal(t, "agents", len(s.Status().Agents), 1)
}

func TestTwoPanesSwapTheirBackgroundConversations(t *testing.T) {
	s := newStage(t, testrig.Current, "")
	t.Cleanup(func() { s.Output("sh", "-c", "claude daemon stop --any") })
	panes := map[string]testrig.Pane{conformance.Session: s.Pane, "other": s.StartClaude("other")}
	for name, pane := range panes {
		before := s.turn(name, "I am "+name)
		pane.Press("Left")
		testrig.Eventually(t, "the move", func() bool {
			return !slices.ContainsFunc(s.Status().Agents, func(a fleet.Agent) bool { return a.SessionID == before.SessionID })
		})
		pane.Choose("describe a task", "Right")
	}
	for name, pane := range panes {
		testrig.Eventually(t, "the title", func() bool { return strings.Contains(s.Tmux("display", "-p", "-t", pane.ID, "#{pane_title}"), name) })
		equal(t, "the pane of "+name, s.turn(name, "still "+name).Pane, pane.ID)
	}

	for name, pane := range panes {
		pane.Press("Left")
		selectAnother(t, pane, "I am "+name)
		pane.Choose("describe a task", "Right")
	}
	for name := range panes {
		s.Refused("runs in the background", "send", name, "type", "astray")
	}
	equal(t, "a model heard it", s.Model().Heard("astray"), false)
}

// selectAnother moves the cursor in the list of sessions, which ignores early keys and may still be sorting itself.
func selectAnother(t *testing.T, pane testrig.Pane, own string) {
	pane.Await("describe a task")
	var pressed time.Time
	testrig.Eventually(t, "another conversation to be selected", func() bool {
		rows := strings.Split(pane.Screen(), "\n")
		at := slices.IndexFunc(rows, func(row string) bool { return strings.HasPrefix(row, "❯") })
		target := slices.IndexFunc(rows, func(row string) bool { return strings.Contains(row, "I am ") && !strings.Contains(row, own) })
		if at < 0 || target < 0 || time.Since(pressed) < time.Second {
			return false
		}
		if pressed = time.Now(); at < target {
			pane.Press("Down")
		} else if at > target {
			pane.Press("Up")
		}
		return at == target
	})
}
