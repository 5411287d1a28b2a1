package link

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

// peer is another host, as an operator knows it. Its fields are under the relay's lock.
type peer struct {
	journal.Host
	seen hub.Sighting
	// heard is when its silence began, which is no earlier than this relay.
	heard time.Time
	// problem is the last thing that was wrong with what it sent.
	problem    string
	complained time.Time
	// gap is true when its last news did not follow on from what the journal has.
	gap bool
	// changes and bytes slow down a host that sends too much. Its news then waits in the stream.
	changes, bytes *rate.Limiter
	// following is the connection on which its news has been read since followed, and unfollow ends that.
	following *hub.Conn
	followed  time.Time
	unfollow  context.CancelFunc
}

func newPeer(stored journal.Host) *peer {
	return &peer{
		Host: stored, heard: time.Now(), unfollow: func() {},
		changes: rate.NewLimiter(500, 5000), bytes: rate.NewLimiter(1<<20, 4*hub.MaxNews),
	}
}

func (p *peer) member() hub.Member { return hub.Member{Name: p.Name, Key: hub.Key(p.Key)} }

// takeRoster puts a roster in force, unless this host has seen a newer one.
func (l *Link) takeRoster(conn *hub.Conn, roster hub.Roster) {
	l.state.Change(func() {
		if roster.Serial < l.stored.RosterSerial || conn.Alive.Err() != nil {
			return
		}
		l.roster, l.stored.RosterSerial = roster, roster.Serial
		l.state.Journal.PutHost(&l.stored)
		for name, p := range l.peers {
			if roster.Member(name).Key != hub.Key(p.Key) {
				l.drop(p, "its host's leaving the fleet")
			}
		}
		for _, member := range roster.Members {
			if !l.self.Operator || member.Name == l.self.Name {
				continue
			}
			if l.peers[member.Name] == nil {
				l.peers[member.Name] = newPeer(journal.Host{Name: member.Name, Key: string(member.Key), Operator: member.Operator})
				l.state.Journal.PutHost(&l.peers[member.Name].Host)
			}
			if p := l.peers[member.Name]; p.following != conn {
				var ctx context.Context
				ctx, p.unfollow = context.WithCancel(conn.Alive)
				p.following, p.followed = conn, time.Now()
				go l.follow(ctx, conn, p, member)
			}
		}
	})
}

// drop forgets a host. Its agents can no longer be reached, so they end here. It needs the lock.
func (l *Link) drop(p *peer, cause string) {
	p.unfollow()
	l.endSilence(p, cause)
	for _, a := range l.state.Agents.On(p.Name) {
		l.endAgent(a, cause)
	}
	delete(l.peers, p.Name)
	l.state.Journal.DropHost(p.Name)
}

func (l *Link) endAgent(a *agents.Agent, cause string) {
	if !a.Living() && a.Attended && a.Recovery == nil {
		return
	}
	var outcome agents.Outcome
	for _, id := range a.OpenPrompts {
		if l.belongs(id, a.Handle) {
			outcome.Settled = append(outcome.Settled, agents.Settled{ID: id, Settlement: agents.Settlement(cause, time.Now()), WithdrawFrom: agents.Everywhere})
		}
	}
	ended := a.Agent.Agent
	ended.State, ended.Since, ended.Attended = wake.StateTerminated, time.Now().UTC(), true
	ended.OpenPrompts, ended.Recovery, ended.Unreachable = nil, nil, false
	l.state.Apply(a.Handle, agents.Reported{Agent: ended})
	l.state.Apply(a.Handle, agents.Passed{Outcome: outcome})
}

// silenceLimit is how long a host may be silent before it counts as lost.
const silenceLimit = 30 * time.Second

