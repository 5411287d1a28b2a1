package outbox

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

// routing is a wake on its way into the journal and the queues.
type routing struct {
	journal.Entry
	// These are as in agents.NewWake and agents.Released.
	withheld, sparesPeople, mayBeReleased, toPeopleOnly bool
	turnWake                                            string
	// released is true for a wake that was kept back. Its delays count from now.
	released bool
}

// publish stores a wake with its deliveries.
func (o *Outbox) publish(made *agents.NewWake) {
	o.route(&routing{
		Entry:    journal.Entry{Seq: o.state.Journal.NextPosition(), Wake: made.Wake, Origin: &made.Origin, NotRouted: made.NotRouted, Settled: made.Settled},
		withheld: made.Withheld, sparesPeople: made.SparesPeople, mayBeReleased: made.MayBeReleased, turnWake: made.TurnWake,
	})
	if made.AwaitsDecision {
		o.undecided[made.Session.Handle] = made.ID
	}
	if !made.Spooled {
		o.state.AfterCommit(func() { _ = o.state.Journal.Sync() }) // If it is lost, so is the change of state, which is then found again.
	}
}

// release routes a stored wake that was kept back. It gets a new place among routed wakes, so that no cursor has passed it.
func (o *Outbox) release(released agents.Released) {
	entry, err := o.state.Journal.Entry(released.ID)
	if err != nil {
		return
	}
	entry.Wake.ReplyTo = append(entry.Wake.ReplyTo, released.ReplyTo...)
	if !released.ToPeopleOnly {
		entry.NotRouted, entry.Routed = "", o.state.Journal.NextPosition()
	}
	o.route(&routing{Entry: entry, released: true, toPeopleOnly: released.ToPeopleOnly, sparesPeople: released.SparesPeople})
}

// routeUnplanned routes the wakes that came while there was no good config.
func (o *Outbox) routeUnplanned() {
	for {
		entries, err := o.state.Journal.Unplanned()
		if o.state.Journal.Fail(err); len(entries) == 0 || !o.state.Journal.Sound() {
			return
		}
		for _, entry := range entries {
			late := &routing{Entry: entry}
			a := o.state.Agents.Get(entry.Wake.Session.Handle)
			if named := entry.Origin != nil && entry.Origin.Named || a != nil && a.Name != ""; !named {
				o.state.Rename(&late.Wake.Session)
			}
			if a != nil {
				late.turnWake, late.sparesPeople = a.TurnWake, a.Mute != nil && a.Mute.People
			}
			o.route(late)
		}
	}
}

func (o *Outbox) route(r *routing) {
	config, session := o.state.Config, r.Wake.Session
	if config != nil && config.AgentFor(session).Off() && r.Wake.Trigger != wake.TriggerNotice {
		r.NotRouted, r.withheld = "the agent is not enabled", true
	}
	if r.NotRouted == "" && r.Routed == 0 && !o.waitHasItsTurn(r) {
		r.Routed = r.Seq
	}
	r.Unplanned = config == nil && !r.withheld
	var planned []*job
	if !r.withheld {
		planned = o.plan(r)
	}
	// The origin of a session's end says where its transcript is, for a conversation delta that spans it.
	if planned == nil && !r.Unplanned && !r.mayBeReleased && r.Wake.Trigger != wake.TriggerSessionEnd {
		r.Origin = nil
	}
	o.state.Journal.PutEntry(&r.Entry)
	for _, j := range planned {
		o.state.Journal.PutDelivery(j.Delivery)
		if j.State == fleet.Pending {
			o.destinations[j.Destination].enqueue(j)
		}
	}
}

// plan makes a job for each destination that wants the wake. For a wake that is not noise, it notes why the others do not.
func (o *Outbox) plan(r *routing) (planned []*job) {
	for _, name := range slices.Sorted(maps.Keys(o.destinations)) {
		d := o.destinations[name]
		if d.instance == nil || r.toPeopleOnly && !d.instance.People {
			continue
		}
		if reason := d.leavesOut(r); reason == "" {
			planned = append(planned, o.newJob(d, r))
		} else if r.NotRouted == "" && !r.toPeopleOnly {
			r.Filtered = append(r.Filtered, fleet.Filtered{Destination: name, Reason: reason})
		}
	}
	return planned
}

