package relay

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
	"github.com/wakerelay/wakerelay/wake"
)

// attempt is one try at one message, which can stand for several jobs.
type attempt struct {
	outlet  *outlet
	sender  *sender
	lane    string
	jobs    []*job
	message delivery.Message
	began   time.Time
	// watched is set for a prompt that is held only while a person looks at its pane.
	watched bool
}

func (r *relay) start(o *outlet, lane string, jobs []*job, now time.Time) {
	t := &attempt{outlet: o, sender: o.sender, lane: lane, began: now}
	const largestMessage = 16 << 20
	size := 0
	for _, j := range jobs {
		entry, err := r.journal.Entry(j.ID)
		r.journal.Fail(err)
		w := entry.Wake
		if !o.sender.config.LegacySections {
			w.PaneContent = nil
		}
		if len(t.jobs) > 0 {
			t.message.Earlier = append(t.message.Earlier, t.message.Wake)
		}
		j.running, j.Attempts = true, j.Attempts+1
		t.jobs, t.message.Wake, t.message.Attempt = append(t.jobs, j), w, max(t.message.Attempt, j.Attempts)
		if entry.Origin != nil {
			t.message.Origin = *entry.Origin
		}
		o.served++
		o.queues[j.Handle].busy, o.lastServed[j.Handle] = true, o.served
		r.journal.PutDelivery(j.Delivery)
		if size += weight(&w); size > largestMessage {
			break
		}
	}
	o.running[lane]++
	o.countAttempt(now)
	r.inFlight++
	r.inBackground(&t.sender.using, func() {
		result := r.try(t)
		r.change(func() { r.conclude(t, result) })
	})
}

// survive keeps a destination's panic from ending the relay, and with it every other delivery.
func (r *relay) survive(name string, result *delivery.Result) {
	if cause := recover(); cause != nil {
		r.log.Printf("%s panicked: %v %s", name, cause, debug.Stack())
		if result != nil {
			*result = delivery.Result{Outcome: delivery.Refused, Detail: "a fault in wakerelay; see its log"}
		}
	}
}

func (r *relay) try(t *attempt) (result delivery.Result) {
	s, m := t.sender, t.message
	defer r.survive(s.name, &result)
	if r.turnsOutSettled(t) {
		return delivery.Result{Outcome: delivery.Waiting}
	}
	ctx, cancel := context.WithTimeout(r.ctx, s.Timeout)
	defer cancel()
	if s.People && m.Attempt == 1 {
		rule := r.quiet.Hold(ctx, s.root, s.name, m, time.Now())
		// Whoever pressed Enter a moment ago may be walking away, and the agent cannot go on without them.
		if t.watched = m.Wake.Prompt != nil && quiet.Passing(rule); t.watched {
			return delivery.Result{Outcome: delivery.Waiting, Detail: rule}
		}
		if rule != "" {
			return delivery.Result{Outcome: delivery.Skipped, Detail: rule}
		}
	}
	if result = s.Deliver(ctx, m); result.Outcome == delivery.Done && s.People {
		r.quiet.Sent(s.name, m, time.Now())
	}
	return result
}

// turnsOutSettled reads the spool before an escalation, and looks again at prompts that have waited,
// since an approval at the keyboard signals nothing.
func (r *relay) turnsOutSettled(t *attempt) (settled bool) {
	var doubted []string
	for _, w := range append([]wake.Wake{t.message.Wake}, t.message.Earlier...) {
		if w.Prompt != nil && (time.Since(w.Timestamp) > time.Second || !mailbox.Of(r.dirs, w.ID).IsOpen()) {
			doubted = append(doubted, w.Session.Handle)
		}
	}
	if doubted != nil || t.sender.config.After.Duration > 0 {
		r.drain()
		r.checkDialogs(r.ctx, func(a *agent) bool { return slices.Contains(doubted, a.Handle) })
	}
	r.view(func() { settled = slices.ContainsFunc(t.jobs, func(j *job) bool { return j.settled != nil }) })
	return settled
}

