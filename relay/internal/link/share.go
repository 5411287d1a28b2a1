package link

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/wake"
)

// news is the body of a hub.News. Its lists stay undecoded until their lengths have been checked.
type news struct {
	// Agents are reports on those that the changes are about, as they were when the news was sent.
	Agents []json.RawMessage `json:"agents,omitempty"`
	// AllAgents is true when the host has no others.
	AllAgents bool              `json:"all_agents,omitempty"`
	Changes   []json.RawMessage `json:"changes,omitempty"`
}

// report is an agent's state. Sends let an operator wait for the reply to one.
type report struct {
	fleet.Agent
	Sends []journal.Send `json:"sends,omitempty"`
}

// change is a journal.Change on its way. One that made a wake has that, and its settlement if it has one already.
type change struct {
	journal.Change
	Wake       *wake.Wake        `json:"wake,omitempty"`
	Settlement *fleet.Settlement `json:"settlement,omitempty"`
}

// The limits on one piece of news. The sender keeps to them, and the receiver checks them.
const (
	mostChanges   = 256
	mostAgents    = 1000
	largestChange = 8 << 20
	largestAgent  = 32 << 10
	// fullNews is the size at which no further change is added.
	fullNews = 256 << 10
)

// reaches are the words for the values of agents.Reach.
var reaches = [...]string{agents.Nowhere: "nowhere", agents.Escalations: "escalations", agents.People: "people", agents.Everywhere: "everywhere"}

// noted is an agent for which a transaction has stored a change.
type noted struct {
	handle string
	during control.Revision
}

// Note stores what an event has meant for a local agent's wakes. It gives the agent and its new wake the host's name in the fleet.
// It needs the lock.
func (l *Link) Note(handle string, after *agents.Agent, outcome agents.Outcome) {
	if !l.Joined() || names.IsRemote(handle) {
		return
	}
	after.Host = l.self.Name
	for _, settled := range outcome.Settled {
		l.note(journal.Change{Handle: handle, ID: settled.ID, Settled: &journal.Settled{Settlement: settled.Settlement, WithdrawFrom: reaches[settled.WithdrawFrom]}})
	}
	for _, released := range outcome.Released {
		l.note(journal.Change{Handle: handle, ID: released.ID, Released: &journal.Released{ToPeopleOnly: released.ToPeopleOnly, SparesPeople: released.SparesPeople}})
	}
	if w := outcome.Wake; w != nil {
		w.Session.Host = l.self.Name
		l.note(journal.Change{Handle: handle, ID: w.ID, Made: &journal.Made{
			NotRouted: w.NotRouted, Withheld: w.Withheld, SparesPeople: w.SparesPeople, MayBeReleased: w.MayBeReleased, TurnWake: w.TurnWake,
		}})
	}
}

// NoteAgent stores that a local agent has changed. It needs the lock.
func (l *Link) NoteAgent(handle string) {
	if l.Joined() && !names.IsRemote(handle) && l.lastNoted != (noted{handle, l.state.Revision()}) {
		l.note(journal.Change{Handle: handle})
	}
}

func (l *Link) note(c journal.Change) {
	l.newest, l.lastNoted = l.state.Journal.AddChange(c), noted{c.Handle, l.state.Revision()}
	l.unsharedSince = cmp.Or(l.unsharedSince, time.Now())
}

// recheckInterval is how often a host makes sure that the hub still has its news.
const recheckInterval = 30 * time.Second

// share sends the journal's changes in order, from where the hub's stream ends. So a stream that was lost is filled again.
func (l *Link) share(conn *hub.Conn) error {
	var sent int64
	l.state.View(func() { sent = l.shared })
	for first := true; ; first = false {
		from, err := conn.SharedUntil(sent)
		if err != nil {
			return err
		}
		l.state.Change(func() {
			if l.refill != nil {
				from, l.refill = min(from, *l.refill), nil
			}
			if l.setShared(from); first || from < sent {
				l.note(journal.Change{})
			}
			l.conn, l.problem = conn, ""
		})
		if sent, err = l.shareFor(conn, recheckInterval, from); err != nil {
			return err
		}
	}
}