// leavesOut says why the destination has nothing to do with a wake. It is empty if the destination wants it.
func (d *destination) leavesOut(r *routing) (reason string) {
	to, w := d.instance, &r.Wake
	if reason := to.config.WhyDropped(w); reason != "" {
		return reason
	}
	if w.Repeat && d.disturbs() {
		return "a repeat disturbs nobody"
	}
	if enabled, _ := to.root.StatusEnabled(w.Status); to.config.Names(w) || to.People && enabled {
		return ""
	}
	audience := w.Trigger.Defaults().Audience
	if r.NotRouted != "" || audience == wake.ForInformation && d.disturbs() ||
		audience == wake.ToOrchestrators && to.People || audience == wake.ToPeople && !to.People {
		return fmt.Sprintf("it gets %s only if its triggers list that", w.Trigger)
	}
	return ""
}

// newJob is pending, unless a rule ends it at once.
func (o *Outbox) newJob(d *destination, r *routing) *job {
	to, w := d.instance, &r.Wake
	j := &job{Queued: journal.Queued{ID: w.ID, Handle: w.Session.Handle}}
	j.Seq, j.Destination, j.State = r.Seq, to.name, fleet.Pending
	since := agents.Monotonic(w.Timestamp, time.Now())
	if r.released || r.Routed > r.Seq {
		since = time.Now()
	}
	j.FirstDue = since.Add(to.config.After.Duration)
	j.At = j.FirstDue
	enabled, set := to.root.StatusEnabled(w.Status)
	switch chooser, chooses := to.Destination.(delivery.Chooser); {
	case r.Settled != nil && (w.Prompt != nil || d.escalates()):
		j.State, j.Detail = fleet.Withdrawn, "dealt with by "+r.Settled.By
	// People hear once that recovery has taken over, and then only if it gives up.
	case w.Recovery.InHand() && (d.escalates() || to.People && w.Recovery.Try > 1):
		j.State, j.Detail = fleet.Skipped, "recovery has it in hand"
	case to.People && r.sparesPeople:
		j.State, j.Detail = fleet.Skipped, "the agent is muted for people"
	case to.People && set && !enabled:
		j.State, j.Detail = fleet.Skipped, "statuses."+string(w.Status)+".enabled is false"
	// For people who are told at once, the quiet rules decide whether an idle notice is a welcome reminder.
	case w.Trigger == wake.TriggerIdle && (!to.People || d.escalates()) && o.hasTurnWake(to.name, r.turnWake):
		j.State, j.Detail = fleet.Skipped, "it has this turn's wake"
	case d.backlog() >= largestBacklog:
		j.State, j.Detail = fleet.Failed, fmt.Sprintf("%d wakes were already waiting for this destination", largestBacklog)
	case chooses:
		if j.Detail = chooser.Decline(*w); j.Detail != "" {
			j.State = fleet.Skipped
		}
	}
	return j
}

// waitHasItsTurn is true for an idle notice that would tell `wait` nothing, because it has had the turn's wake.
func (o *Outbox) waitHasItsTurn(r *routing) bool {
	if r.Wake.Trigger != wake.TriggerIdle || r.turnWake == "" {
		return false
	}
	turn, _ := o.state.Journal.Entry(r.turnWake)
	return turn.Routed > 0 && turn.Wake.State != wake.StateWorking
}

// hasTurnWake is true when a wake that told of the agent's rest has been delivered to a destination, or will be.
func (o *Outbox) hasTurnWake(destination, id string) bool {
	record, _ := o.state.Journal.Record(id)
	return record.Wake.State != wake.StateWorking && slices.ContainsFunc(record.Deliveries, func(d fleet.Delivery) bool {
		return d.Destination == destination && (d.State == fleet.Sent || d.State == fleet.Pending)
	})
}
