package outbox

import (
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
)

// destination is one destination's backlog and limits. It outlasts changes to the config.
type destination struct {
	// instance is nil while the config does not have the destination. Its wakes then wait.
	instance *instance
	stored   journal.Destination
	unsaved  bool
	// queues has one entry for each agent with wakes to send. Only a queue's first job can go, which keeps their order.
	queues map[string]*queue
	// running counts the attempts under way in each lane.
	running map[string]int
	// served numbers the attempts, so that the agent that was served longest ago goes next.
	served     int
	lastServed map[string]int
	waitUntil  time.Time
}

type queue struct {
	jobs []*job
	busy bool
	// lane holds only while laneFrom is the destination's present instance.
	lane     string
	laneFrom *instance
}

// job is a pending delivery. Its wake is read from the journal when it is sent.
type job struct {
	journal.Queued
	running bool
	// tried is true once an attempt has ended under this relay.
	tried bool
	// settled is set when the wake is dealt with during an attempt.
	settled *fleet.Settlement
	// reminder is set for a job that repeats a wake. Such a job is not stored, and gets one attempt.
	reminder *journal.Reminder
}

func (o *Outbox) destination(name string) *destination {
	if o.destinations[name] == nil {
		o.destinations[name] = &destination{queues: map[string]*queue{}, running: map[string]int{}, lastServed: map[string]int{}}
	}
	return o.destinations[name]
}

func (d *destination) working() bool { return d.instance != nil && d.stored.HaltedUnder == "" }

func (d *destination) escalates() bool {
	return d.instance != nil && d.instance.config.After.Duration > 0
}

// disturbs is true for a destination that reaches people, at once or as an escalation.
func (d *destination) disturbs() bool { return d.escalates() || d.instance != nil && d.instance.People }

// largestBacklog bounds the relay's memory. A wake beyond it is failed at once, and `retry` can still send it.
const largestBacklog = 100_000

func (d *destination) backlog() (jobs int) {
	for _, q := range d.queues {
		jobs += len(q.jobs)
	}
	return jobs
}

func (d *destination) enqueue(j *job) {
	if q := d.queues[j.Handle]; q != nil && q.jobs[0].reminder != nil && !q.jobs[0].running {
		d.dequeue(q.jobs[0]) // It stays due.
	}
	q := d.queues[j.Handle]
	if q == nil {
		q = &queue{}
		d.queues[j.Handle] = q
	}
	at := len(q.jobs)
	for at > 0 && q.jobs[at-1].Seq > j.Seq {
		at--
	}
	q.jobs = slices.Insert(q.jobs, at, j)
}

func (d *destination) job(handle, id string) *job {
	if q := d.queues[handle]; q != nil {
		for _, j := range slices.Backward(q.jobs) {
			if j.ID == id {
				return j
			}
		}
	}
	return nil
}

// finish takes a job out of its queue for good.
func (o *Outbox) finish(d *destination, j *job, state fleet.DeliveryState, detail string) {
	j.State, j.Detail, j.At = state, detail, time.Now()
	o.save(j)
	d.dequeue(j)
}

func (o *Outbox) save(j *job) {
	if j.reminder == nil {
		o.state.Journal.PutDelivery(j.Delivery)
	}
}

func (d *destination) dequeue(j *job) {
	q := d.queues[j.Handle]
	if q.jobs[0] == j {
		q.jobs[0], q.jobs = nil, q.jobs[1:]
	} else {
		q.jobs = slices.DeleteFunc(q.jobs, func(other *job) bool { return other == j })
	}
	if len(q.jobs) == 0 {
		delete(d.queues, j.Handle)
	}
}

func (o *Outbox) giveUpAfter(d *destination) time.Duration {
	general := o.state.Settings().GiveUpAfter.Duration
	if d.instance == nil {
		return general
	}
	return d.instance.config.GiveUpAfter.Or(general)
}

// giveUp fails the jobs of a queue whose time is over. It only follows a failure, so that a jump of the clock alone fails nothing.
func (o *Outbox) giveUp(d *destination, q *queue, cause string) {
	limit := o.giveUpAfter(d)
	for len(q.jobs) > 0 && !q.jobs[0].running && time.Since(q.jobs[0].FirstDue) >= limit {
		j := q.jobs[0]
		o.state.Log.Printf("gave up on %s to %s: %s", j.ID, j.Destination, cause)
		o.finish(d, j, fleet.Failed, "gave up after "+limit.String()+": "+cause)
	}
}

// GiveUpOnStopped fails the overdue wakes of the destinations that are never tried.
func (o *Outbox) GiveUpOnStopped() {
	for _, d := range o.destinations {
		for _, q := range d.queues {
			if !d.working() && o.state.Config != nil {
				o.giveUp(d, q, "the destination is stopped, or no longer in the config")
			}
		}
	}
}
