package relay

import (
	"context"
	"errors"
	"net/http"
	"os"

	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/relay/internal/link"
)

// handler serves the calls on the relay's socket until serving ends. quit ends it.
func (r *relay) handler(serving context.Context, quit func()) http.Handler {
	mux := http.NewServeMux()
	control.Ping.Handle(mux, func(context.Context, control.Nothing) (control.Protocol, error) { return control.Current, nil })
	control.Sync.Handle(mux, r.sync)
	control.Changed.Handle(mux, func(ctx context.Context, known control.Revision) (now control.Revision, _ error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(serving, cancel)()
		defer r.Awaited()()
		// A relay that leaves answers with the same revision, and the caller asks the next one.
		_ = r.WaitFor(ctx, func() bool { now = r.Revision(); return now != known })
		return now, nil
	})
	handleCommand(r, mux, control.Answer, nothing(r.actor.Answer))
	handleCommand(r, mux, control.Send, r.actor.Send)
	handleCommand(r, mux, control.Ack, nothing(r.actor.Ack))
	handleCommand(r, mux, control.Start, r.actor.Start)
	handleCommand(r, mux, control.Restart, r.actor.Restart)
	handleCommand(r, mux, control.End, r.actor.End)
	control.Claim.Handle(mux, r.actor.Claim)
	handleCommand(r, mux, control.Mute, r.actor.Mute)
	handleCommand(r, mux, control.Name, r.actor.Name)
	control.Retry.Handle(mux, acting(r, r.outbox.Retry))
	control.Test.Handle(mux, acting(r, r.test))
	control.Notify.Handle(mux, acting(r, r.outbox.Notify))
	control.Hosts.Handle(mux, r.link.Hosts)
	control.Stop.Handle(mux, func(context.Context, control.Nothing) (proc.ID, error) {
		quit()
		self, _ := proc.Lookup(os.Getpid())
		return self.ID, nil
	})
	return mux
}

// handleCommand serves a call that acts on one agent, on whichever host that runs. Operators on other hosts may make it too.
func handleCommand[Request, Response any](r *relay, mux *http.ServeMux, call control.Call[Request, Response], local link.Handler[Request, Response]) {
	call.Handle(mux, acting(r, link.Forward(r.link, call, local)))
	link.Accept(r.link, call, acting(r, local))
}

// acting makes a call see every event that came before it.
func acting[Request, Response any](r *relay, call func(context.Context, Request) (Response, error)) func(context.Context, Request) (Response, error) {
	return func(ctx context.Context, request Request) (response Response, err error) {
		defer r.Busy()()
		if r.intake.CatchUp(ctx); ctx.Err() != nil {
			return response, ctx.Err() // The caller has given up, so the call must not run late.
		}
		return call(ctx, request)
	}
}

func nothing[Request any](call func(context.Context, Request) error) func(context.Context, Request) (control.Nothing, error) {
	return func(ctx context.Context, request Request) (control.Nothing, error) {
		return control.Nothing{}, call(ctx, request)
	}
}

// test refuses a config with a mistake, because it would only try the last good one.
func (r *relay) test(ctx context.Context, request control.TestRequest) ([]control.Tested, error) {
	if _, err := r.LoadConfig(); err != nil {
		return nil, err
	}
	return r.outbox.Test(ctx, request)
}

func (r *relay) sync(ctx context.Context, request control.SyncRequest) (synced control.Synced, err error) {
	if request.Damage != "" {
		r.Change(func() { r.Journal.Fail(r.Journal.Check()) })
	}
	r.intake.CatchUp(ctx)
	if request.Agents {
		r.intake.CheckAgents(ctx)
		r.intake.CheckDialogs(ctx, func(*agents.Agent) bool { return true })
	}
	if request.Places != nil {
		r.intake.Discover(ctx, request.Places)
	}
	r.View(func() {
		synced, err = control.Synced{PID: os.Getpid(), Version: install.Version, Revision: r.Revision(), Problems: append(r.intake.Problems(), r.link.Problems()...)}, r.Broken()
		synced.Destinations = r.outbox.InForce()
	})
	return synced, errors.Join(err, ctx.Err())
}
