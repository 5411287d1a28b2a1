package hooks

import (
	"context"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

const captureLimit = time.Second

// look is the hook's one call to the multiplexer.
type look struct {
	hook   *hook
	inPane bool
	// hidden is true while the pane shows something else than this agent.
	hidden bool
	ref    pane.Ref
	done   chan struct{}

	captured bool
	capture  pane.Capture
	lines    []string
}

func (h *hook) newLook() *look {
	l := &look{hook: h}
	if h.client.OwnsPane {
		l.ref, l.inPane = pane.FromEnv(h.client.Process)
	}
	return l
}

// wantsPane is true for an event that is likely to be routed.
func (h *hook) wantsPane() bool {
	switch h.Kind {
	case program.TurnEnded, program.TurnFailed, program.TurnInterrupted, program.Compacting:
		return true
	case program.CallProposed:
		return h.Call.Kind == program.CallAsk
	case program.CallEnded:
		return h.Call.Kind == program.CallAsk && h.Outcome == wake.ToolSucceeded
	case program.CallWaits:
		return !h.callIsPrompt()
	}
	return false
}

func (l *look) start() {
	if !l.inPane || l.hidden || l.done != nil {
		return
	}
	l.done = make(chan struct{})
	ref := l.ref
	go func() {
		defer close(l.done)
		defer l.hook.survive()
		ctx, cancel := context.WithTimeout(context.Background(), captureLimit)
		defer cancel()
		capture, err := ref.Capture(ctx, l.hook.deepestCapture())
		if err != nil {
			l.hook.log.Printf("no pane data: %v", err)
			return
		}
		l.capture, l.captured, l.lines = capture, true, l.hook.adapter.Terminal.Lines(capture)
	}()
}

// pending is true while the multiplexer has yet to answer.
func (l *look) pending() bool {
	select {
	case <-l.done:
		return false
	default:
		return l.done != nil
	}
}

// finish waits for a call that was started.
func (l *look) finish() {
	if l.done == nil {
		return
	}
	<-l.done
	if l.captured {
		l.ref = l.capture.Ref
	}
}

// screen waits for the capture and reads it. Without a capture it shows nothing.
func (l *look) screen() program.Screen {
	l.finish()
	return l.hook.adapter.Terminal.Read(l.capture)
}

// deepestCapture serves any agent: which one this is, only the capture will tell.
func (h *hook) deepestCapture() int {
	settings, _ := h.settingsOf(registry.Agent{})
	depth := settings.PaneCaptureLines
	for _, agent := range h.config.Agents {
		if len(agent.HookSettings) > 0 {
			settings, _ = h.settingsOf(agent)
			depth = max(depth, settings.PaneCaptureLines)
		}
	}
	return depth
}

// addPane gives a wake that someone will read its pane data. The result, once called, makes this the last wake's pane.
func (r *recording) addPane() (remember func()) {
	w := &r.event.Wake
	if w.Trigger == "" || r.event.Noise != "" && !r.event.Held {
		return func() {}
	}
	r.look.start()
	r.look.finish()
	if !r.look.captured {
		return func() {}
	}
	found := r.look.ref
	if slices.Contains(r.look.capture.Sessions, r.memory.Pane.Session) {
		found.Session = r.memory.Pane.Session // Of the sessions that share the pane, it stays in the one that it was in.
	}
	if *r.memory.Pane != found {
		r.memory.Pane = &found
		r.identify()
	}
	settings := r.event.Origin.Settings
	lines := r.look.lines[max(len(r.look.lines)-settings.PaneCaptureLines, 0):]
	previous, remember := r.store.SwapLines(lines)
	if w.Repeat {
		previous = lines
	}
	w.PaneDelta, w.PaneContent = pane.Delta(previous, lines, settings.MinContextLines), lines
	if w.ContextPressure == nil || w.Trigger == wake.TriggerIdle {
		shown := r.look.screen()
		if w.ContextPressure == nil && shown.ContextPercent >= 0 {
			w.ContextPressure = program.Pressure(shown.ContextPercent, settings.ContextPressureThreshold)
		}
		if w.Trigger == wake.TriggerIdle && shown.Menu {
			w.State = wake.StateMenu
		}
	}
	// What only a held or repeated wake showed, the next reader has yet to see.
	if r.event.Held || w.Repeat || r.Kind == program.SessionEnded {
		return func() {}
	}
	return remember
}
