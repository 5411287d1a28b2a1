package hooks

import (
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
	// await is nil unless the call is under way.
	started bool
	await   pane.Pending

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

// lookEarly starts the call before the config is read, because the multiplexer takes longer than all else.
func (h *hook) lookEarly() {
	h.early = h.newLook()
	h.early.startAt(registry.DefaultSettings().PaneCaptureLines)
}

// takeLook is the early look if there is one, unless the config has turned out to want more lines.
func (h *hook) takeLook() *look {
	early := h.early
	if early == nil || !h.wantsPane() {
		return h.newLook()
	}
	if h.early = nil; registry.DefaultSettings().PaneCaptureLines < h.deepestCapture() {
		deeper := h.newLook()
		deeper.start()
		early.finish()
		return deeper
	}
	return early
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
	if l.inPane && !l.started {
		l.startAt(l.hook.deepestCapture())
	}
}

func (l *look) startAt(depth int) {
	if l.inPane && !l.hidden {
		l.started, l.await = true, l.ref.BeginCapture(depth)
	}
}

// pending is true until the multiplexer's answer has been read.
func (l *look) pending() bool { return l.await != nil }

// finish waits for a call that was started.
func (l *look) finish() {
	if !l.pending() {
		return
	}
	capture, err := l.await(captureLimit)
	if l.await = nil; err != nil {
		l.hook.log.Printf("no pane data: %v", err)
		return
	}
	l.ref, l.capture, l.captured, l.lines = capture.Ref, capture, true, l.hook.adapter.Terminal.Lines(capture)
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
	for _, agent := range h.userConfig().Agents {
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
	previous := r.store.Lines() // while the multiplexer works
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
	return func() { r.store.SaveLines(lines) }
}
