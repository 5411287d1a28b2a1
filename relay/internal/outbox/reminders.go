package outbox

import (
	"fmt"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/wake"
)

// A destination with repeat_every gets an unsettled wake again, as a reminder. Reminders are stored with the destination.
// One joins its agent's queue only when it is due and the queue is empty, and leaves it after one attempt or when
// a new wake comes. So it never holds a new wake up.

// isUnsettled is true for an open prompt that is not acknowledged, and for any other wake that nobody has dealt with.
func (o *Outbox) isUnsettled(handle, id string) bool {
	a := o.state.Agents.Get(handle)
	if a == nil || !slices.Contains(a.OpenPrompts, id) && !slices.Contains(a.Unattended, id) {
		return false
	}
	entry, err := o.state.Journal.Entry(id)
	return err == nil && entry.Settled == nil
}

// planReminder follows a wake's first delivery. An agent has one for each open prompt, and one for its newest other wake.
func (o *Outbox) planReminder(d *destination, j *job) {
	if d.repeatEvery() == 0 || !o.isUnsettled(j.Handle, j.ID) {
		return
	}
	entry, _ := o.state.Journal.Entry(j.ID)
	w := &entry.Wake
	if w.Trigger.Defaults().Audience == wake.ForInformation || w.Trigger == wake.TriggerSessionEnd {
		return
	}
	replaced := func(r *journal.Reminder) bool {
		return r.ID == j.ID || w.Prompt == nil && r.Handle == j.Handle && !o.isOpenPrompt(r.Handle, r.ID)
	}
	if w.Trigger == wake.TriggerIdle && slices.ContainsFunc(d.stored.Reminders, replaced) {
		return // The turn's own wake says more.
	}
	d.stored.Reminders, d.unsaved = slices.DeleteFunc(d.stored.Reminders, replaced), true
	if !w.Recovery.InHand() {
		d.stored.Reminders = append(d.stored.Reminders, &journal.Reminder{Queued: j.Queued, Last: time.Now()})
	}
}

func (d *destination) repeatEvery() time.Duration {
	if d.instance == nil {
		return 0
	}
	return d.instance.config.RepeatEvery.Duration
}

func (d *destination) forgetReminder(id string) {
	if at := slices.IndexFunc(d.stored.Reminders, func(r *journal.Reminder) bool { return r.ID == id }); at >= 0 {
		d.stored.Reminders, d.unsaved = slices.Delete(d.stored.Reminders, at, at+1), true
	}
}

// queueReminders queues those that are due, and brings next forward to when the following one is.
func (o *Outbox) queueReminders(d *destination, now, next time.Time) time.Time {
	if len(d.stored.Reminders) == 0 || !d.working() {
		return next
	}
	for _, r := range slices.Clone(d.stored.Reminders) {
		wait := d.repeatEvery()
		if r.Failed {
			wait = min(wait, probeAfter)
		}
		r.Last = within(r.Last, now, 0)
		switch due := r.Last.Add(wait); {
		case due.After(now):
			next = earliest(next, due)
		case d.queues[r.Handle] != nil:
			// The end of that attempt brings the outbox here again.
		case d.repeatEvery() == 0 || !o.isUnsettled(r.Handle, r.ID):
			d.forgetReminder(r.ID)
		case o.isMuted(d, r.Handle):
			r.Last, r.Failed, d.unsaved = now, false, true
			next = earliest(next, now.Add(d.repeatEvery()))
		default:
			j := &job{Queued: r.Queued, reminder: r}
			j.State, j.Attempts, j.FirstDue, j.At = fleet.Pending, 0, now, now
			d.enqueue(j)
		}
	}
	return next
}

func (o *Outbox) isMuted(d *destination, handle string) bool {
	mute := o.state.Agents.Get(handle).Mute
	return mute != nil && (!mute.People || d.instance.People)
}

// concludeReminder records an attempt, and counts the time to the next from now.
func (o *Outbox) concludeReminder(d *destination, j *job, result delivery.Result, now time.Time) {
	r := j.reminder
	d.dequeue(j)
	r.Last, r.Failed, d.unsaved = now, result.Outcome == delivery.Again || result.Outcome == delivery.Waiting, true
	if result.Outcome != delivery.Done {
		return
	}
	r.Sent++
	r.State, r.At, r.Detail = fleet.Sent, now, fmt.Sprintf("reminder %d", r.Sent)
	o.state.Journal.PutDelivery(r.Delivery)
	if j.settled != nil {
		o.takeBack(d.instance, j.ID, *j.settled)
	}
}

// Reminded lists the wakes that a destination may yet be reminded of.
func (o *Outbox) Reminded() (ids []string) {
	for _, d := range o.destinations {
		for _, r := range d.stored.Reminders {
			ids = append(ids, r.ID)
		}
	}
	return ids
}
