package relay

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// informs is true for news that asks nothing of anyone. Orchestrators get it; people and escalations only on request.
func informs(status wake.Status) bool {
	return status == wake.StatusAnswered || status == wake.StatusCompacting
}

// route stores an entry with its deliveries. Noise goes only where it is asked for by name, and what is withheld nowhere.
func (r *relay) route(entry *journal.Entry, a *agent, withheld bool) {
	session := entry.Wake.Session
	if r.config != nil && r.config.AgentFor(session.TmuxSessionName, session.AgentID).Off() && entry.Wake.Trigger != wake.TriggerNotice {
		entry.NotRouted, withheld = "the agent is not enabled", true
	}
	if entry.NotRouted == "" && entry.Routed == 0 && !r.tellsWaitNothing(&entry.Wake, a) {
		entry.Routed = entry.Seq
	}
	entry.Unplanned = r.config == nil && !withheld
	var planned []*job
	if !withheld {
		for _, name := range slices.Sorted(maps.Keys(r.outlets)) {
			if j := r.plan(r.outlets[name], entry, a); j != nil {
				planned = append(planned, j)
			}
		}
	}
	if planned == nil && !entry.Unplanned && (a == nil || a.Held != entry.Wake.ID) {
		entry.Origin = nil
	}
	r.journal.PutEntry(entry)
	for _, j := range planned {
		r.journal.PutDelivery(j.Delivery)
		if j.State == fleet.Pending {
			r.outlets[j.Destination].enqueue(j)
		}
	}
}

// tellsWaitNothing is true for an idle notice after its turn's wake, which `wait` has given already.
func (r *relay) tellsWaitNothing(w *wake.Wake, a *agent) bool {
	if w.Trigger != wake.TriggerIdle || a == nil || a.TurnWake == "" {
		return false
	}
	turn, _ := r.journal.Entry(a.TurnWake)
	return turn.Routed > 0 && turn.Wake.State != wake.StateWorking
}

// plan is nil for a destination that has nothing to do with the wake.
func (r *relay) plan(o *outlet, entry *journal.Entry, a *agent) *job {
	s, w := o.sender, &entry.Wake
	if s == nil || !s.config.Accepts(w) {
		return nil
	}
	named, switchedOff := s.config.Names(w), false
	if enabled, set := s.root.StatusEnabled(w.Status); s.People && set {
		named, switchedOff = named || enabled, !enabled
	}
	unasked := entry.NotRouted != "" || informs(w.Status) && disturbances(o) ||
		s.People && w.Status == wake.StatusInterrupted || !s.People && w.Trigger == wake.TriggerNotice
	if unasked && !named || w.Repeat && disturbances(o) {
		return nil
	}
	j := &job{Queued: journal.Queued{ID: w.ID, Handle: w.Session.Handle}}
	j.Seq, j.Destination, j.State = entry.Seq, s.name, fleet.Pending
	j.FirstDue = monotonic(w.Timestamp).Add(s.config.After.Duration)
	if entry.Routed > entry.Seq {
		j.FirstDue = time.Now().Add(s.config.After.Duration)
	}
	j.At = j.FirstDue
	switch chooser, chooses := s.Destination.(delivery.Chooser); {
	case entry.Settled != nil && (w.Prompt != nil || o.escalates()):
		j.State, j.Detail = fleet.Withdrawn, "dealt with by "+entry.Settled.By
	case switchedOff:
		j.State, j.Detail = fleet.Skipped, "statuses."+string(w.Status)+".enabled is false"
	case w.Trigger == wake.TriggerIdle && !s.People && a != nil && r.reaches(a.TurnWake, s.name):
		j.State, j.Detail = fleet.Skipped, "it has this turn's wake"
	case o.backlog() >= largestBacklog:
		j.State, j.Detail = fleet.Failed, fmt.Sprintf("%d wakes were already waiting for this destination", largestBacklog)
	case chooses:
		if j.Detail = chooser.Decline(*w); j.Detail != "" {
			j.State = fleet.Skipped
		}
	}
	return j
}

// reaches is true when a wake that told of the agent's rest has been delivered to a destination, or will be.
func (r *relay) reaches(id, destination string) bool {
	record, _ := r.journal.Record(id)
	return record.Wake.State != wake.StateWorking && slices.ContainsFunc(record.Deliveries, func(d fleet.Delivery) bool {
		return d.Destination == destination && (d.State == fleet.Sent || d.State == fleet.Pending)
	})
}

// release routes a held Stop after all.
func (r *relay) release(a *agent) {
	entry, err := r.journal.Entry(a.Held)
	a.Held, r.unsaved[a] = "", true
	if err != nil || a.Mute != nil {
		return
	}
	entry.NotRouted, entry.Routed = "", r.journal.NextPosition()
	a.expectAttention(entry.Wake.ID)
	r.route(&entry, a, false)
}

// rename gives a session its listed agent_id, which a hook that read a broken config could not know, and filters go by.
func (r *relay) rename(session *wake.Session) {
	if r.config == nil {
		return
	}
	id := r.config.AgentFor(session.TmuxSessionName, session.AgentID).AgentID
	if slices.ContainsFunc(r.config.Agents, func(listed registry.Agent) bool { return listed.AgentID == id }) {
		session.AgentID = id
	}
}

// planLate routes the wakes that came while there was no good config.
func (r *relay) planLate() {
	for {
		entries, err := r.journal.Unplanned()
		if r.journal.Fail(err); len(entries) == 0 || !r.journal.Sound() {
			return
		}
		for _, entry := range entries {
			r.rename(&entry.Wake.Session)
			r.route(&entry, r.agents[entry.Wake.Session.Handle], false)
		}
	}
}