func (l *Link) watchForSilence(ctx context.Context) {
	for looked := time.Now(); hub.Pause(ctx, time.Second); looked = time.Now() {
		// A relay that was frozen has yet to read what the hosts said meanwhile.
		wasFrozen := time.Since(looked) > 3*hub.BeaconInterval
		l.state.Change(func() {
			for _, p := range l.peers {
				if wasFrozen {
					p.heard = time.Now()
				}
				if p.Lost == "" && time.Since(p.heard) >= silenceLimit {
					l.beginSilence(p)
				}
			}
		})
	}
}

// handleOf stands in for an agent's handle in a wake that is about a host.
func handleOf(host string) string { return names.OnHost(install.CLI, host) }

func (l *Link) beginSilence(p *peer) {
	message := fmt.Sprintf("Nothing has been heard from the host %s for %s. Its agents may still be working.", p.Name, silenceLimit)
	if l.conn == nil {
		message += fmt.Sprintf(" This host, %s, has no link to the hub.", l.self.Name)
	}
	p.Lost = l.state.NewID("")
	w := wake.Wake{
		Version: wake.Version, ID: p.Lost, Timestamp: time.Now().UTC().Truncate(time.Millisecond),
		Session: wake.Session{AgentID: p.Name, Handle: handleOf(p.Name), Label: p.Name, Program: install.CLI, Host: p.Name},
		Trigger: wake.TriggerHostLost, Status: wake.StatusHostLost, State: wake.StateError, Message: message,
		PaneDelta: []string{}, Actions: []string{"wakerelay ack " + p.Lost},
	}
	l.state.Apply(w.Session.Handle, agents.Passed{Outcome: agents.Outcome{Wake: &agents.NewWake{Wake: w, Origin: l.originFor(w.Session)}}})
	l.markAgents(p)
}

func (l *Link) endSilence(p *peer, cause string) {
	if p.Lost == "" {
		return
	}
	back := agents.Settled{ID: p.Lost, Settlement: agents.Settlement(cause, time.Now()), WithdrawFrom: agents.Everywhere}
	l.state.Apply(handleOf(p.Name), agents.Passed{Outcome: agents.Outcome{Settled: []agents.Settled{back}}})
	p.Lost = ""
	l.markAgents(p)
}

// markAgents stores a host, and shows on its living agents whether it is lost.
func (l *Link) markAgents(p *peer) {
	l.state.Journal.PutHost(&p.Host)
	for _, a := range l.state.Agents.On(p.Name) {
		marked := a.Agent.Agent
		marked.Unreachable = p.Lost != "" && a.Living()
		l.state.Apply(a.Handle, agents.Reported{Agent: marked, Sends: a.Sends})
	}
}

// Hosts lists this host, and on an operator all the others. It is empty on a machine that has not joined.
func (l *Link) Hosts(ctx context.Context, _ control.Nothing) (hosts []fleet.Host, _ error) {
	if !l.Joined() {
		return nil, nil
	}
	// A host is not away before its next beacon was due.
	l.await(ctx, func() bool {
		return !slices.ContainsFunc(slices.Collect(maps.Values(l.peers)), func(p *peer) bool {
			return p.seen.At.Before(p.followed) && time.Since(p.followed) < hub.BeaconInterval*5/4
		})
	})
	l.state.View(func() {
		own := fleet.Host{
			Name: l.self.Name, Self: true, Operator: l.self.Operator, ReportOnly: l.self.ReportOnly, Version: install.Version,
			Connected: l.conn != nil, Problem: l.problem, LastSeen: time.Now().UTC().Truncate(time.Millisecond),
		}
		if !l.unsharedSince.IsZero() {
			own.LagMS = max(time.Since(l.unsharedSince).Milliseconds(), 1)
		}
		hosts = append(hosts, own)
		for _, name := range slices.Sorted(maps.Keys(l.peers)) {
			p := l.peers[name]
			host := p.seen.Arrived(p.Position).Describe(hub.Member{Name: name, Operator: p.Operator})
			host.Connected, host.LastSeen, host.Problem = host.Connected && own.Connected, cmp.Or(host.LastSeen, p.LastSeen), p.problem
			hosts = append(hosts, host)
		}
	})
	return hosts, nil
}
