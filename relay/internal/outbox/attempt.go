package outbox

import (
	"cmp"
	"context"
	"runtime/debug"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/quiet"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/relay/internal/core"
	"github.com/wakerelay/wakerelay/wake"
)

// attempt is one try at one message, which can stand for several jobs.
type attempt struct {
	destination *destination
	instance    *instance
	lane        string
	jobs        []*job
	message     delivery.Message
	began       time.Time
	// passages has one for each job, if the destination asks for the conversation.
	passages []passage
	// watched is set for a prompt that is kept back only while a person looks at its pane.
	watched bool
}

func (o *Outbox) start(d *destination, lane string, jobs []*job, now time.Time) {
	t := &attempt{destination: d, instance: d.instance, lane: lane, began: now}
	const largestMessage = 16 << 20
	size := 0
	for _, j := range jobs {
		entry, err := o.state.Journal.Entry(j.ID)
		o.state.Journal.Fail(err)
		w := entry.Wake
		if !d.instance.config.LegacySections {
			w.PaneContent = nil
		}
		o.addPassage(t, &entry)
		if j.reminder != nil {
			w.Reminder = j.reminder.Sent + 1
		}
		if len(t.jobs) > 0 {
			t.message.Earlier = append(t.message.Earlier, t.message.Wake)
		}
		j.running, j.Attempts = true, j.Attempts+1
		t.jobs, t.message.Wake, t.message.Attempt = append(t.jobs, j), w, max(t.message.Attempt, j.Attempts)
		if entry.Origin != nil {
			t.message.Origin = *entry.Origin
		}
		d.served++
		d.queues[j.Handle].busy, d.lastServed[j.Handle] = true, d.served
		o.save(j)
		if size += core.Weight(&w); size > largestMessage {
			break
		}
	}
	d.running[lane]++
	d.countAttempt(now)
	o.state.Running++
	o.state.GoAfterCommit(&t.instance.users, func() {
		result := o.try(t)
		o.state.Change(func() { o.conclude(t, result) })
	})
}

// survive keeps a destination's panic from ending the relay, and with it every other delivery.
func (o *Outbox) survive(name string, result *delivery.Result) {
	if cause := recover(); cause != nil {
		o.state.Log.Printf("%s panicked: %v %s", name, cause, debug.Stack())
		if result != nil {
			*result = delivery.Result{Outcome: delivery.Refused, Detail: "a fault in wakerelay; see its log"}
		}
	}
}

// deliver is the one call of a destination, under its time limit.
func (o *Outbox) deliver(ctx context.Context, to *instance, message delivery.Message) (result delivery.Result) {
	defer o.survive(to.name, &result)
	ctx, cancel := context.WithTimeout(ctx, to.Timeout)
	defer cancel()
	return to.Deliver(ctx, message)
}

func (o *Outbox) try(t *attempt) (result delivery.Result) {
	to, m := t.instance, t.message
	defer o.survive(to.name, &result)
	if o.turnsOutSettled(t) {
		return delivery.Result{Outcome: delivery.Waiting}
	}
	if to.People && m.Attempt == 1 {
		ctx, cancel := context.WithTimeout(o.state.Lifetime, to.Timeout)
		defer cancel()
		rule := o.quiet.Hold(ctx, to.root, to.name, m, time.Now())
		// Whoever pressed Enter a moment ago may be walking away, and the agent cannot go on without them.
		if t.watched = m.Wake.Prompt != nil && quiet.Passing(rule); t.watched {
			return delivery.Result{Outcome: delivery.Waiting, Detail: rule}
		}
		if rule != "" {
			return delivery.Result{Outcome: delivery.Skipped, Detail: rule}
		}
	}
	o.addConversations(&m, t.passages)
	if result = o.deliver(o.state.Lifetime, to, m); result.Outcome == delivery.Done && to.People {
		o.quiet.Sent(to.name, m, time.Now())
	}
	return result
}

// turnsOutSettled gets fresh news before an escalation, and before a prompt that has waited,
// because an approval at the keyboard fires no event.
func (o *Outbox) turnsOutSettled(t *attempt) (settled bool) {
	var doubted []string
	for _, w := range append([]wake.Wake{t.message.Wake}, t.message.Earlier...) {
		if w.Prompt != nil && (time.Since(w.Timestamp) > time.Second || !mailbox.Of(o.state.Dirs, w.ID).IsOpen()) {
			doubted = append(doubted, w.Session.Handle)
		}
	}
	if doubted != nil || t.instance.config.After.Duration > 0 {
		o.options.Refresh(o.state.Lifetime, doubted)
	}
	o.state.View(func() { settled = slices.ContainsFunc(t.jobs, func(j *job) bool { return j.settled != nil }) })
	return settled
}

