package outbox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/registry"
)

// Retry queues failed deliveries afresh, and has those that are backing off tried now. It takes the lock.
func (o *Outbox) Retry(_ context.Context, request control.RetryRequest) (count int, err error) {
	err = o.state.Update(func() error {
		if request.Destination != "" && o.destinations[request.Destination] == nil {
			return o.unknownDestination(request.Destination)
		}
		if request.ID != "" {
			entry, err := o.state.Journal.Entry(request.ID)
			if request.ID = entry.Wake.ID; err != nil {
				return err
			}
		}
		failed, err := o.state.Journal.Undelivered(fleet.Failed)
		if err != nil {
			return err
		}
		count = o.hurry(request)
		for _, queued := range failed {
			if covers(request, queued.Destination, queued.ID) && o.requeue(queued) {
				count++
			}
		}
		return nil
	})
	return count, err
}

func covers(request control.RetryRequest, destination, id string) bool {
	return cmp.Or(request.ID, id) == id && cmp.Or(request.Destination, destination) == destination
}

func (o *Outbox) hurry(request control.RetryRequest) (count int) {
	now := time.Now()
	for name, d := range o.destinations {
		if covers(request, name, "") {
			d.resume()
		}
		for _, q := range d.queues {
			for _, j := range q.jobs {
				if covers(request, name, j.ID) && !j.running && !j.FirstDue.After(now) {
					j.At, q.jobs[0].At = now, now
					d.resume()
					count++
				}
			}
		}
	}
	return count
}

func (o *Outbox) requeue(queued journal.Queued) bool {
	d, j := o.destination(queued.Destination), &job{Queued: queued}
	j.State, j.FirstDue, j.At = fleet.Pending, time.Now(), time.Now()
	d.enqueue(j)
	d.resume()
	entry, err := o.state.Journal.Entry(j.ID)
	if o.state.Journal.Fail(err); entry.Wake.Prompt != nil && !o.isOpenPrompt(j.Handle, j.ID) || entry.Settled != nil && d.escalates() {
		o.finish(d, j, fleet.Withdrawn, "it has been dealt with")
		return false
	}
	o.state.Journal.PutDelivery(j.Delivery)
	return true
}

func (o *Outbox) unknownDestination(name string) error {
	var names []string
	if o.state.Config != nil {
		names = slices.Sorted(maps.Keys(o.state.Config.Destinations))
	}
	return fmt.Errorf("no enabled destination is called %q; the config has %s%s", name, strings.Join(names, ", "), registry.Suggest(name, names))
}
