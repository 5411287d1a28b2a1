package hub_test

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/hub/server"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

// world is a real hub in this process, on loopback.
type world struct {
	*testing.T
	dirs paths.Dirs
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

func newWorld(t *testing.T) world {
	w := world{t, paths.Dirs{State: t.TempDir()}}
	lines, ended := make(logLines, 100), make(chan error, 1)
	go func() {
		ended <- server.Serve(t.Context(), w.dirs, hub.ServeOptions{Listen: "127.0.0.1:0"}, log.New(lines, "", 0))
	}()
	for {
		select {
		case err := <-ended:
			t.Fatal(err)
		case line := <-lines:
			if strings.Contains(line, "is ready") {
				t.Cleanup(func() { w.check(<-ended) })
				return w
			}
		}
	}
}

func (w world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// member is a host with a connection.
type member struct {
	hub.Membership
	conn *hub.Conn
	// denials has what the server has refused.
	denials chan error
}

func (w world) join(name string, operator bool) member {
	w.Helper()
	joined, err := hub.Join(w.Context(), paths.Dirs{State: w.TempDir()}, must(hub.Invite(w.dirs, name, operator)), hub.Terms{})
	w.check(err)
	return w.connect(joined)
}

func (w world) connect(as hub.Membership) member {
	w.Helper()
	conn, err := as.Connect(w.Context())
	w.check(err)
	m := member{as, conn, make(chan error, 100)}
	conn.Raw().SetErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { m.denials <- err })
	return m
}

// insider has no limits on subjects, like a hub that has turned bad or any user of a shared cluster.
func (w world) insider() member {
	ledger := must(hub.ReadLedger(w.dirs))
	return w.connect(hub.Membership{Member: hub.Member{Name: "insider"}, Seed: ledger.Seed, Access: ledger.Own})
}

func (w world) expectDenial(m member, what string) {
	w.Helper()
	select {
	case err := <-m.denials:
		if !errors.Is(err, nats.ErrPermissionViolation) {
			w.Errorf("%s: %v", what, err)
		}
	case <-time.After(testrig.Patience):
		w.Errorf("%s was not refused", what)
	}
}

// serve takes commands on a host as a relay does, and counts those that it runs.
func (w world) serve(host member, run func(context.Context)) *atomic.Int32 {
	var mutex sync.Mutex
	var roster hub.Roster
	var runs atomic.Int32
	w.check(host.conn.FollowRoster(host.Membership, func(newer hub.Roster) {
		mutex.Lock()
		defer mutex.Unlock()
		roster = newer
	}))
	owner := &hub.Owner{
		Operator: func(name string) hub.Member {
			mutex.Lock()
			defer mutex.Unlock()
			return roster.Member(name)
		},
		Run: func(ctx context.Context, operator string, _ hub.Command) hub.Result {
			if runs.Add(1); run != nil {
				run(ctx)
			}
			return hub.Result{Response: must(json.Marshal(operator))}
		},
	}
	w.check(owner.Serve(host.conn))
	w.check(host.conn.Raw().Flush())
	return &runs
}

var anyCommand = hub.Command{Call: "/mute", Request: json.RawMessage("{}")}
