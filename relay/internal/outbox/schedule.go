package outbox

import (
	"cmp"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
)

const (
	// A person gets a digest of digestFrom or more alerts that are staleAfter late, or of more than the rate limit has room for.
	digestFrom    = 3
	staleAfter    = 20 * time.Second
	largestDigest = 1000
	largestMerge  = 20
)

// schedule starts every attempt that may start, and sets the timer for the next.
func (o *Outbox) schedule(now time.Time) {
	next := now.Add(time.Hour)
	for _, d := range o.destinations {
		next = o.queueReminders(d, now, next)
		for d.working() && len(d.queues) > 0 {
			q, at := o.nextQueue(d, now)
			if q == nil {
				next = earliest(next, at)
				break
			}
			o.start(d, q.lane, o.gather(d, q, now), now)
		}
	}
	o.timer.Reset(next.Sub(now))
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// nextQueue is the queue whose turn it is, or else when to look again.
func (o *Outbox) nextQueue(d *destination, now time.Time) (chosen *queue, next time.Time) {
	_, allowed := d.allowance(now)
	next = now.Add(time.Hour)
	for handle, q := range d.queues {
		if q.busy {
			continue
		}
		lane := o.laneOf(d, q)
		probe, alone := d.breakerAllows(lane, handle)
		if running := d.running[lane]; running >= d.instance.Concurrency || alone && running > 0 {
			continue
		}
		head := q.jobs[0]
		// A breaker does not keep a wake from its last attempt.
		probe = earliest(probe, latest(head.FirstDue.Add(o.giveUpAfter(d)), head.At))
		if at := latest(head.At, probe, allowed, d.stored.PausedUntil, d.waitUntil); at.After(now) {
			next = earliest(next, at)
		} else if chosen == nil || d.before(head, chosen.jobs[0]) {
			chosen = q
		}
	}
	return chosen, next
}

// before is fair across agents: the one served longest ago goes first, then the older wake.
func (d *destination) before(a, b *job) bool {
	return cmp.Or(cmp.Compare(d.lastServed[a.Handle], d.lastServed[b.Handle]), cmp.Compare(a.Seq, b.Seq)) < 0
}

func (o *Outbox) laneOf(d *destination, q *queue) string {
	if q.laneFrom != d.instance {
		q.lane, q.laneFrom = "", d.instance
		if laned, ok := d.instance.Destination.(delivery.Laned); ok {
			entry, err := o.state.Journal.Entry(q.jobs[0].ID)
			o.state.Journal.Fail(err)
			q.lane = laned.Lane(entry.Wake)
		}
	}
	return q.lane
}

// gather is what the next message stands for, oldest first: one wake, or a backlog that is better sent as one.
func (o *Outbox) gather(d *destination, first *queue, now time.Time) []*job {
	single := first.jobs[:1:1]
	most := largestDigest
	switch {
	case d.instance.Merge:
		most = largestMerge
	case !d.instance.People || o.isOpenPrompt(single[0].Handle, single[0].ID):
		return slices.Clone(single)
	}
	var due []*job
	for _, q := range d.queues {
		if q.busy || o.laneOf(d, q) != first.lane {
			continue
		}
		for _, j := range q.jobs[:min(len(q.jobs), most)] {
			// An open prompt keeps its own alert, with its buttons.
			if j.FirstDue.After(now) || !d.instance.Merge && o.isOpenPrompt(j.Handle, j.ID) {
				break
			}
			due = append(due, j)
		}
	}
	slices.SortFunc(due, func(a, b *job) int { return cmp.Compare(a.Seq, b.Seq) })
	room, _ := d.allowance(now)
	stale := len(due) >= digestFrom && now.Sub(due[0].FirstDue) >= staleAfter
	if len(due) > 0 && (d.instance.Merge || stale || len(due) > room) {
		return due[:min(len(due), most)]
	}
	return slices.Clone(single)
}
