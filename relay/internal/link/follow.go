package link

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

// follow takes a host's news into the journal until ctx ends.
//
// The beacons say how far the stream should reach. When the news stops short of that, whatever the cause,
// it is read afresh, and if that does not help or a part is missing, the host is asked to send it again.
func (l *Link) follow(ctx context.Context, conn *hub.Conn, p *peer, host hub.Member) {
	if conn.WatchBeacon(ctx, host, func(beacon hub.Beacon, err error) { l.see(ctx, p, beacon, err) }) != nil {
		return // The connection has ended.
	}
	for stalls := 0; ctx.Err() == nil; {
		var before, after journal.Host
		l.state.View(func() { before = p.Host })
		reading, stop := context.WithCancelCause(ctx)
		go l.stopWhenStalled(reading, stop, p, 2*hub.BeaconInterval<<min(stalls, 3))
		stop(conn.ReadNews(reading, host, hub.Bookmark{Made: before.StreamMade, Sequence: before.Sequence}, func(arrival hub.Arrival) error {
			return l.take(reading, p, arrival)
		}))
		if l.state.View(func() { after = p.Host }); after.Position > before.Position {
			stalls = 0
		}
		if !errors.Is(context.Cause(reading), errStalled) {
			hub.Pause(ctx, time.Second)
			continue
		}
		if stalls++; stalls > 1 || l.sawGap(p) {
			_ = conn.AskRefill(ctx, host, after.Position) // The next stall asks again.
		}
	}
}

var errStalled = errors.New("the host's news has stopped short")

func (l *Link) sawGap(p *peer) (gap bool) {
	l.state.View(func() { gap = p.gap })
	return gap
}

func (l *Link) stopWhenStalled(ctx context.Context, stop context.CancelCauseFunc, p *peer, limit time.Duration) {
	for stuckAt := int64(-1); hub.Pause(ctx, limit); {
		l.state.View(func() {
			switch {
			case p.seen.Shared <= p.Position:
				stuckAt = -1
			case stuckAt == p.Position:
				stop(errStalled)
			default:
				stuckAt = p.Position
			}
		})
	}
}

func (l *Link) see(ctx context.Context, p *peer, beacon hub.Beacon, err error) {
	l.state.Change(func() {
		if ctx.Err() != nil || errors.Is(err, hub.ErrForged) {
			return
		}
		if err != nil {
			l.complain(p, err)
			return
		}
		p.seen = p.seen.With(beacon, p.Position)
		p.heard, p.LastSeen = time.Now(), time.Now().UTC().Truncate(time.Millisecond)
		l.endSilence(p, "the host, which is back")
	})
}

// complain logs at most one line a minute for a host. It needs the lock.
func (l *Link) complain(p *peer, err error) {
	p.problem = plain.Clip(plain.Line(err.Error()), 200)
	if time.Since(p.complained) > time.Minute {
		p.complained = time.Now()
		l.state.Log.Printf("from %s: %s", p.Name, p.problem)
	}
}

// take stores a piece of news together with its position, so that it counts once whatever is killed, and however often it comes.
func (l *Link) take(ctx context.Context, p *peer, arrival hub.Arrival) error {
	if err := p.bytes.WaitN(ctx, len(arrival.Body)); err != nil {
		return err
	}
	body, listed, changes, unreadable := decodeNews(arrival.Body)
	if err := p.changes.WaitN(ctx, 1+len(changes)+len(listed)/10); err != nil {
		return err
	}
	l.followConfig() // As for a local event, the config is then at least as new as the wake.
	// An operator that joins late gets the fleet's past into its journal, but alerts nobody with it.
	past := arrival.Stored.Before(l.self.Joined.Add(-time.Hour))
	return l.state.Update(func() error {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		p.StreamMade, p.Sequence = arrival.Bookmark.Made, arrival.Bookmark.Sequence
		if p.gap = arrival.After > p.Position; p.gap || arrival.Until <= p.Position {
			return nil
		}
		faults := []error{unreadable, l.takeAgents(p, listed, body.AllAgents && unreadable == nil)}
		for _, c := range changes {
			if c.Position > p.Position {
				faults = append(faults, l.takeChange(p, c, past))
			}
		}
		if err := cmp.Or(faults...); err != nil {
			l.complain(p, err)
		}
		p.Position, l.state.LastBusy = arrival.Until, time.Now()
		l.state.Journal.PutHost(&p.Host)
		return nil
	})
}

// decodeNews returns what can be read, and says why the rest cannot.
func decodeNews(text []byte) (body news, listed []report, changes []change, err error) {
	if !json.Valid(text) || gjson.GetBytes(text, "agents.#").Int() > mostAgents || gjson.GetBytes(text, "changes.#").Int() > mostChanges ||
		json.Unmarshal(text, &body) != nil || len(body.Agents) > mostAgents || len(body.Changes) > mostChanges {
		return body, nil, nil, errors.New("news that cannot be read, or that is over the limits, was dropped")
	}
	listed, agentsErr := decodeEach[report](body.Agents, largestAgent)
	changes, changesErr := decodeEach[change](body.Changes, largestChange)
	return body, listed, changes, cmp.Or(agentsErr, changesErr)
}

