package intake

import (
	"context"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

const captureLimit = 2 * time.Second

func (in *Intake) capture(ctx context.Context, a *agents.Agent, lines int) (pane.Capture, bool) {
	if a.Origin.Pane == nil || in.state.Programs.For(a.Program).Observer().Hidden(a.Observed()) != nil {
		return pane.Capture{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, captureLimit)
	defer cancel()
	captured, err := a.Origin.Pane.Capture(ctx, lines)
	return captured, err == nil
}

// ReadScreen is false when the agent has no pane, or its pane cannot be read.
func (in *Intake) ReadScreen(ctx context.Context, a *agents.Agent) (program.Screen, bool) {
	captured, ok := in.capture(ctx, a, 0)
	return in.state.Programs.For(a.Program).Terminal.Read(captured), ok
}

// paneLines is the end of what the agent's pane shows, as a wake has it.
func (in *Intake) paneLines(ctx context.Context, a *agents.Agent, most int) []string {
	captured, _ := in.capture(ctx, a, a.Origin.Settings.PaneCaptureLines)
	lines := in.state.Programs.For(a.Program).Terminal.Lines(captured)
	return lines[max(len(lines)-min(most, a.Origin.Settings.PaneCaptureLines), 0):]
}

// LookAtDialogs tells an agent what its pane shows of its open prompts, and returns that.
// A screen that cannot be read tells nothing, because a prompt that is wrongly closed is a wake lost.
func (in *Intake) LookAtDialogs(ctx context.Context, handle string) agents.ScreenRead {
	var a *agents.Agent
	asked := map[string]*wake.Prompt{}
	in.state.View(func() {
		if a = in.state.Agents.Get(handle); a == nil {
			return
		}
		in.looks[handle] = look{dialogs: time.Now(), transcriptSize: in.looks[handle].transcriptSize}
		for _, id := range a.OpenPrompts {
			entry, _ := in.state.Journal.Entry(id)
			asked[id] = entry.Wake.Prompt
		}
	})
	if a == nil {
		return agents.ScreenRead{}
	}
	seen := agents.ScreenRead{At: time.Now(), Prompts: a.OpenPrompts}
	screen, readable := in.ReadScreen(ctx, a)
	if !readable {
		return agents.ScreenRead{}
	}
	seen.NoDialog, seen.Draft = screen.Input && screen.Dialog == nil && !screen.Menu, screen.Draft != "" || screen.HooksRun
	if seen.NoDialog {
		in.Drain() // An event says better than the screen how a prompt ended.
	}
	for _, id := range seen.Prompts {
		if asked[id] != nil && screen.Shows(*asked[id]) {
			seen.Shown = append(seen.Shown, id)
		}
		if !mailbox.Of(in.state.Dirs, id).IsOpen() {
			seen.Taken = append(seen.Taken, id)
		}
	}
	if inline := screen.Inline(); inline != nil && len(seen.Shown) == 0 && allAskLike(asked, inline) {
		_, remembers := screen.OptionThat(program.AllowsAlways)
		seen.Next = &agents.NextPrompt{Asked: *inline, Remembers: remembers, Screen: in.paneLines(ctx, a, a.Origin.Settings.MinContextLines)}
		in.state.View(func() { seen.Next.ID = in.state.NewID(a.LastWake) })
	}
	in.state.Tell(handle, seen)
	return seen
}

// allAskLike is true when the open prompts are all earlier questions of this inline kind. The first of a run has an event of its own.
func allAskLike(asked map[string]*wake.Prompt, inline *wake.Prompt) bool {
	for _, p := range asked {
		if p == nil || p.ToolName != inline.ToolName {
			return false
		}
	}
	return len(asked) > 0
}

// CheckDialogs looks at the panes of the agents that have a prompt open and that due picks. due runs under the lock.
func (in *Intake) CheckDialogs(ctx context.Context, due func(*agents.Agent) bool) {
	var handles []string
	in.state.View(func() {
		for _, a := range in.state.Agents.All() {
			if showsPrompt(a) && due(a) {
				handles = append(handles, a.Handle)
			}
		}
	})
	const atOnce = 8
	var looks sync.WaitGroup
	slots := make(chan struct{}, atOnce)
	for _, handle := range handles {
		slots <- struct{}{}
		looks.Go(func() {
			in.LookAtDialogs(ctx, handle)
			<-slots
		})
	}
	looks.Wait()
}

func showsPrompt(a *agents.Agent) bool { return len(a.Prompts) > 0 && a.Origin.Pane != nil }

func newestPromptAge(a *agents.Agent) time.Duration {
	return time.Since(a.Prompts[len(a.Prompts)-1].At).Abs()
}

// dialogDue looks often at a new dialog, which a person may be about to answer, and seldom at an old one.
func (in *Intake) dialogDue(a *agents.Agent) bool {
	longest := 2 * WatchInterval
	if !a.Prompts[0].Mailbox {
		longest = WatchInterval / 2 // No event may ever tell of its answer, so it gets a look in every round.
	}
	return time.Since(in.looks[a.Handle].dialogs) >= min(newestPromptAge(a)/4, longest)
}
