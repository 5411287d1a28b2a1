package intake

import (
	"context"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// eventDelay is how long a client must contradict an agent's state before it is believed, because an event may be on its way.
const eventDelay = 2500 * time.Millisecond

// correction makes its event once the id of a wake is at hand. It is nil when all is well.
type correction func(id string) agents.Event

func always(event agents.Event) correction { return func(string) agents.Event { return event } }

// comparison sets an agent's state against what its client shows.
type comparison struct {
	*Intake
	agent    *agents.Agent
	adapter  program.Adapter
	client   program.Observed
	at       time.Time
	presence program.Presence
}

// reconcile finds the change of state that no event has told. Where the client shows nothing, it finds none.
func (in *Intake) reconcile(ctx context.Context, a *agents.Agent) correction {
	if a.Typist != "" || a.Deciding != "" {
		return nil // A send, or a hook that waits, will report for itself.
	}
	c := comparison{Intake: in, agent: a, adapter: in.state.Programs.For(a.Program), client: a.Observed(), at: time.Now()}
	c.presence = c.adapter.Observer().Presence(c.client)
	switch {
	case c.dialogWentUnseen(), c.serverWentOn(ctx):
		return always(agents.DialogsGone{})
	case a.Base == wake.StateIdle && len(a.Prompts) == 0 && c.hasBeen(program.Working):
		return always(agents.FoundWorking{At: c.at})
	case a.Base != wake.StateWorking:
		return nil
	case a.Held != "":
		return c.endOfHold(ctx)
	}
	return c.endOfTurn(ctx)
}

// hasBeen is true when the client has been doing this, and has sent no event, for long enough to be believed.
func (c comparison) hasBeen(doing program.Doing) bool {
	return c.presence.Doing == doing && c.at.Sub(c.presence.Since) >= eventDelay && c.at.Sub(c.agent.Heard) >= eventDelay
}

// dialogWentUnseen is true when a client whose screen cannot be read has gone back to work after its newest prompt.
func (c comparison) dialogWentUnseen() bool {
	prompts := c.agent.Prompts
	return len(prompts) > 0 && c.agent.Origin.Pane == nil && c.hasBeen(program.Working) &&
		c.presence.Since.After(prompts[len(prompts)-1].At.Add(time.Second))
}

// serverWentOn asks the program's server about the main thread's prompts, once their dialogs have had time to open.
func (c comparison) serverWentOn(ctx context.Context) bool {
	a := c.agent
	if len(a.Prompts) == 0 || a.Origin.Control == "" || c.adapter.Control == nil || newestPromptAge(a) < 2*eventDelay {
		return false
	}
	ofSubagent := false
	c.state.View(func() {
		for _, p := range a.Prompts {
			entry, _ := c.state.Journal.Entry(p.ID)
			ofSubagent = ofSubagent || entry.Wake.Subagent != nil
		}
	})
	ctx, cancel := context.WithTimeout(ctx, captureLimit)
	defer cancel()
	return !ofSubagent && c.adapter.Control.WorksOn(ctx, c.client)
}

func (c comparison) endOfHold(ctx context.Context) correction {
	var held wake.Wake
	c.state.View(func() {
		entry, _ := c.state.Journal.Entry(c.agent.Held)
		held = entry.Wake
	})
	if held.ID == "" {
		return c.endOfTurn(ctx)
	}
	if c.adapter.Observer().Verdict(c.client, program.TurnEnded, held.Timestamp).Ruling == program.Overruled {
		return always(agents.WentOn{Held: held.ID})
	}
	rests := c.presence.Doing == program.Resting && c.presence.Since.After(held.Timestamp)
	if len(held.BackgroundTasks) > 0 {
		// A client that rests right after its turn does not count these tasks, so its rest says nothing of them.
		// One that does count them pauses between their end and the turn that takes their result.
		rests = c.hasBeen(program.Resting) && c.presence.Since.After(held.Timestamp.Add(time.Second))
	}
	if !rests {
		return c.cutShort(ctx)
	}
	held.State = wake.StateIdle
	return finished(held)
}

func finished(w wake.Wake) correction {
	return func(id string) agents.Event {
		w.ID = id
		return agents.Finished{Wake: w}
	}
}

func (c comparison) endOfTurn(ctx context.Context) correction {
	a := c.agent
	if found := c.cutShort(ctx); found != nil {
		return found
	}
	if found := c.halted(ctx); found != nil {
		return found
	}
	switch {
	case len(a.Prompts) > 0 || !c.hasBeen(program.Resting) || !c.presence.Since.After(a.TurnBegan):
		return nil
	case !a.OwesWake():
		return always(agents.FoundResting{})
	}
	return c.asTranscribed(ctx)
}

// halted finds the menu in which a silent client waits after an error.
func (c comparison) halted(ctx context.Context) correction {
	a := c.agent
	if !c.adapter.Terminal.Habits().HaltsOnScreen || len(a.Prompts) > 0 || c.at.Sub(a.Heard) < eventDelay {
		return nil
	}
	screen, _ := c.ReadScreen(ctx, a)
	if screen.Halt == nil {
		return nil
	}
	lines := c.paneLines(ctx, a, a.Origin.Settings.MinContextLines)
	return func(id string) agents.Event { return agents.Halted{ID: id, Halt: *screen.Halt, Screen: lines} }
}

// cutShort looks for the mark of a turn's end in a transcript that has grown.
func (c comparison) cutShort(ctx context.Context) correction {
	a := c.agent
	if c.presence.Doing == program.Working {
		return nil // The mark would be a queued prompt's, or that of another client of this conversation.
	}
	var known int64
	c.state.View(func() { known = c.looks[a.Handle].transcriptSize })
	size := transcript.Size(a.Origin.Transcript)
	if size == known {
		return nil
	}
	if mark, found := c.adapter.Events.Interruption(a.Origin.Transcript); found && a.InTurn(mark) {
		return c.interrupted(ctx, "")
	}
	switch ending := c.adapter.Observer().Ending(c.client); {
	case ending == program.Ending{} || !a.InTurn(ending.Mark):
	case ending.Compacted:
		return finished(wake.Wake{Trigger: wake.TriggerPostCompact, Status: wake.TriggerPostCompact.Defaults().Status, State: wake.StateIdle})
	case ending.Reason != "" && (a.NextTask == "" || c.presence.Doing == program.Resting):
		return c.interrupted(ctx, ending.Reason)
	case ending.Reason == "" && a.OwesWake():
		if c.at.Sub(a.Heard) < eventDelay || c.at.Sub(ending.At) < eventDelay {
			return nil
		}
		return c.asTranscribed(ctx)
	}
	c.state.View(func() { c.looks[a.Handle] = look{dialogs: c.looks[a.Handle].dialogs, transcriptSize: size} })
	return nil
}

// asTranscribed tells of a turn that is known to be over: by its answer or failure, or else as an interruption.
func (c comparison) asTranscribed(ctx context.Context) correction {
	turn := c.adapter.Events.Turn(c.agent.Origin.Transcript)
	if !turn.Final && turn.Failure == "" || !c.agent.InTurn(turn.Last) {
		return c.interrupted(ctx, "")
	}
	screen := c.paneLines(ctx, c.agent, c.agent.Origin.Settings.MinContextLines)
	w := wake.Wake{State: wake.StateIdle, Response: turn.Text, Activity: &turn.Activity, PaneDelta: screen, PaneContent: screen}
	program.Conclude(&w, turn)
	return finished(w)
}

func (c comparison) interrupted(ctx context.Context, reason string) correction {
	screen := c.paneLines(ctx, c.agent, c.agent.Origin.Settings.MinContextLines)
	return func(id string) agents.Event { return agents.Interrupted{ID: id, Reason: reason, Screen: screen} }
}
