package intake

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet/discover"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	// shutdownTime is how long after a client the rest of a machine may take to go down.
	shutdownTime = 10 * time.Second
	// screenInterval is the least time between two looks that only keep an agent's last screen.
	screenInterval = 20 * time.Second
)

// lives is what intake keeps in order to tell how clients start and end.
type lives struct {
	// finding lets one search for clients run at a time. It guards finder.
	finding sync.Mutex
	finder  *discover.Finder
	// witnesses has a *witness for the proc.ID of each tmux server with agents, and screens a lastScreen for each handle.
	witnesses, screens sync.Map
}

// witness waits for a tmux server's end.
type witness struct {
	done    chan struct{}
	emptied bool
	leave   context.CancelFunc
}

type lastScreen struct {
	at    time.Time
	lines []string
}

// followLives does at once what a session's start or end calls for, since a process or a pane may be gone by the next round.
func (in *Intake) followLives(events []agents.Heard) {
	has := func(trigger wake.Trigger) bool {
		return slices.ContainsFunc(events, func(e agents.Heard) bool { return e.Wake.Trigger == trigger })
	}
	if has(wake.TriggerSessionStart) {
		in.NoteLaunches()
	}
	if has(wake.TriggerSessionEnd) {
		in.state.Go(func() { in.judgeEnds(in.state.Lifetime) })
	}
}

// NoteLaunches reads how each new client was started, and has a witness wait at its tmux server.
func (in *Intake) NoteLaunches() {
	for _, a := range in.agents() {
		launch := a.Launch
		if a.NeedsLaunch() {
			process, running := a.Origin.Process.Look()
			if !running {
				continue
			}
			var invocation program.Invocation
			if adapter := in.state.Programs.For(a.Program); adapter.Launch != nil && adapter.Events.IsClient(process) {
				commandLine, _ := proc.CommandLine(process.PID)
				if shown, isAgent := adapter.Launch.Invocation(commandLine); isAgent {
					invocation = shown
				}
			}
			launch = discover.Describe(process.ID, a.Origin.Pane, invocation)
			in.state.Tell(a.Handle, agents.Launched{Launch: launch})
		}
		if _, posted := in.lives.witnesses.Load(launch.Server); !posted && a.Living() && launch.Server.PID != 0 && launch.Pane.Kind == pane.Tmux {
			in.postWitness(launch.Server, launch.Pane.Server())
		}
	}
}

func (in *Intake) postWitness(process proc.ID, server pane.Server) {
	ctx, leave := context.WithCancel(in.state.Lifetime)
	w := &witness{done: make(chan struct{}), leave: leave}
	if _, posted := in.lives.witnesses.LoadOrStore(process, w); posted || process.Gone() {
		leave()
	}
	in.state.Go(func() {
		w.emptied = server.AwaitEnd(ctx)
		close(w.done)
	})
}

// watchLives is the watchdog's round for all that is in this file.
func (in *Intake) watchLives(ctx context.Context) {
	in.NoteLaunches()
	inUse := map[proc.ID]bool{}
	for _, a := range in.agents() {
		inUse[a.Launch.Server] = inUse[a.Launch.Server] || a.Living() || a.EndInDoubt
		last, _ := in.lives.screens.Load(a.Handle)
		if kept, _ := last.(lastScreen); a.Living() && a.Launch.Server.PID != 0 && a.Heard.After(kept.at) && time.Since(kept.at) > screenInterval {
			in.KeepScreen(ctx, a)
		}
	}
	for process, w := range in.lives.witnesses.Range {
		if !inUse[process.(proc.ID)] {
			w.(*witness).leave()
			in.lives.witnesses.Delete(process)
		}
	}
	in.Discover(ctx, nil)
}

// KeepScreen remembers what an agent's pane shows, in case the pane goes with the agent.
func (in *Intake) KeepScreen(ctx context.Context, a *agents.Agent) {
	kept := lastScreen{time.Now(), in.paneLines(ctx, a, a.Origin.Settings.PaneCaptureLines)}
	if _, known := in.lives.screens.Load(a.Handle); !known || len(kept.lines) > 0 {
		in.lives.screens.Store(a.Handle, kept)
	}
}

// lastKnownScreen is the pane if it still exists, and otherwise the newer of the kept screen and that of the last wake.
func (in *Intake) lastKnownScreen(ctx context.Context, a *agents.Agent) []string {
	if !a.Rebooted() {
		if lines := in.paneLines(ctx, a, a.Origin.Settings.PaneCaptureLines); len(lines) > 0 {
			return lines
		}
	}
	var last wake.Wake
	in.state.View(func() { last, _ = in.state.Journal.LastScreen(a.Handle) }) // The loss is told even without a screen.
	stored, _ := in.lives.screens.Load(a.Handle)
	switch kept, _ := stored.(lastScreen); {
	case len(kept.lines) > 0 && kept.at.After(last.Timestamp):
		return kept.lines
	case len(last.PaneContent) > 0:
		return last.PaneContent
	}
	return last.PaneDelta
}

// lossCause says what took a client along, if its machine or its multiplexer did.
func (in *Intake) lossCause(a *agents.Agent) string {
	if a.Rebooted() {
		return "The machine was shut down."
	}
	if !a.Launch.Server.Gone() {
		return ""
	}
	if posted, found := in.lives.witnesses.Load(a.Launch.Server); found {
		select {
		case <-posted.(*witness).done:
			if posted.(*witness).emptied {
				return ""
			}
		case <-time.After(time.Second):
		}
	}
	return "The " + a.Launch.Pane.Kind + " server ended."
}

func (in *Intake) died(ctx context.Context, a *agents.Agent) func(id string) agents.Event {
	cause, screen := in.lossCause(a), in.lastKnownScreen(ctx, a)
	return func(id string) agents.Event { return agents.Died{ID: id, Cause: cause, Screen: screen} }
}

// hushEndOfLost keeps a session's end from being routed when a session_lost is sure to follow it.
func (in *Intake) hushEndOfLost(event *spool.Event) {
	if event.Wake.Trigger != wake.TriggerSessionEnd {
		return
	}
	for _, a := range in.agents() {
		its := a.SessionID == event.Wake.Session.SessionID && a.Origin.Process.PID == event.Origin.Process.PID
		if its && a.MayBeLoss(event.Cause) && in.lossCause(a) != "" {
			event.Noise = "the agent was lost"
		}
	}
}

// judgeEnds finds out, for each end that nobody asked for, whether the agent was lost.
func (in *Intake) judgeEnds(ctx context.Context) {
	for _, a := range in.agents() {
		if !a.EndInDoubt {
			continue
		}
		over := time.Since(a.Since).Abs() > shutdownTime || a.Launch.Server.Gone() || !a.Rebooted() && paneWasClosed(ctx, a.Launch.Pane)
		judged := agents.EndJudged{Cause: in.lossCause(a)}
		if judged.Cause != "" {
			judged.Screen = in.lastKnownScreen(ctx, a)
		}
		if ctx.Err() == nil && (over || judged.Cause != "") {
			in.state.Change(func() {
				judged.ID = in.state.NewID(a.LastWake)
				in.state.Apply(a.Handle, judged)
			})
		}
	}
}

// paneWasClosed is true when a tmux server goes on without the pane.
func paneWasClosed(ctx context.Context, ref *pane.Ref) bool {
	if ref == nil || ref.Kind != pane.Tmux {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, captureLimit)
	defer cancel()
	panes, _ := ref.Server().Panes(ctx)
	return len(panes) > 0 && panes[0].ServerPID == ref.ServerPID && !slices.ContainsFunc(panes, ref.Same)
}
