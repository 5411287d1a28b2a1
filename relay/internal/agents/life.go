package agents

import (
	"cmp"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

// followLife notes what a current event shows about the start or the end of the agent's client.
func (s *step) followLife(e *Heard) {
	process := cmp.Or(e.Origin.Process, e.PaneProcess)
	if s.Unheard != "" && s.Living() {
		s.unblock(s.by(s.whoTyped()))
		s.Launch.Process, s.Base = process, wake.StateIdle
	}
	s.Unheard = ""
	switch ends := e.Wake.Trigger == wake.TriggerSessionEnd; {
	case ends && s.EndedBy != "":
		e.Cause = spool.Exited
	case ends:
		s.EndInDoubt = s.MayBeLoss(e.Cause)
	case process != s.Launch.Process || !s.Living() && !s.Continues:
		s.Launch.Boot, s.EndedBy, s.EndInDoubt = "", "", false
	}
}

// MayBeLoss is true if nobody is known to have asked for a session's end with this cause.
func (a *Agent) MayBeLoss(cause spool.Cause) bool {
	asked := a.EndedBy != "" || cause == spool.Exited || cause == spool.Cleared || cause == spool.Resumed
	return !asked && a.Living() && !a.Headless && a.Launch.Boot != ""
}

// NeedsLaunch is true until a Launched has described the agent's present client. A client that its program has moved
// to a daemon keeps the launch of the process in the pane, because the daemon's command line is not the user's.
func (a *Agent) NeedsLaunch() bool {
	return a.Living() && a.Origin.Process.PID != 0 && a.Origin.Viewer.PID == 0 && a.Launch.Boot == ""
}

// Launched is how a client that wakerelay did not start was started, as its process shows.
type Launched struct{ journal.Launch }

func (e Launched) apply(s *step) {
	if s.NeedsLaunch() && e.Process == s.Origin.Process {
		if was := s.Launch; e.Executable == "" { // This process shows no command line, so the last one that did still counts.
			e.Executable, e.Args, e.LeftOut = was.Executable, was.Args, was.LeftOut
		}
		e.ByStart = s.Launch.ByStart
		s.Launch = e.Launch
	}
}

// Ending is `end`. For a living agent it comes before the signal to its client. A lost agent becomes an ended one.
type Ending struct {
	ID    string
	Actor wake.Actor
}

func (e Ending) apply(s *step) {
	s.EndedBy, s.EndInDoubt = e.Actor.By+" (end)", false
	s.attendAll(s.by(s.EndedBy))
	if s.Lost() {
		s.outdate(s.LastWake)
	}
	s.announce(wake.Wake{ID: e.ID, Trigger: wake.TriggerEnded, Actor: &e.Actor})
}

// Died is a process that has ended without closing its session.
type Died struct {
	ID string
	// Cause is set when its machine or its multiplexer took it along.
	Cause  string
	Screen []string
}

func (e Died) apply(s *step) {
	if !s.Living() {
		return
	}
	lost := s.isLoss(e.Cause)
	s.unblock(s.by("the agent's death"))
	s.end("the agent's death")
	if s.EndedBy != "" {
		s.announce(wake.Wake{ID: e.ID, Trigger: wake.TriggerSessionEnd})
		s.attendAll(s.by(s.EndedBy))
	} else if lost {
		e.Cause = cmp.Or(e.Cause, "The agent's process ended without closing its session.")
		s.announceLoss(e)
	}
}

// isLoss is false for a death that may be an ordinary exit, because no event would have told of that.
func (s *step) isLoss(cause string) bool {
	switch s.Unheard {
	case "":
		// A headless run that has given its answer may leave without a word.
		return !s.Headless || s.State != wake.StateIdle && s.State != wake.StateError || s.TurnWake == ""
	case fleet.Starting, fleet.Blocked:
		if s.SessionID != "" {
			return true // It is a restart that has failed.
		}
	}
	return cause != "" && (s.Launch.ByStart || s.SessionID != "")
}

// EndJudged clears up an EndInDoubt. With no Cause, the agent has simply ended.
type EndJudged Died

func (e EndJudged) apply(s *step) {
	if s.EndInDoubt && e.Cause != "" {
		s.attend(s.LastWake, s.by("the agent's loss"))
		s.announceLoss(Died(e))
	}
	s.EndInDoubt = false
}

func (s *step) announceLoss(e Died) {
	s.announce(wake.Wake{ID: e.ID, Trigger: wake.TriggerSessionLost, Message: e.Cause, PaneDelta: e.Screen})
}
