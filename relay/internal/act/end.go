package act

import (
	"context"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

// endLimit is how long a client has to close its session before it is killed.
const endLimit = 15 * time.Second

// End ends an agent with a signal, which works at any screen and leaves a draft unsent. It returns the handle.
func (x *Actor) End(ctx context.Context, request control.EndRequest) (handle string, err error) {
	x.intake.CheckAgents(ctx)
	var a *agents.Agent
	if err := x.state.Update(func() (err error) {
		if a, err = x.state.Agents.Find(request.Agent); err != nil {
			return err
		}
		if err = x.checkEndable(a); err == nil {
			x.state.Apply(a.Handle, agents.Ending{ID: x.state.NewID(a.LastWake), Actor: wake.Actor{By: request.By, Verb: "end", Note: request.Note}})
		}
		return err
	}); err != nil {
		return "", err
	}
	if !a.Living() {
		return a.Handle, nil
	}
	ctx = x.state.Lifetime // An agent that ends itself takes its caller along.
	if client, err := os.FindProcess(a.Origin.Process.PID); err == nil && !a.Gone() {
		if client.Signal(syscall.SIGTERM) != nil || !awaitGone(ctx, &a.Agent, endLimit) && ctx.Err() == nil {
			_ = client.Kill() // What follows shows whether it worked.
		}
	}
	if !awaitGone(ctx, &a.Agent, endLimit) {
		return a.Handle, fmt.Errorf("%w: %s was told to end, but still runs", fleet.ErrUnconfirmed, a.Handle)
	}
	x.intake.CatchUp(ctx)
	x.intake.CheckAgents(ctx)
	return a.Handle, nil
}

// checkEndable refuses an agent for which its pane's process stands in, because that may be a person's shell.
func (x *Actor) checkEndable(a *agents.Agent) error {
	process, _ := a.Origin.Process.Look()
	switch {
	case a.Lost():
	case !a.Living():
		return fmt.Errorf("%s has ended already", a.Handle)
	case a.Origin.Shared:
		return fmt.Errorf("the process of %s runs other agents too: quit it in its own terminal", a.Handle)
	case a.Origin.Process.PID == 0, a.Unheard == "" && !x.state.Programs.For(a.Program).Events.IsClient(process):
		return fmt.Errorf("the process of %s is not known, so there is no telling what to end", a.Handle)
	}
	return nil
}
