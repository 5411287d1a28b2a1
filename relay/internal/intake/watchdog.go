package intake

import (
	"context"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	// WatchInterval is how often the watchdog looks at every agent.
	WatchInterval = 3 * time.Second
	// dialogInterval is how often it looks at a dialog that is new.
	dialogInterval = 400 * time.Millisecond
)

// look is what the watchdog remembers of an agent between its rounds.
type look struct {
	// dialogs is when it last read the screen for them.
	dialogs time.Time
	// transcriptSize is from when it last found no interruption there.
	transcriptSize int64
}

// Watch is the watchdog, which finds what no event tells. It runs until ctx ends, and calls afterRound each time that it has looked.
func (in *Intake) Watch(ctx context.Context, afterRound func()) {
	var checked time.Time
	for pause := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-in.promptOpened:
			if pause != dialogInterval {
				time.Sleep(dialogInterval / 2) // The dialog has yet to be drawn.
			}
		case <-time.After(min(pause, WatchInterval-time.Since(checked))):
		}
		if time.Since(checked) >= WatchInterval {
			checked = time.Now()
			in.CheckAgents(ctx)
			in.watchLives(ctx)
		}
		in.CheckDialogs(ctx, in.dialogDue)
		in.state.View(func() {
			pause = WatchInterval
			if slices.ContainsFunc(in.state.Agents.All(), func(a *agents.Agent) bool { return showsPrompt(a) && newestPromptAge(a) < 4*WatchInterval }) {
				pause = dialogInterval
			}
		})
		afterRound()
	}
}

// finding makes its event once the id of a wake is at hand.
type finding struct {
	about *agents.Agent
	event func(id string) agents.Event
}

// CheckAgents lets timers run out, and looks at each living agent's process and transcript.
func (in *Intake) CheckAgents(ctx context.Context) {
	defer in.judgeEnds(ctx)
	s := in.state
	var living []*agents.Agent
	s.Change(func() {
		timers := agents.TimePassed{HoldLimit: s.Settings().SubagentHold.Duration}
		for _, a := range s.Agents.All() {
			if timers.Concerns(a, time.Now()) {
				s.Apply(a.Handle, timers)
			}
		}
		living = slices.DeleteFunc(s.Agents.All(), func(a *agents.Agent) bool { return !a.Living() })
	})
	var findings []finding
	for _, a := range living {
		if event := in.examine(ctx, a); event != nil {
			findings = append(findings, finding{a, event})
		}
	}
	if findings == nil {
		return
	}
	in.CatchUp(ctx) // A last event is stored before its process ends.
	s.Change(func() {
		for _, found := range findings {
			// A finding counts only if nothing has been heard from the agent since the watchdog went to look.
			if now := s.Agents.Get(found.about.Handle); now != nil && now.Heard.Equal(found.about.Heard) {
				s.Apply(now.Handle, found.event(s.NewID(now.LastWake)))
			}
		}
	})
}

// examine does the slow looking. Its result is nil when all is well.
func (in *Intake) examine(ctx context.Context, a *agents.Agent) func(id string) agents.Event {
	switch settings := a.Origin.Settings; {
	case a.Gone():
		return in.died(ctx, a)
	case a.Unheard != "":
	case a.Base == wake.StateWorking && in.wasInterrupted(a):
		screen := in.paneLines(ctx, a, settings.MinContextLines)
		return func(id string) agents.Event { return agents.Interrupted{ID: id, Screen: screen} }
	case a.Stalling(time.Now()):
		screen := in.paneLines(ctx, a, settings.PaneCaptureLines)
		return func(id string) agents.Event { return agents.Stalled{ID: id, Screen: screen} }
	}
	return nil
}

// wasInterrupted reads the mark that Esc leaves in a transcript, for clients that have no event for it.
func (in *Intake) wasInterrupted(a *agents.Agent) bool {
	var known int64
	in.state.View(func() { known = in.looks[a.Handle].transcriptSize })
	size := transcript.Size(a.Origin.Transcript)
	if size == known {
		return false
	}
	mark, interrupted := in.state.Programs.For(a.Program).Events.Interruption(a.Origin.Transcript)
	if interrupted && mark.Offset >= a.TurnOffset && (mark.At.IsZero() || !mark.At.Before(a.TurnBegan)) {
		return true
	}
	in.state.View(func() { in.looks[a.Handle] = look{dialogs: in.looks[a.Handle].dialogs, transcriptSize: size} })
	return false
}