// conclude records an attempt's result.
func (r *relay) conclude(t *attempt, result delivery.Result) {
	o, now := t.outlet, time.Now()
	result.Detail = plain.Clip(plain.Line(result.Detail), 1000)
	r.inFlight, r.lastBusy = r.inFlight-1, now
	o.running[t.lane]--
	for _, j := range t.jobs {
		j.running, o.queues[j.Handle].busy = false, false
	}
	if r.ctx.Err() != nil && result.Outcome != delivery.Done {
		return // cut short by a stop: the next relay tries again
	}
	r.adjustLimits(t, result, now)
	for i, j := range t.jobs {
		if unsent := result.Deferred > 0 && i >= len(t.jobs)-result.Deferred; unsent {
			r.concludeJob(o, j, delivery.Result{Outcome: delivery.Waiting}, now)
		} else {
			r.concludeJob(o, j, result, now)
		}
	}
	for _, j := range t.jobs {
		if q := o.queues[j.Handle]; q != nil && (result.Outcome == delivery.Again || result.Outcome == delivery.Waiting) {
			r.giveUp(o, q, now, result.Detail)
		}
		if a := r.agents[j.Handle]; a != nil && a.Deciding == j.ID {
			r.decide(a, result)
		}
	}
}

func (r *relay) adjustLimits(t *attempt, result delivery.Result, now time.Time) {
	o := t.outlet
	o.unsaved = true
	if result.RetryAfter > 0 {
		o.state.PausedUntil = now.Add(min(result.RetryAfter, longestPause))
	}
	if problem := result.Outcome == delivery.Again || result.Outcome == delivery.Refused; problem && result.Detail != o.state.Problem {
		r.log.Printf("%s: %s", t.sender.name, result.Detail)
	}
	switch result.Outcome {
	case delivery.Done:
		o.state.Problem = ""
		o.succeeded(t.lane)
	case delivery.Again:
		o.state.Problem = result.Detail
		o.failed(t.lane, t.jobs[0].Handle, now)
	case delivery.Refused:
		o.state.Problem = result.Detail
		if result.Halt && o.sender == t.sender {
			o.state.HaltedUnder = r.configStamp
		}
	case delivery.Skipped:
		o.uncountAttempt(t.began)
	case delivery.Waiting:
		o.uncountAttempt(t.began)
		if t.watched {
			t.jobs[0].At = now.Add(waitingInterval)
		} else if result.Detail != "" {
			o.state.Problem, o.waitUntil = result.Detail, now.Add(max(result.RetryAfter, waitingInterval))
		}
	}
}

func (r *relay) concludeJob(o *outlet, j *job, result delivery.Result, now time.Time) {
	j.tried = true
	if result.Outcome == delivery.Waiting {
		j.Attempts--
	}
	switch {
	case result.Outcome == delivery.Done:
		o.state.Sent++
		o.state.TotalLatencyMS += max(now.Sub(j.FirstDue).Milliseconds(), 0)
		r.end(o, j, fleet.Sent, result.Detail)
		if j.settled != nil {
			r.takeBack(o.sender, j.ID, *j.settled) // it was shown after its withdrawal
		}
	case j.settled != nil:
		r.end(o, j, fleet.Withdrawn, "dealt with by "+j.settled.By)
	case result.Outcome == delivery.Skipped:
		r.end(o, j, fleet.Skipped, result.Detail)
	case result.Outcome == delivery.Refused:
		r.end(o, j, fleet.Failed, result.Detail)
	default:
		if result.Outcome == delivery.Again {
			j.At = latest(earliest(now.Add(backoff(j.Attempts)), j.FirstDue.Add(r.giveUpAfter(o))), o.state.PausedUntil)
		}
		j.Detail = cmp.Or(result.Detail, j.Detail)
		r.journal.PutDelivery(j.Delivery)
	}
}
