package relay

import (
	"context"
	"errors"
	"net/http"
	"os"
	"slices"

	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// handler serves the calls until serving ends.
func (r *relay) handler(serving context.Context) http.Handler {
	mux := http.NewServeMux()
	control.Sync.Handle(mux, r.sync)
	control.Changed.Handle(mux, func(ctx context.Context, known control.Revision) (now control.Revision, _ error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(serving, cancel)()
		defer r.waitedOn()()
		// A relay that leaves answers with the same revision, and the caller asks the next one.
		_ = r.waitFor(ctx, func() bool { now = r.revision; return now != known })
		return now, nil
	})
	control.Answer.Handle(mux, acting(r, nothing(r.answer)))
	control.Send.Handle(mux, acting(r, r.send))
	control.Ack.Handle(mux, acting(r, nothing(r.ack)))
	control.Mute.Handle(mux, acting(r, r.mute))
	control.Retry.Handle(mux, acting(r, r.retry))
	control.Test.Handle(mux, acting(r, r.test))
	control.Notify.Handle(mux, acting(r, r.notify))
	control.Stop.Handle(mux, func(context.Context, control.Nothing) (proc.ID, error) {
		r.quit()
		self, _ := proc.Lookup(os.Getpid())
		return self.ID, nil
	})
	return mux
}

// acting makes a call see every event that came before it.
func acting[Request, Response any](r *relay, call func(context.Context, Request) (Response, error)) func(context.Context, Request) (Response, error) {
	return func(ctx context.Context, request Request) (Response, error) {
		defer r.busy()()
		r.catchUp(ctx)
		return call(ctx, request)
	}
}

func nothing[Request any](call func(context.Context, Request) error) func(context.Context, Request) (control.Nothing, error) {
	return func(ctx context.Context, request Request) (control.Nothing, error) {
		return control.Nothing{}, call(ctx, request)
	}
}

// waitedOn keeps the relay from leaving for idleness until done is called, as for a `wait` or a board.
func (r *relay) waitedOn() (done func()) {
	r.view(func() { r.listeners++ })
	return func() { r.view(func() { r.listeners-- }) }
}

func (r *relay) sync(ctx context.Context, request control.SyncRequest) (synced control.Synced, err error) {
	if request.Damage != "" {
		r.change(func() { r.journal.Fail(r.journal.Check()) })
	}
	r.catchUp(ctx)
	if request.Agents {
		r.checkAgents(ctx)
		r.checkDialogs(ctx, func(*agent) bool { return true })
	}
	r.view(func() {
		synced, err = control.Synced{PID: os.Getpid(), Version: install.Version, Revision: r.revision}, r.broken
		for path, cause := range r.stuck {
			synced.Problems = append(synced.Problems, path+": "+cause)
		}
	})
	slices.Sort(synced.Problems)
	return synced, errors.Join(err, ctx.Err())
}
