package outbox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

// notice is a wake that comes from no agent.
func (o *Outbox) notice(text string, env map[string]string) *agents.NewWake {
	host, _ := os.Hostname()
	return &agents.NewWake{
		Wake: wake.Wake{
			Version: wake.Version, ID: o.state.NewID(""), Timestamp: time.Now().UTC().Truncate(time.Millisecond),
			Session: wake.Session{AgentID: install.CLI, Handle: install.CLI, Label: install.CLI, Program: install.CLI, Host: host},
			Trigger: wake.TriggerNotice, Status: wake.StatusNotice, State: wake.StateIdle, Message: text,
			PaneDelta: []string{}, Actions: []string{},
		},
		Origin: spool.Origin{Env: env, Settings: registry.DefaultSettings()},
	}
}

// Notify publishes a message for people, and returns its wake's id. It takes the lock.
func (o *Outbox) Notify(_ context.Context, request control.NotifyRequest) (id string, err error) {
	const maxNotice = 4000
	text := strings.TrimSpace(plain.Text(request.Text))
	if text == "" || len(text) > maxNotice {
		return "", fmt.Errorf("a notice has from 1 to %d bytes of text", maxNotice)
	}
	err = o.state.Update(func() error {
		notice := o.notice(text, request.Env)
		if request.Agent != "" {
			a, err := o.state.Agents.Find(request.Agent)
			if err != nil {
				return err
			}
			notice.Session, notice.State, notice.Origin = a.Session, a.State, a.Origin
		}
		id = notice.ID
		o.state.Apply(notice.Session.Handle, agents.Passed{Outcome: agents.Outcome{Wake: notice}})
		return nil
	})
	return id, err
}

// Test sends a sample straight to destinations, past filters, delays and queues. It takes the lock.
func (o *Outbox) Test(ctx context.Context, request control.TestRequest) ([]control.Tested, error) {
	var chosen []*instance
	var sample *agents.NewWake
	var err error
	o.state.View(func() {
		sample = o.notice("This is a test from wakerelay. Nothing needs an answer.", request.Env)
		for _, name := range slices.Sorted(maps.Keys(o.destinations)) {
			if to := o.destinations[name].instance; to != nil && cmp.Or(request.Destination, name) == name && o.state.Lifetime.Err() == nil {
				to.users.Add(1) // A change of config must not close it under the test.
				chosen = append(chosen, to)
			}
		}
		if chosen == nil && request.Destination != "" {
			err = o.unknownDestination(request.Destination)
		}
	})
	outcomes := make([]control.Tested, len(chosen))
	var tests sync.WaitGroup
	for i, to := range chosen {
		tests.Go(func() {
			defer to.users.Done()
			outcomes[i] = o.testOne(ctx, to, delivery.Message{Wake: sample.Wake, Origin: sample.Origin, Attempt: 1, Test: true})
		})
	}
	tests.Wait()
	return outcomes, err
}

func (o *Outbox) testOne(ctx context.Context, to *instance, message delivery.Message) control.Tested {
	result := o.deliver(ctx, to, message)
	tested := control.Tested{Destination: to.name, State: fleet.Pending, Detail: plain.Line(result.Detail)}
	switch result.Outcome {
	case delivery.Done:
		tested.State = fleet.Sent
		o.state.Change(func() {
			d := o.destination(to.name)
			d.stored.Problem = ""
			d.resume()
		})
	case delivery.Skipped:
		tested.State = fleet.Skipped
	case delivery.Refused:
		tested.State = fleet.Failed
	}
	return tested
}
