// Package link is the part of the relay that works with other hosts, through a hub. It does nothing on a machine that has joined none.
//
// Every joined host notes its changes in its journal, and shares them from there. An operator takes the other hosts' changes
// into its own journal, and forwards commands to the host that owns the agent.
//
// Methods take the relay's lock themselves, unless they say that they need it.
package link

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/relay/internal/core"
)

// Link serves one relay, under the membership that the host had when that began.
type Link struct {
	state *core.State
	// followConfig puts a changed config in force. It takes the lock.
	followConfig func()
	// self is zero unless the host has joined, and unjoined then says why.
	self     hub.Membership
	unjoined error
	// accepted has the commands that an operator may give, by the path of their call. It is complete before Run.
	accepted map[string]acceptor

	// The fields below are under the relay's lock.

	// conn is nil while there is no connection, and problem then says why.
	conn    *hub.Conn
	problem string
	// roster is the one that the present connection has brought. Without one, no command is taken.
	roster hub.Roster
	stored journal.Host
	peers  map[string]*peer
	// newest is the position of this host's last change, and shared that of the last one which the hub has.
	newest, shared int64
	// unsharedSince is zero while the hub has every change.
	unsharedSince time.Time
	// refill is the lowest position from which an operator has asked for the news again.
	refill    *int64
	lastNoted noted
}

// New reads the host's membership.
func New(state *core.State, followConfig func()) *Link {
	l := &Link{state: state, followConfig: followConfig, accepted: map[string]acceptor{}, peers: map[string]*peer{}}
	if l.self, l.unjoined = hub.ReadMembership(state.Dirs); l.unjoined != nil {
		l.self = hub.Membership{}
	}
	return l
}

// Joined is true on a host of a fleet.
func (l *Link) Joined() bool { return l.unjoined == nil }

// Outdated is true once the host has joined or left, so that a new relay has to take over.
func (l *Link) Outdated() bool {
	now, err := hub.ReadMembership(l.state.Dirs)
	if errors.Is(err, hub.ErrNotJoined) {
		return !errors.Is(l.unjoined, hub.ErrNotJoined)
	}
	return err == nil && now.Key != l.self.Key
}

// Restore reads what the journal has of the fleet, and clears away what an earlier membership has left. It comes before any event.
func (l *Link) Restore() {
	if l.unjoined != nil && !errors.Is(l.unjoined, hub.ErrNotJoined) {
		return // The file may yet be mended.
	}
	s := l.state
	s.Change(func() {
		hosts, hostsErr := s.Journal.Hosts()
		newest, err := s.Journal.NewestChange()
		s.Journal.Fail(errors.Join(hostsErr, err))
		for _, host := range hosts {
			if l.Joined() && host.Key == string(l.self.Key) {
				l.stored, l.newest = host, newest
			} else {
				l.peers[host.Name] = newPeer(host)
			}
		}
		if l.stored.Key == "" && len(hosts) > 0 {
			s.Journal.DropChanges()
			for _, p := range l.peers {
				l.drop(p, "this host's leaving the fleet")
			}
		}
		if l.Joined() {
			s.Journal.SharedUntil(0)
		}
		if l.Joined() && l.stored.Key == "" {
			l.begin()
		}
	})
}

// begin starts a membership. Of the past, the operators get only what still waits for someone.
func (l *Link) begin() {
	l.stored = journal.Host{Name: l.self.Name, Key: string(l.self.Key)}
	l.state.Journal.PutHost(&l.stored)
	for _, a := range l.state.Agents.All() {
		l.state.Apply(a.Handle, agents.Passed{}) // Note then gives it the host's name.
		waiting := a.OpenPrompts
		if len(waiting) == 0 && a.NeedsSomeone() {
			waiting = []string{a.LastWake}
		}
		for _, id := range waiting {
			l.note(journal.Change{Handle: a.Handle, ID: id, Made: &journal.Made{}})
		}
	}
}

// Run keeps the link up until ctx ends.
func (l *Link) Run(ctx context.Context) {
	if !l.Joined() {
		return
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	if l.self.Operator {
		watching.Go(func() { l.watchForSilence(ctx) })
	}
	const shortest, longest = 100 * time.Millisecond, 3 * time.Second
	for pause := shortest; ; pause = min(2*pause, longest) {
		began := time.Now()
		err := l.useConnection(ctx)
		if ctx.Err() != nil {
			return
		}
		l.state.View(func() {
			if l.problem == "" {
				l.state.Log.Printf("no link to the hub: %v", err)
			}
			l.problem = err.Error()
		})
		if time.Since(began) > time.Minute {
			pause = shortest
		}
		// The jitter keeps a fleet from returning to a restarted hub all at once.
		if !hub.Pause(ctx, pause/2+rand.N(pause/2)) {
			return
		}
	}
}

// useConnection connects, works until something fails, and says what that was.
func (l *Link) useConnection(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer cancel()
	conn, err := l.self.Connect(ctx)
	if err != nil {
		return err
	}
	defer l.state.View(func() {
		cancel()
		l.conn, l.roster = nil, hub.Roster{}
	})
	owner := &hub.Owner{Operator: l.operator, ReportOnly: l.self.ReportOnly, Run: l.carryOut, Refill: l.askedToRefill}
	if err := conn.FollowRoster(l.self, func(roster hub.Roster) { l.takeRoster(conn, roster) }); err != nil {
		return err
	}
	if err := owner.Serve(conn); err != nil {
		return err
	}
	tasks.Go(func() { l.shine(conn) })
	if err = l.share(conn); conn.Alive.Err() != nil {
		return errors.New("the connection has ended")
	}
	return err
}

// await polls under the lock, for what changes without a change to the journal.
func (l *Link) await(ctx context.Context, holds func() bool) {
	ctx, cancel := context.WithTimeout(ctx, hub.BeaconInterval+time.Second)
	defer cancel()
	for done := false; ; {
		if l.state.View(func() { done = holds() }); done || !hub.Pause(ctx, 20*time.Millisecond) {
			return
		}
	}
}

// operator is zero for a name that the present roster does not list as an operator.
func (l *Link) operator(name string) (operator hub.Member) {
	l.state.View(func() {
		if member := l.roster.Member(name); member.Operator {
			operator = member
		}
	})
	return operator
}

func (l *Link) shine(conn *hub.Conn) {
	for more := true; more; more = hub.Pause(conn.Alive, hub.BeaconInterval) {
		beacon := hub.Beacon{Version: install.Version, ReportOnly: l.self.ReportOnly}
		l.state.View(func() { beacon.Newest, beacon.Shared = l.newest, l.shared })
		_ = conn.Shine(beacon) // It fails only with the connection.
	}
}

// Problems are for the user to mend. It needs the lock.
func (l *Link) Problems() (problems []string) {
	switch {
	case l.unjoined != nil && !errors.Is(l.unjoined, hub.ErrNotJoined):
		problems = append(problems, fmt.Sprintf("%v; run `wakerelay leave`, and join again", l.unjoined))
	case l.problem != "":
		problems = append(problems, "no link to the hub, so wakes stay on this host until it is back: "+l.problem)
	}
	return problems
}
