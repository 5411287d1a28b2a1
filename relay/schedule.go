package relay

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
func (r *relay) schedule(now time.Time) {
	if r.leaving {
		return
	}
	next := now.Add(time.Hour)
	for _, o := range r.outlets {
		for o.working() && len(o.queues) > 0 {
			q, at := r.nextQueue(o, now)
			if q == nil {
				next = earliest(next, at)
				break
			}
			r.start(o, q.lane, r.gather(o, q, now), now)
		}
	}
	r.timer.Reset(next.Sub(now))
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// nextQueue is the queue whose turn it is, or else when to look again.
func (r *relay) nextQueue(o *outlet, now time.Time) (chosen *queue, next time.Time) {
	_, allowed := o.allowance(now)
	next = now.Add(time.Hour)
	for handle, q := range o.queues {
		if q.busy {
			continue
		}
		lane := r.laneOf(o, q)
		probe, alone := o.breakerAllows(lane, handle)
		if running := o.running[lane]; running >= o.sender.Concurrency || alone && running > 0 {
			continue
		}
		head := q.jobs[0]
		// A breaker does not keep a wake from its last attempt.
		probe = earliest(probe, latest(head.FirstDue.Add(r.giveUpAfter(o)), head.At))
		if at := latest(head.At, probe, allowed, o.state.PausedUntil, o.waitUntil); at.After(now) {
			next = earliest(next, at)
		} else if chosen == nil || o.before(head, chosen.jobs[0]) {
			chosen = q
		}
	}
	return chosen, next
}

// before is fair across agents: the one served longest ago goes first, then the older wake.
func (o *outlet) before(a, b *job) bool {
	return cmp.Or(cmp.Compare(o.lastServed[a.Handle], o.lastServed[b.Handle]), cmp.Compare(a.Seq, b.Seq)) < 0
}

func (r *relay) laneOf(o *outlet, q *queue) string {
	if q.lanesOf != o.sender {
		q.lane, q.lanesOf = "", o.sender
		if laned, ok := o.sender.Destination.(delivery.Laned); ok {
			entry, err := r.journal.Entry(q.jobs[0].ID)
			r.journal.Fail(err)
			q.lane = laned.Lane(entry.Wake)
		}
	}
	return q.lane
}

// gather is what the next message stands for, oldest first: one wake, or a backlog that is better sent as one.
func (r *relay) gather(o *outlet, first *queue, now time.Time) []*job {
	single := first.jobs[:1:1]
	most := largestDigest
	switch {
	case o.sender.Merge:
		most = largestMerge
	case !o.sender.People || r.isOpenPrompt(single[0]):
		return slices.Clone(single)
	}
	var due []*job
	for _, q := range o.queues {
		if q.busy || r.laneOf(o, q) != first.lane {
			continue
		}
		for _, j := range q.jobs[:min(len(q.jobs), most)] {
			// An open prompt keeps its own alert, with its buttons.
			if j.FirstDue.After(now) || !o.sender.Merge && r.isOpenPrompt(j) {
				break
			}
			due = append(due, j)
		}
	}
	slices.SortFunc(due, func(a, b *job) int { return cmp.Compare(a.Seq, b.Seq) })
	room, _ := o.allowance(now)
	stale := len(due) >= digestFrom && now.Sub(due[0].FirstDue) >= staleAfter
	if len(due) > 0 && (o.sender.Merge || stale || len(due) > room) {
		return due[:min(len(due), most)]
	}
	return slices.Clone(single)
}

func (r *relay) isOpenPrompt(j *job) bool {
	a := r.agents[j.Handle]
	return a != nil && a.prompt(j.ID) != nil
}
