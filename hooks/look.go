package hooks

import (
	"context"
	"time"

	"github.com/wakerelay/wakerelay/internal/program/claude"
	"github.com/wakerelay/wakerelay/internal/program/claude/screen"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

const captureLimit = time.Second

// look is the hook's one call to the multiplexer.
type look struct {
	hook   *hook
	inPane bool
	ref    pane.Ref
	done   chan struct{}

	captured bool
	result   pane.Ref
	styled   string
	lines    []string
}

func (h *hook) newLook() *look {
	l := &look{hook: h}
	if !h.client.Headless {
		l.ref, l.inPane = pane.FromEnv(h.client.Process)
	}
	return l
}

// wantsPane is true for an event that is likely to be routed.
func (h *hook) wantsPane() bool {
	switch h.Event {
	case claude.Stop, claude.StopFailure, claude.Interrupt, claude.PreCompact:
		return true
	case claude.PreToolUse, claude.PostToolUse:
		return h.Call.Tool == claude.ToolAsk
	case claude.PermissionRequest:
		return !h.Call.IsDialog()
	}
	return false
}

func (l *look) start() {
	if !l.inPane || l.done != nil {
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
		l.result, l.captured, l.styled, l.lines = capture.Ref, true, capture.Styled, screen.Lines(capture.Styled)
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
		l.ref = l.result
	}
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
	if *r.memory.Pane != r.look.ref {
		r.memory.Pane = &r.look.ref
		r.identify()
	}
	settings := r.event.Origin.Settings
	lines := r.look.lines[max(len(r.look.lines)-settings.PaneCaptureLines, 0):]
	previous, remember := r.store.swapLines(lines)
	if w.Repeat {
		previous = lines
	}
	w.PaneDelta, w.PaneContent = pane.Delta(previous, lines, settings.MinContextLines), lines
	if w.ContextPressure == nil || w.Trigger == wake.TriggerIdle {
		shown := screen.Read(r.look.styled)
		if w.ContextPressure == nil && shown.ContextPercent >= 0 {
			w.ContextPressure = claude.Pressure(shown.ContextPercent, settings.ContextPressureThreshold)
		}
		if w.Trigger == wake.TriggerIdle && shown.Menu {
			w.State = wake.StateMenu
		}
	}
	// What only a held or repeated wake showed, the next reader has yet to see.
	if r.event.Held || w.Repeat || r.Event == claude.SessionEnd {
		return func() {}
	}
	return remember
}