// shareFor returns the position that it has reached when the time is over, or when an operator asks for a refill.
func (l *Link) shareFor(conn *hub.Conn, duration time.Duration, sent int64) (int64, error) {
	ctx, cancel := context.WithTimeout(conn.Alive, duration)
	defer cancel()
	for {
		var refill bool
		if l.state.WaitFor(ctx, func() bool { refill = l.refill != nil; return refill || l.newest > sent }) != nil || refill {
			return sent, conn.Alive.Err()
		}
		next, err := l.newsAfter(sent)
		if err == nil {
			err = conn.Share(next)
		}
		if err != nil {
			return sent, err
		}
		sent = next.Until
		l.state.View(func() { l.setShared(sent) })
	}
}

func (l *Link) setShared(position int64) {
	if l.shared = position; position >= l.newest {
		l.unsharedSince = time.Time{}
	}
	l.state.Journal.SharedUntil(position)
}

func (l *Link) askedToRefill(after int64) {
	l.state.Change(func() {
		if l.refill == nil || after < *l.refill {
			l.refill = &after
		}
		l.note(journal.Change{}) // This also ends the wait for a change.
	})
}

func (l *Link) newsAfter(position int64) (_ hub.News, err error) {
	var changes []journal.Change
	var body news
	var listed []report
	l.state.View(func() {
		changes, err = l.state.Journal.Changes(position, mostChanges)
		listed, body.AllAgents = l.agentsIn(changes)
		err = errors.Join(err, l.state.Broken())
	})
	if err != nil {
		return hub.News{}, err
	}
	for _, agent := range listed {
		agent.Origin = spool.Origin{}
		body.Agents = append(body.Agents, encode(agent))
	}
	next, size := hub.News{After: position}, 0
	for _, stored := range changes {
		if size > fullNews {
			break
		}
		encoded, err := l.encodeChange(stored)
		if err != nil {
			return next, err
		}
		if next.Until = stored.Position; encoded != nil {
			body.Changes, size = append(body.Changes, encoded), size+len(encoded)
		}
	}
	if next.Until == 0 {
		return next, errors.New("the journal has lost its newest change")
	}
	next.Body = encode(body)
	return next, nil
}

// agentsIn needs the lock.
func (l *Link) agentsIn(changes []journal.Change) (listed []report, all bool) {
	handles := map[string]bool{}
	for _, c := range changes {
		handles[c.Handle] = true
	}
	if all = handles[""]; all {
		for _, a := range l.state.Agents.All() {
			handles[a.Handle] = true
		}
	}
	for handle := range handles {
		if a := l.state.Agents.Get(handle); a != nil {
			listed = append(listed, report{a.Agent.Agent, a.Sends})
		} else if ended, _ := l.state.Journal.Agent(handle); ended != nil {
			listed = append(listed, report{Agent: ended.Agent})
		}
	}
	slices.SortFunc(listed, func(a, b report) int { return b.LastEvent.Compare(a.LastEvent) })
	return listed[:min(len(listed), mostAgents)], all
}

// encodeChange is nil for a change that needs no more than its agent's state, and for a wake that has been pruned.
func (l *Link) encodeChange(stored journal.Change) (_ json.RawMessage, err error) {
	c := change{Change: stored}
	if c.Made != nil {
		var entry journal.Entry
		l.state.View(func() {
			// A prompt that was only acknowledged still goes to the orchestrators.
			if entry, err = l.state.Journal.Entry(c.ID); l.state.Agents.Get(c.Handle).Prompt(c.ID) == nil {
				c.Settlement = entry.Settled
			}
		})
		c.Wake = &entry.Wake
	}
	if c.ID == "" || errors.Is(err, journal.ErrNoWake) {
		return nil, nil
	}
	encoded := encode(c)
	if len(encoded) > largestChange && c.Wake != nil {
		c.Wake.PaneContent, c.Wake.PaneDelta = nil, nil
		encoded = encode(c)
	}
	if len(encoded) > largestChange {
		l.state.Log.Printf("wake %s is too large to cross to other hosts", c.ID)
		return nil, nil
	}
	return encoded, err
}

// encode leaves a tool's input as it is, in which && has to read as that.
func encode[T any](value T) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Every value here has been stored as JSON.
	return text.Bytes()
}