func decodeEach[T any](texts []json.RawMessage, largest int) (values []T, err error) {
	for _, text := range texts {
		var value T
		if len(text) > largest || json.Unmarshal(text, &value) != nil || !storable(value) {
			err = fmt.Errorf("an item of %d bytes was dropped, because it is too large or cannot be read", len(text))
			continue
		}
		values = append(values, value)
	}
	return values, err
}

// storable is false for what JSON reads but does not write, such as a time in the zone +24:00.
// That would fail the journal, and again for each later relay, since the stream keeps the news.
func storable[T any](value T) bool { return json.NewEncoder(io.Discard).Encode(value) == nil }

func (l *Link) takeAgents(p *peer, listed []report, all bool) (fault error) {
	roster, reported := l.state.Agents, map[string]bool{}
	for _, agent := range listed {
		err := l.vetAgent(&agent.Agent, p.Name)
		isNew := roster.Get(agent.Handle) == nil
		if err == nil && isNew && len(roster.On(p.Name)) >= mostAgents {
			err = fmt.Errorf("agents beyond the first %d are not listed", mostAgents)
		}
		if err != nil {
			fault = err
			continue
		}
		if isNew {
			roster.Put(&agents.Agent{Agent: journal.Agent{Agent: fleet.Agent{Session: agent.Session}}})
		}
		agent.Unreachable, reported[agent.Handle] = p.Lost != "" && agent.State != wake.StateTerminated, true
		l.state.Apply(agent.Handle, agents.Reported{Agent: agent.Agent, Sends: agent.Sends})
	}
	if all {
		for _, a := range roster.On(p.Name) {
			if !reported[a.Handle] {
				l.endAgent(a, "its host, which no longer knows the agent")
			}
		}
	}
	return fault
}

func (l *Link) takeChange(p *peer, c change, past bool) error {
	handle, err := vetHandle(c.Handle, p.Name)
	var outcome agents.Outcome
	switch {
	case err != nil:
		return err
	case c.Made != nil && c.Wake != nil:
		if err := l.vetWake(c.Wake, c.Handle, p.Name); err != nil || l.state.Journal.Has(c.Wake.ID) {
			return err
		}
		outcome.Wake = l.newWake(c, past)
	case c.ID == p.Lost || !l.belongs(c.ID, handle):
		return nil // The wake has been pruned here, or is not this agent's.
	case c.Settled != nil:
		reach := max(slices.Index(reaches[:], c.Settled.WithdrawFrom), 0)
		outcome.Settled = []agents.Settled{{ID: c.ID, Settlement: *vetSettlement(&c.Settled.Settlement), WithdrawFrom: agents.Reach(reach)}}
	case c.Released != nil && !past:
		outcome.Released = []agents.Released{{ID: c.ID, ToPeopleOnly: c.Released.ToPeopleOnly, SparesPeople: c.Released.SparesPeople}}
		if !l.awaitsRelease(c) {
			return nil
		}
	}
	l.state.Apply(handle, agents.Passed{Outcome: outcome})
	return nil
}

// awaitsRelease is false for a wake that the outbox has routed in this way already, and would queue a second time.
func (l *Link) awaitsRelease(c change) bool {
	record, _ := l.state.Journal.Record(c.ID)
	if c.Released.ToPeopleOnly {
		return slices.ContainsFunc(record.Deliveries, func(d fleet.Delivery) bool { return d.State == fleet.Skipped })
	}
	return record.NotRouted != ""
}

func (l *Link) newWake(c change, past bool) *agents.NewWake {
	made := &agents.NewWake{
		Wake: *c.Wake, Origin: l.originFor(c.Wake.Session), Settled: vetSettlement(c.Settlement),
		NotRouted: oneLine(c.Made.NotRouted), Withheld: c.Made.Withheld, SparesPeople: c.Made.SparesPeople, MayBeReleased: c.Made.MayBeReleased,
		Spooled: true, // The stream still has it.
	}
	if l.belongs(c.Made.TurnWake, made.Session.Handle) {
		made.TurnWake = c.Made.TurnWake
	}
	if past && l.state.Agents.Get(made.Session.Handle).Prompt(made.ID) == nil {
		made.NotRouted, made.Withheld = "it is from before this host joined", true
	}
	return made
}

// originFor has nothing of the other host. The screen and the settings for rendering are this machine's.
func (l *Link) originFor(session wake.Session) spool.Origin {
	origin := spool.Origin{Named: true, Env: spool.DisplayEnv(), Settings: registry.DefaultSettings()}
	if config := l.state.Config; config != nil {
		origin.Settings, _ = registry.Resolve(config.Layers(config.AgentFor(session), &registry.Project{})...)
	}
	return origin
}
