package agents

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// The events in this file are about a client that no hook has spoken for yet.

// Add lists an agent that has no conversation yet, and so gets its names from seed. An Appeared must follow.
func (r *Roster) Add(agentID, seed string, world World, now time.Time) (handle string) {
	a := r.newAgent(wake.Session{AgentID: agentID, SessionID: seed}, world, now)
	a.SessionID = ""
	r.Put(a)
	return a.Handle
}

// awaiting finds the agent whose client has been seen, and now sends its first event. heir is whose conversation that is, if anyone's.
func (r *Roster) awaiting(e *Heard, heir *Agent, world World) *Agent {
	if heir != nil && heir.Living() && sameClient(heir, e) {
		return nil
	}
	for _, a := range r.byHandle {
		if a.Unheard == "" || !a.Living() || a.Program != e.Wake.Session.Program {
			continue
		}
		// The hook names another process where the one that was seen is only a wrapper.
		same := a.Origin.Process == e.Origin.Process || inPaneOf(a, &e.Origin) && !world.Gone(a.Origin.Process)
		if onlyFound := a.SessionID == "" && !a.Launch.ByStart; same && (heir == nil || !onlyFound) {
			return a
		}
	}
	return nil
}

// Appeared is a client that has been started for the agent, or found in a pane.
type Appeared struct {
	// Session says where it runs. The agent keeps its handle and its conversation.
	Session  wake.Session
	Settings registry.Settings
	Launch   journal.Launch
	// Record, if set, is the wake that says who started it. It needs only its id, its trigger, its actor and its message.
	Record *wake.Wake
}

func (e Appeared) apply(s *step) {
	by := "whoever resumed the session"
	if e.Record != nil {
		by = fmt.Sprintf("%s (%s)", e.Record.Actor.By, e.Record.Actor.Verb)
	}
	s.attendAll(s.by(by))
	s.outdate(s.LastWake)
	was := s.Session
	s.Session, s.OwnName = e.Session, e.Session.AgentID
	s.Handle, s.Label, s.SessionID, s.AgentID = was.Handle, was.Label, was.SessionID, cmp.Or(s.Name, s.OwnName)
	s.Origin = spool.Origin{Process: e.Launch.Process, Pane: e.Launch.Pane, Settings: e.Settings, Transcript: s.Origin.Transcript, Env: s.Origin.Env}
	s.Life, s.Unheard, s.Base, s.Continues = journal.Life{Launch: e.Launch}, fleet.Starting, wake.StateWorking, false
	s.Heard, s.LastEvent = s.now, s.now.UTC()
	if e.Record != nil {
		s.announce(*e.Record)
	}
}

// Sighted is one look at the pane of such a client.
type Sighted struct {
	ID    string
	Stage fleet.Unheard
	Busy  bool
	// Dialog and Screen are set for a client that is blocked.
	Dialog program.StartupDialog
	Screen []string
}

func (e Sighted) apply(s *step) {
	if s.Unheard == "" || !s.Living() {
		return
	}
	if e.Dialog.Title != s.Dialog {
		s.unblock(s.by(s.whoTyped()))
	}
	switch s.Unheard = e.Stage; {
	case e.Stage == fleet.Blocked:
		s.Base = wake.StateMenu
	case e.Stage == fleet.Starting || e.Busy:
		s.Base = wake.StateWorking
	default:
		s.Base = wake.StateIdle
	}
	if e.Stage == fleet.Blocked && s.Blocked == "" {
		s.Blocked, s.Dialog = e.ID, e.Dialog.Title
		s.announce(wake.Wake{ID: e.ID, Trigger: wake.TriggerStartupBlocked, Message: describeDialog(e.Dialog), PaneDelta: e.Screen})
	}
}

func describeDialog(dialog program.StartupDialog) string {
	lines := []string{dialog.Title}
	for _, option := range dialog.Options {
		lines = append(lines, fmt.Sprintf("%d. %s", option.Number, plain.Line(option.Label)))
	}
	return strings.Join(lines, "\n")
}

// unblock withdraws the wake about a start-up dialog.
func (s *step) unblock(settled fleet.Settlement) {
	if s.Blocked != "" {
		s.Unattended = without(s.Unattended, s.Blocked)
		s.settle(s.Blocked, settled, Everywhere)
		s.outdate(s.Blocked)
		s.Blocked, s.Dialog, s.Attended = "", "", true
	}
}

// Superseded is a client that was found in a pane, and has turned out to be that of an agent which was already known.
type Superseded struct{}

func (Superseded) apply(s *step) {
	s.unblock(s.by(s.whoTyped()))
	s.Base, s.State, s.Since = wake.StateTerminated, wake.StateTerminated, s.now.Add(-journal.Lately).UTC() // So it is listed no more.
}
