package client

import (
	"context"
	"os"
	"slices"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/fleet/discover"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/pane"
)

func surroundings() control.Surroundings {
	dir, _ := os.Getwd() // A start that needs it says that there is no such folder.
	return control.Surroundings{Dir: dir, Env: os.Environ(), Server: pane.Servers()[0]}
}

// Start starts an agent in this process's surroundings, and returns once it takes input and has its prompt.
func (c Client) Start(ctx context.Context, request control.StartRequest) (control.Launched, error) {
	request.From = surroundings()
	started, err := call(ctx, c, control.Start, request)
	return started, unconfirmed(err)
}

// Restart brings back a lost or ended agent, and returns once it takes input.
func (c Client) Restart(ctx context.Context, request control.RestartRequest) (control.Launched, error) {
	request.From = surroundings()
	restarted, err := call(ctx, c, control.Restart, request)
	return restarted, unconfirmed(err)
}

// RestartLost restarts every lost agent that had a terminal, and reports each as it is done.
func (c Client) RestartLost(ctx context.Context, request control.RestartRequest, report func(fleet.Agent, control.Launched, error)) error {
	const atOnce = 3 // A start is heavy, and many at once would all be late.
	status, err := c.Status(ctx)
	if err != nil {
		return err
	}
	slots := make(chan struct{}, atOnce)
	lost := slices.DeleteFunc(status.Agents, func(a fleet.Agent) bool { return !a.Lost() || a.Headless })
	ForEach(lost, func(a fleet.Agent) (control.Launched, error) {
		slots <- struct{}{}
		defer func() { <-slots }()
		request := request
		request.Agent = a.Handle
		return c.Restart(ctx, request)
	}, report)
	return nil
}

// End ends an agent, and returns its handle once it has gone.
func (c Client) End(ctx context.Context, request control.EndRequest) (string, error) {
	handle, err := call(ctx, c, control.End, request)
	return handle, unconfirmed(err)
}

// syncAndDiscover is sync with a search for agents that no hook has spoken for. It starts a relay for that only if there is one to find.
func (c Client) syncAndDiscover(ctx context.Context) (control.Synced, error) {
	request := control.SyncRequest{Agents: true}
	// The multiplexers that an environment names go with the state folder that it names.
	if dirs, _ := paths.FromEnv(); dirs == c.Dirs {
		request.Places = discover.Places()
	}
	synced, err := c.sync(ctx, request)
	if err != nil || synced.PID != 0 || request.Places == nil {
		return synced, err
	}
	var agents []*journal.Agent
	_ = c.readOnce(func(reader *journal.Reader) (err error) { // What follows reads the journal again, and tells of a failure.
		agents, err = reader.Agents()
		return err
	})
	finder := discover.NewFinder(c.Programs)
	if finder.Add(request.Places...); len(finder.Find(ctx, agents)) == 0 {
		return synced, nil
	}
	return c.syncWithRelay(ctx, request)
}
