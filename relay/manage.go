package relay

import (
	"cmp"
	"context"
	"errors"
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
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

func (r *relay) mute(_ context.Context, request control.MuteRequest) (muted fleet.Agent, err error) {
	if request.For < 0 || request.Turns < 0 {
		return muted, errors.New("a mute lasts for a time or a number of turns above zero")
	}
	err = r.update(func() error {
		a, err := r.find(request.Agent)
		if err != nil {
			return err
		}
		a.Mute = &fleet.Mute{Turns: request.Turns}
		if request.For > 0 {
			a.Mute.Until = time.Now().Add(request.For).UTC()
		}
		if request.Off {
			a.Mute = nil
		}
		muted, r.unsaved[a] = a.Agent.Agent, true
		return nil
	})
	return muted, err
}

// retry queues failed deliveries afresh, and has those in backoff tried now.
func (r *relay) retry(_ context.Context, request control.RetryRequest) (count int, err error) {
	err = r.update(func() error {
		if request.Destination != "" && r.outlets[request.Destination] == nil {
			return r.unknownDestination(request.Destination)
		}
		if request.ID != "" {
			entry, err := r.journal.Entry(request.ID)
			if request.ID = entry.Wake.ID; err != nil {
				return err
			}
		}
		failed, err := r.journal.Undelivered(fleet.Failed)
		if err != nil {
			return err
		}
		fits := func(q journal.Queued) bool {
			return cmp.Or(request.ID, q.ID) == q.ID && cmp.Or(request.Destination, q.Destination) == q.Destination
		}
		count = r.hurry(fits)
		for _, queued := range failed {
			if fits(queued) && r.requeue(queued) {
				count++
			}
		}
		return nil
	})
	return count, err
}

func (r *relay) hurry(fits func(journal.Queued) bool) (count int) {
	for name, o := range r.outlets {
		if fits(journal.Queued{Delivery: journal.Delivery{Delivery: fleet.Delivery{Destination: name}}}) {
			r.resume(o)
		}
		for _, q := range o.queues {
			for _, j := range q.jobs {
				if fits(j.Queued) && !j.running && !j.FirstDue.After(time.Now()) {
					j.At, q.jobs[0].At = time.Now(), time.Now()
					r.resume(o)
					count++
				}
			}
		}
	}
	return count
}

func (r *relay) requeue(queued journal.Queued) bool {
	o, j := r.outletNamed(queued.Destination), &job{Queued: queued}
	j.State, j.FirstDue, j.At = fleet.Pending, time.Now(), time.Now()
	o.enqueue(j)
	r.resume(o)
	entry, err := r.journal.Entry(j.ID)
	if r.journal.Fail(err); entry.Wake.Prompt != nil && !r.isOpenPrompt(j) || entry.Settled != nil && o.escalates() {
		r.end(o, j, fleet.Withdrawn, "it has been dealt with")
		return false
	}
	r.journal.PutDelivery(j.Delivery)
	return true
}

func (r *relay) unknownDestination(name string) error {
	var names []string
	if r.config != nil {
		names = slices.Sorted(maps.Keys(r.config.Destinations))
	}
	return fmt.Errorf("no enabled destination is called %q; the config has %s%s", name, strings.Join(names, ", "), registry.Suggest(name, names))
}

// notice is a wake that comes from no agent.
func (r *relay) notice(text string, env map[string]string) (wake.Wake, spool.Origin) {
	host, _ := os.Hostname()
	return wake.Wake{
		Version: wake.Version, ID: r.newID(""), Timestamp: time.Now().UTC().Truncate(time.Millisecond),
		Session: wake.Session{AgentID: install.CLI, Handle: install.CLI, Label: install.CLI, Program: install.CLI, Host: host},
		Trigger: wake.TriggerNotice, Status: wake.StatusNotice, State: wake.StateIdle, Message: text,
		PaneDelta: []string{}, Actions: []string{},
	}, spool.Origin{Env: env, Settings: registry.DefaultSettings()}
}

func (r *relay) notify(_ context.Context, request control.NotifyRequest) (id string, err error) {
	const maxNotice = 4000
	text := strings.TrimSpace(plain.Text(request.Text))
	if text == "" || len(text) > maxNotice {
		return "", fmt.Errorf("a notice has from 1 to %d bytes of text", maxNotice)
	}
	err = r.update(func() error {
		w, origin := r.notice(text, request.Env)
		if request.Agent != "" {
			a, err := r.find(request.Agent)
			if err != nil {
				return err
			}
			w.Session, w.State, origin = a.Session, a.State, a.Origin
		}
		id = w.ID
		r.route(&journal.Entry{Seq: r.journal.NextPosition(), Wake: w, Origin: &origin}, nil, false)
		return nil
	})
	if err == nil {
		err = r.journal.Sync()
	}
	return id, err
}

// test sends a sample straight to destinations, past filters, delays and queues.
func (r *relay) test(ctx context.Context, request control.TestRequest) ([]control.Tested, error) {
	if _, err := r.kinds.Load(r.dirs.ConfigFile()); err != nil {
		return nil, err
	}
	var senders []*sender
	message := delivery.Message{Attempt: 1, Test: true}
	if err := r.update(func() error {
		message.Wake, message.Origin = r.notice("This is a test from wakerelay. Nothing needs an answer.", request.Env)
		for _, name := range slices.Sorted(maps.Keys(r.outlets)) {
			if s := r.outlets[name].sender; s != nil && cmp.Or(request.Destination, name) == name {
				senders = append(senders, s)
			}
		}
		if senders == nil && request.Destination != "" {
			return r.unknownDestination(request.Destination)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	outcomes := make([]control.Tested, len(senders))
	var tests sync.WaitGroup
	for i, s := range senders {
		tests.Go(func() { outcomes[i] = r.testOne(ctx, s, message) })
	}
	tests.Wait()
	return outcomes, nil
}

func (r *relay) testOne(ctx context.Context, s *sender, message delivery.Message) control.Tested {
	ctx, cancel := context.WithTimeout(ctx, s.Timeout)
	defer cancel()
	result := s.Deliver(ctx, message)
	state := map[delivery.Outcome]fleet.DeliveryState{delivery.Done: fleet.Sent, delivery.Skipped: fleet.Skipped, delivery.Refused: fleet.Failed}[result.Outcome]
	if state == fleet.Sent {
		r.change(func() {
			r.outlets[s.name].state.Problem = ""
			r.resume(r.outlets[s.name])
		})
	}
	return control.Tested{Destination: s.name, State: cmp.Or(state, fleet.Pending), Detail: plain.Line(result.Detail)}
}
