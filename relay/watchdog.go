package relay

import (
	"context"
	"fmt"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	watchInterval  = 3 * time.Second
	dialogInterval = 400 * time.Millisecond
	// forgetAfter ends an agent that is silent and has no process to look at.
	forgetAfter = 24 * time.Hour
)

// watch finds what no event tells. It sleeps through most of its time, and less while a dialog is new.
func (r *relay) watch(ctx context.Context) {
	var checked, tidied time.Time
	for pause := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-r.asked:
			if pause != dialogInterval {
				time.Sleep(dialogInterval / 2) // it has yet to be drawn
			}
		case <-time.After(min(pause, watchInterval-time.Since(checked))):
		}
		if time.Since(checked) >= watchInterval {
			checked = time.Now()
			r.checkAgents(ctx)
		}
		r.checkDialogs(ctx, dialogDue)
		overdue := false
		r.view(func() {
			pause, overdue = watchInterval, r.sincePruned >= min(r.settings().MaxWakes/10+1, 1000)
			for _, a := range r.agents {
				if len(a.Prompts) > 0 && a.Origin.Pane != nil && time.Since(a.Prompts[len(a.Prompts)-1].At).Abs() < 4*watchInterval {
					pause = dialogInterval
				}
			}
		})
		if time.Since(tidied) > time.Hour {
			tidied, overdue = time.Now(), true
			r.tidy()
		}
		if overdue {
			r.prune()
		}
	}
}

// suspect is an agent as it was when the watchdog went to look. Its finding counts only if nothing has been heard since.
type suspect struct {
	*agent
	heard  time.Time
	origin spool.Origin
	// working and stalling say what to look for.
	working, stalling bool
	turnBegan         time.Time
	turnOffset, size  int64
}

func (r *relay) checkAgents(ctx context.Context) {
	var suspects []suspect
	r.change(func() {
		for _, a := range r.agents {
			r.checkTimers(a)
			if a.State == wake.StateTerminated {
				continue
			}
			stallAfter := a.Origin.Settings.StallAfter.Duration
			suspects = append(suspects, suspect{
				agent: a, heard: a.heard, origin: a.Origin, working: a.Base == wake.StateWorking,
				stalling:  a.State == wake.StateWorking && a.Stalled == "" && a.Held == "" && stallAfter > 0 && time.Since(a.heard) >= stallAfter,
				turnBegan: a.TurnBegan, turnOffset: a.TurnOffset, size: a.transcriptSize,
			})
		}
	})
	var findings []func()
	for _, s := range suspects {
		if finding := r.examine(ctx, s); finding != nil {
			findings = append(findings, func() {
				if s.agent.heard.Equal(s.heard) && s.State != wake.StateTerminated {
					finding()
				}
			})
		}
	}
	if findings == nil {
		return
	}
	r.catchUp(ctx) // a last event is stored before its process ends
	r.change(func() {
		for _, finding := range findings {
			finding()
		}
	})
}

func (r *relay) checkTimers(a *agent) {
	if a.Held != "" && time.Since(a.heard) >= r.settings().SubagentHold.Duration {
		r.release(a)
	}
	if a.Mute.Expired(time.Now()) {
		a.Mute, r.unsaved[a] = nil, true
	}
	if a.State != wake.StateTerminated && a.Origin.Process.PID == 0 && time.Since(a.heard) > forgetAfter {
		r.endAgent(a, "a day's silence")
	}
}

// examine does the slow looking, and returns the change to make, if any.
func (r *relay) examine(ctx context.Context, s suspect) func() {
	a := s.agent
	if s.origin.Process.Gone() {
		return func() { r.lost(a) }
	}
	if s.working && r.wasInterrupted(s) {
		lines := paneLines(ctx, r.adapter(a).Terminal, s.origin)
		return func() {
			if a.Base == wake.StateWorking {
				r.closePrompts(a, settlement("the keyboard (dismissed)"))
				a.Base = wake.StateIdle
				a.Inferred = r.announce(a, wake.TriggerInterrupted, wake.StatusInterrupted, "The turn was stopped.", lastLines(lines, s.origin.Settings.MinContextLines))
			}
		}
	}
	if s.stalling {
		lines := paneLines(ctx, r.adapter(a).Terminal, s.origin)
		return func() {
			if a.Stalled == "" && a.State == wake.StateWorking {
				message := fmt.Sprintf("No event for %s.", time.Since(a.heard).Round(time.Second))
				a.Stalled = r.announce(a, wake.TriggerStalled, wake.StatusStalled, message, lines)
			}
		}
	}
	return nil
}

// wasInterrupted reads the mark that Esc leaves, for clients without the Interrupt event.
func (r *relay) wasInterrupted(s suspect) bool {
	size := transcript.Size(s.origin.Transcript)
	if size == s.size {
		return false
	}
	mark, interrupted := r.adapter(s.agent).Events.Interruption(s.origin.Transcript)
	if interrupted && mark.Offset >= s.turnOffset && (mark.At.IsZero() || !mark.At.Before(s.turnBegan)) {
		return true
	}
	r.view(func() { s.transcriptSize = size })
	return false
}

func paneLines(ctx context.Context, terminal program.Terminal, origin spool.Origin) []string {
	captured, _ := capture(ctx, origin, origin.Settings.PaneCaptureLines)
	return lastLines(terminal.Lines(captured), origin.Settings.PaneCaptureLines)
}

func lastLines(lines []string, count int) []string { return lines[max(len(lines)-count, 0):] }

func (r *relay) lost(a *agent) {
	// A headless run that has given its answer may leave without a word.
	finished := a.Headless && (a.State == wake.StateIdle || a.State == wake.StateError) && a.TurnWake != ""
	r.endAgent(a, "the agent's death")
	if !finished {
		r.announce(a, wake.TriggerSessionLost, wake.StatusSessionLost, "The agent's process ended without closing its session.", nil)
	}
}

func (r *relay) endAgent(a *agent, cause string) {
	a.Base, a.Continues = wake.StateTerminated, false
	r.closePrompts(a, settlement(cause))
	r.stopDeciding(a)
	if a.Held != "" {
		r.release(a)
	}
	r.touch(a, time.Now())
}
