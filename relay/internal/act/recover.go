package act

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	// checkInterval is how often a waiting agent's pane is looked at, because a draft and Esc give no event.
	// It also bounds how late a try is after a suspend, which stops timers.
	checkInterval = 15 * time.Second
	// tryGap lies between any two tries, so that agents that share a limit do not all start at once.
	tryGap = 2 * time.Second
)

// Hands are what recovery can do to an agent.
type Hands struct {
	ReadScreen func(context.Context, *agents.Agent) (program.Screen, bool)
	Send       func(context.Context, control.SendRequest) (control.SendResult, error)
	Restart    func(context.Context, control.RestartRequest) (control.Launched, error)
}

// Recoverer carries out the plans that the agents' part makes, one try at a time.
type Recoverer struct {
	Hands
	actor *Actor
	// try is the one that the last PlanChecked began. It is under the lock.
	try     *agents.Try
	planned chan struct{}
}

// NewRecoverer makes a Recoverer that uses the actor's own hands.
func NewRecoverer(x *Actor) *Recoverer {
	return &Recoverer{actor: x, planned: make(chan struct{}, 1), Hands: Hands{ReadScreen: x.intake.ReadScreen, Send: x.Send, Restart: x.Restart}}
}

// Take learns of a step's outcome, and of the plan that the agent has after it. It needs the lock.
func (r *Recoverer) Take(before, after *agents.Agent, outcome agents.Outcome) {
	if outcome.Try != nil {
		r.try = outcome.Try
	}
	if plan := after.Trouble.Plan; plan != nil && (before == nil || plan != before.Trouble.Plan) {
		select {
		case r.planned <- struct{}{}:
		default:
		}
	}
}

// Run returns when ctx ends. It costs nothing while no agent has a plan.
func (r *Recoverer) Run(ctx context.Context) {
	for checked := time.Now(); ctx.Err() == nil; {
		waiting := r.inHand()
		if len(waiting) == 0 {
			r.pause(ctx, nil)
			checked = time.Now()
			continue
		}
		const leastPause = 100 * time.Millisecond
		r.pause(ctx, time.After(max(min(time.Until(waiting[0].Recovery.At), checkInterval-time.Since(checked)), leastPause)))
		all := time.Since(checked) >= checkInterval
		if all {
			checked = time.Now()
		}
		for _, a := range r.inHand() {
			if (all || !a.Recovery.At.After(time.Now())) && ctx.Err() == nil && r.check(ctx, a) {
				sleep(ctx, tryGap)
			}
		}
	}
}

// pause also ends when a plan is made or changed.
func (r *Recoverer) pause(ctx context.Context, over <-chan time.Time) {
	select {
	case <-ctx.Done():
	case <-r.planned:
	case <-over:
	}
}

func sleep(ctx context.Context, span time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(span):
	}
}

// inHand lists the agents that have a plan, the earliest first.
func (r *Recoverer) inHand() (waiting []*agents.Agent) {
	r.actor.state.View(func() {
		waiting = slices.DeleteFunc(r.actor.state.Agents.All(), func(a *agents.Agent) bool { return !a.Recovery.InHand() })
	})
	slices.SortFunc(waiting, func(a, b *agents.Agent) int { return a.Recovery.At.Compare(b.Recovery.At) })
	return waiting
}

// check shows an agent its screen, and makes the try if that begins one.
func (r *Recoverer) check(ctx context.Context, a *agents.Agent) (tried bool) {
	state := r.actor.state
	var configured bool
	if state.View(func() { configured = state.Config != nil }); !configured {
		sleep(ctx, checkInterval) // The plan waits for a config without mistakes.
		return false
	}
	var screen program.Screen
	if a.Living() {
		if a.Origin.Process.Gone() {
			r.actor.intake.CheckAgents(ctx)
		}
		screen, _ = r.ReadScreen(ctx, a)
	}
	r.actor.intake.CatchUp(ctx)
	var try *agents.Try
	if !state.Change(func() {
		if now := state.Agents.Get(a.Handle); now != nil && now.Trouble.Plan == a.Trouble.Plan && !state.Leaving {
			state.Apply(a.Handle, agents.PlanChecked{ID: state.NewID(now.LastWake), Screen: screen})
			a, try, r.try = state.Agents.Get(a.Handle), r.try, nil
		}
	}) || try == nil {
		return false
	}
	defer state.Busy()()
	err := r.carryOut(ctx, a, try, screen)
	if ctx.Err() == nil { // A try that a stop has cut short is taken up by the next relay.
		r.actor.intake.CatchUp(ctx)
		state.Change(func() { state.Apply(a.Handle, agents.TryEnded{ID: state.NewID(a.LastWake), Try: *try, Err: err}) })
	}
	return true
}

func (r *Recoverer) carryOut(ctx context.Context, a *agents.Agent, try *agents.Try, screen program.Screen) error {
	note := fmt.Sprintf("try %d of %d after %s %s", try.Try, try.Tries, try.Cause, try.Wake)
	if try.Next == wake.RecoveryRestart {
		_, err := r.Restart(ctx, control.RestartRequest{Agent: a.Handle, By: agents.RecoveryActor, Note: note})
		return err
	}
	send := func(verb, text string) error {
		_, err := r.Send(ctx, control.SendRequest{Agent: a.Handle, Verb: verb, Text: text, By: agents.RecoveryActor, Note: note})
		return err
	}
	if screen.Continuation == program.AsksWhatToDo {
		if err := send(fleet.VerbEsc, ""); err != nil {
			return err
		}
	}
	return send(fleet.VerbType, try.Prompt)
}
