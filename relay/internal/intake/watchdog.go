package intake

import (
	"context"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/relay/internal/agents"
)

const (
	// WatchInterval is how often the watchdog looks at every agent.
	WatchInterval = 3 * time.Second
	// dialogInterval is how often it looks at a dialog that is new, and at a turn whose end waits for other tools' hooks.
	dialogInterval = 400 * time.Millisecond
)

// look is what the watchdog remembers of an agent between its rounds.
type look struct {
	// dialogs is when it last read the screen for them.
	dialogs time.Time
	// transcriptSize is from when it last found no end of a turn there.
	transcriptSize int64
}

// Watch is the watchdog, which finds what no event tells. It runs until ctx ends, and calls afterRound each time that it has looked.
func (in *Intake) Watch(ctx context.Context, afterRound func()) {
	var checked time.Time
	var round int
	var doubted []*agents.Agent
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
			round++
			in.checkAgents(ctx, func(living []*agents.Agent) []*agents.Agent { return dueInRound(round, living, checked) })
			in.watchLives(ctx)
		} else {
			in.correct(ctx, doubted)
		}
		in.CheckDialogs(ctx, in.dialogDue)
		in.state.View(func() {
			pause = WatchInterval
			doubted = slices.DeleteFunc(in.state.Agents.All(), func(a *agents.Agent) bool { return a.Held == "" || a.Held != a.Doubted })
			if len(doubted) > 0 || slices.ContainsFunc(in.state.Agents.All(), func(a *agents.Agent) bool { return showsPrompt(a) && newestPromptAge(a) < 4*WatchInterval }) {
				pause = dialogInterval
			}
		})
		afterRound()
	}
}

type finding struct {
	about *agents.Agent
	event correction
}

// CheckAgents lets timers run out, and looks at each living agent's process and transcript.
func (in *Intake) CheckAgents(ctx context.Context) {
	in.checkAgents(ctx, func(living []*agents.Agent) []*agents.Agent { return living })
}

func (in *Intake) checkAgents(ctx context.Context, pick func(living []*agents.Agent) []*agents.Agent) {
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
	in.correct(ctx, pick(living))
}

// correct examines these agents, and applies what it finds.
func (in *Intake) correct(ctx context.Context, these []*agents.Agent) {
	s := in.state
	var findings []finding
	for _, a := range these {
		in.survive("looking at "+a.Handle, func() {
			if event := in.examine(ctx, a); event != nil {
				findings = append(findings, finding{a, event})
			}
		})
	}
	if findings == nil {
		return
	}
	in.CatchUp(ctx) // A last event is stored before its process ends.
	s.Change(func() {
		for _, found := range findings {
			// A finding counts only if nothing has been heard from the agent since the watchdog went to look.
			if now := s.Agents.Get(found.about.Handle); now != nil && now.Heard.Equal(found.about.Heard) && now.Typist == found.about.Typist && now.Held == found.about.Held {
				s.Apply(now.Handle, found.event(s.NewID(now.LastWake)))
			}
		}
	})
}

// examine does the slow looking.
func (in *Intake) examine(ctx context.Context, a *agents.Agent) correction {
	switch {
	case a.Gone():
		return in.died(ctx, a)
	case a.Unheard != "":
		return nil
	}
	if found := in.reconcile(ctx, a); found != nil || !a.Stalling(time.Now()) {
		return found
	}
	stalled := agents.Stalled{Screen: in.paneLines(ctx, a, a.Origin.Settings.PaneCaptureLines)}
	if pending, known := in.state.Programs.For(a.Program).Events.Pending(a.Origin.Transcript); known {
		stalled.Pending = &pending
	}
	return func(id string) agents.Event { stalled.ID = id; return stalled }
}