// conclude records an attempt's result.
func (o *Outbox) conclude(t *attempt, result delivery.Result) {
	d, now := t.destination, time.Now()
	result.Detail = plain.Clip(plain.Line(result.Detail), 1000)
	o.state.Running, o.state.LastBusy = o.state.Running-1, now
	d.running[t.lane]--
	for _, j := range t.jobs {
		j.running, d.queues[j.Handle].busy = false, false
	}
	if o.state.Lifetime.Err() != nil && result.Outcome != delivery.Done && result.Outcome != delivery.Refused {
		return // A stop has cut it short, so the next relay tries again.
	}
	o.adjustLimits(t, result, now)
	for i, j := range t.jobs {
		if unsent := result.Deferred > 0 && i >= len(t.jobs)-result.Deferred; unsent {
			o.concludeJob(d, j, delivery.Result{Outcome: delivery.Waiting}, now)
		} else {
			o.concludeJob(d, j, result, now)
		}
	}
	for _, j := range t.jobs {
		if q := d.queues[j.Handle]; q != nil && (result.Outcome == delivery.Again || result.Outcome == delivery.Waiting) {
			o.giveUp(d, q, result.Detail)
		}
		o.noteInstruction(j, result)
	}
}

func (o *Outbox) adjustLimits(t *attempt, result delivery.Result, now time.Time) {
	d := t.destination
	d.unsaved = true
	if result.RetryAfter > 0 {
		d.pause(t.instance, now.Add(min(result.RetryAfter, longestPause)))
	}
	if problem := result.Outcome == delivery.Again || result.Outcome == delivery.Refused; problem && result.Detail != d.stored.Problem {
		o.state.Log.Printf("%s: %s", t.instance.name, result.Detail)
	}
	switch result.Outcome {
	case delivery.Done:
		d.stored.Problem = ""
		d.succeeded(t.lane)
	case delivery.Again:
		d.stored.Problem = result.Detail
		d.failed(t.lane, t.jobs[0].Handle, now)
	case delivery.Refused:
		d.stored.Problem = result.Detail
		if result.Halt && d.instance == t.instance {
			d.stored.HaltedUnder = o.configStamp
		}
	case delivery.Skipped:
		d.uncountAttempt(t.began)
	case delivery.Waiting:
		d.uncountAttempt(t.began)
		if t.watched {
			t.jobs[0].At = now.Add(waitingInterval)
		} else if result.Detail != "" {
			d.stored.Problem, d.waitUntil = result.Detail, now.Add(max(result.RetryAfter, waitingInterval))
		}
	}
}

func (o *Outbox) concludeJob(d *destination, j *job, result delivery.Result, now time.Time) {
	if j.reminder != nil {
		o.concludeReminder(d, j, result, now)
		return
	}
	j.tried = true
	if result.Outcome == delivery.Waiting {
		j.Attempts--
	}
	switch {
	case result.Outcome == delivery.Done:
		d.stored.Sent++
		d.stored.TotalLatencyMS += max(now.Sub(j.FirstDue).Milliseconds(), 0)
		o.finish(d, j, fleet.Sent, result.Detail)
		o.planReminder(d, j)
		if j.settled != nil {
			o.takeBack(d.instance, j.ID, *j.settled) // it was shown after its withdrawal
		}
	case j.settled != nil:
		o.finish(d, j, fleet.Withdrawn, "dealt with by "+j.settled.By)
	case result.Outcome == delivery.Skipped:
		o.finish(d, j, fleet.Skipped, result.Detail)
		o.planReminder(d, j) // Quiet hours end, and the wake may still wait then.
	case result.Outcome == delivery.Refused:
		o.finish(d, j, fleet.Failed, result.Detail)
	default:
		if result.Outcome == delivery.Again {
			j.At = earliest(now.Add(backoff(j.Attempts)), j.FirstDue.Add(o.giveUpAfter(d)))
		}
		j.Detail = cmp.Or(result.Detail, j.Detail)
		o.state.Journal.PutDelivery(j.Delivery)
	}
}
