package relay

import (
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
)

// outlet is one destination's backlog and limits. It outlasts changes to the config.
type outlet struct {
	// sender is nil while the config does not have the destination; its wakes wait.
	sender  *sender
	state   journal.Destination
	unsaved bool
	// queues has one entry for each agent with wakes to send. Only its first can go, which keeps their order.
	queues map[string]*queue
	// running counts the attempts under way in each lane.
	running map[string]int
	// served numbers the attempts, so that the agent served longest ago goes next.
	served     int
	lastServed map[string]int
	waitUntil  time.Time
}

type queue struct {
	jobs []*job
	busy bool
	// lane is known only once lanesOf is the present sender.
	lane    string
	lanesOf *sender
}

// job is a pending delivery. Its wake stays in the journal until it is sent.
type job struct {
	journal.Queued
	running bool
	// tried is true once an attempt has ended under this relay.
	tried bool
	// settled is set when the wake is dealt with during an attempt.
	settled *fleet.Settlement
}

func (r *relay) outletNamed(name string) *outlet {
	if r.outlets[name] == nil {
		r.outlets[name] = &outlet{queues: map[string]*queue{}, running: map[string]int{}, lastServed: map[string]int{}}
	}
	return r.outlets[name]
}

func (o *outlet) working() bool { return o.sender != nil && o.state.HaltedUnder == "" }

func (o *outlet) escalates() bool { return o.sender != nil && o.sender.config.After.Duration > 0 }

// largestBacklog bounds the relay's memory. A wake beyond it is failed at once, and `retry` can still send it.
const largestBacklog = 100_000

func (o *outlet) backlog() (jobs int) {
	for _, q := range o.queues {
		jobs += len(q.jobs)
	}
	return jobs
}

func (o *outlet) enqueue(j *job) {
	q := o.queues[j.Handle]
	if q == nil {
		q = &queue{}
		o.queues[j.Handle] = q
	}
	at := len(q.jobs)
	for at > 0 && q.jobs[at-1].Seq > j.Seq {
		at--
	}
	q.jobs = slices.Insert(q.jobs, at, j)
}

func (o *outlet) job(handle, id string) *job {
	if q := o.queues[handle]; q != nil {
		for _, j := range slices.Backward(q.jobs) {
			if j.ID == id {
				return j
			}
		}
	}
	return nil
}

// end takes a job out of its queue for good.
func (r *relay) end(o *outlet, j *job, state fleet.DeliveryState, detail string) {
	j.State, j.Detail, j.At = state, detail, time.Now()
	r.journal.PutDelivery(j.Delivery)
	q := o.queues[j.Handle]
	if q.jobs[0] == j {
		q.jobs[0], q.jobs = nil, q.jobs[1:]
	} else {
		q.jobs = slices.DeleteFunc(q.jobs, func(other *job) bool { return other == j })
	}
	if len(q.jobs) == 0 {
		delete(o.queues, j.Handle)
	}
}

func (r *relay) withdraw(o *outlet, handle, id string, settled fleet.Settlement) {
	switch j := o.job(handle, id); {
	case j == nil:
	case j.running:
		j.settled = &settled
	default:
		r.end(o, j, fleet.Withdrawn, "dealt with by "+settled.By)
	}
}

// reconfigured lifts a halt that the new config may have mended, and bounds stored times, in case the clock has gone back.
func (r *relay) reconfigured(o *outlet) {
	if o.state.HaltedUnder != "" && o.state.HaltedUnder != r.configStamp {
		r.resume(o)
	}
	now := time.Now()
	o.waitUntil = time.Time{}
	boundTimes(&o.state, now)
	for _, q := range o.queues {
		for _, j := range q.jobs {
			longest := o.sender.config.After.Duration
			if j.Attempts > 0 {
				longest = backoffCeiling(j.Attempts)
			}
			j.At = within(j.At, now, longest)
			if o.escalates() {
				// The `ack` or `answer` that has started this relay is about to be heard.
				j.At = latest(j.At, now.Add(time.Second))
			}
		}
	}
}

// resume clears what keeps a destination from being tried, except the wait that the service asked for.
func (r *relay) resume(o *outlet) {
	o.state.HaltedUnder, o.state.Breakers, o.waitUntil, o.unsaved = "", nil, time.Time{}, true
}

func (r *relay) giveUpAfter(o *outlet) time.Duration {
	if o.sender == nil {
		return r.settings().GiveUpAfter.Duration
	}
	return o.sender.config.GiveUpAfter.Or(r.settings().GiveUpAfter.Duration)
}

// giveUp fails the jobs of a queue whose time is over. It follows a failure, so that a jump of the clock alone fails nothing.
func (r *relay) giveUp(o *outlet, q *queue, now time.Time, cause string) {
	limit := r.giveUpAfter(o)
	for len(q.jobs) > 0 && !q.jobs[0].running && now.Sub(q.jobs[0].FirstDue) >= limit {
		j := q.jobs[0]
		r.log.Printf("gave up on %s to %s: %s", j.ID, j.Destination, cause)
		r.end(o, j, fleet.Failed, "gave up after "+limit.String()+": "+cause)
	}
}
