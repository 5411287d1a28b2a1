package client

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/wake"
)

// Wait says which wake to wait for. With neither After nor Cursor, it is the next one from now.
type Wait struct {
	// Agent is a name, and keeps the wait to the agents that it fits.
	Agent string
	// After is the id of the last wake seen.
	After string
	// Cursor names a stored position. A new one starts an hour back, or with FromStart at the oldest wake.
	Cursor    string
	FromStart bool
	// All includes noise.
	All bool
	// Open keeps to the wakes that nobody has dealt with. With no stored position, it begins with those that are open now.
	Open bool
	// Triggers, if any, are the only ones to wait for. Naming one that is noise implies All.
	Triggers []wake.Trigger
	// Max is the most wakes to give at once. Zero is one.
	Max int
	// Skip, if set, picks more wakes to pass over.
	Skip func(wake.Wake) bool
}

// newCursorReach lets an orchestrator that starts its agents before its first wait miss none of their wakes.
const newCursorReach = time.Hour

// MaxBatch is the highest Wait.Max.
const MaxBatch = 1000

// Next blocks until ctx ends for a wake, and gives it with those behind it, up to wait.Max, in journal order.
// A cursor moves only once output has returned nil for all of them.
func (c Client) Next(ctx context.Context, wait Wait, output func(wake.Wake) error) error {
	offer, err := c.Peek(ctx, wait)
	if err != nil {
		return err
	}
	for _, entry := range offer.Entries {
		if err := output(entry.Wake); err != nil {
			return err
		}
	}
	return c.Take(offer)
}

// Offer is one or more wakes that their cursor has not passed yet.
type Offer struct {
	Entries []journal.Entry

	wait Wait
	name agentName
}

// First is the offer of only so many of its wakes.
func (o Offer) First(count int) Offer {
	o.Entries = o.Entries[:count]
	return o
}

func (o Offer) position() int64 {
	return journal.Filter{Routed: !o.wait.All}.Position(o.Entries[len(o.Entries)-1])
}

// Peek is Next for a caller that learns only later whether the wake arrived, and then calls Take.
// It outlasts a frozen relay and a full disk.
func (c Client) Peek(ctx context.Context, wait Wait) (Offer, error) {
	// Even a wait with no time to spare sees what is already there.
	const grace = 10 * time.Second
	starting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			time.AfterFunc(grace, cancel)
		} else {
			cancel()
		}
	})()
	wait.All = wait.All || slices.ContainsFunc(wait.Triggers, isNoise)
	s, began := search{Client: c, wait: wait, name: agentName(wait.Agent), filter: journal.Filter{Routed: !wait.All}}, time.Now()
	err := c.outlast(ctx, func() error {
		err := c.follow(ctx, starting, s.look, true)
		starting, s.heldUpSince = ctx, began
		return err
	})
	return s.offer, err
}

func isNoise(trigger wake.Trigger) bool { return trigger.Defaults().Noise != "" }

// search is one wait's way through the journal.
type search struct {
	Client
	wait Wait
	name agentName
	// heldUpSince is when the wait began, if it has met a holdup.
	heldUpSince   time.Time
	placed, known bool
	seen          cursor
	filter        journal.Filter
	offer         Offer
}

func (s *search) look(reader *journal.Reader) (found bool, err error) {
	first := !s.placed
	if first {
		if s.seen, err = s.place(reader); err != nil {
			return false, err
		}
	}
	sessions, err := s.narrow(reader)
	if err != nil {
		return false, err
	}
	if first && s.name != "" && !s.known {
		// It is no error, since the agent may be yet to start.
		s.note("No agent that runs now is called %q; `wakerelay status` lists them.", s.name)
	}
	entries, err := s.advance(reader, sessions)
	if err != nil || len(entries) == 0 {
		return false, err
	}
	// A wake that the cursor could not pass would be given again and again.
	if s.wait.Cursor != "" {
		if err := probe(s.Dirs.Cursors(), 1); err != nil {
			return false, s.ExplainWrite(err)
		}
	}
	for i := range entries {
		err = cmp.Or(err, prepare(reader, &entries[i].Wake))
	}
	s.offer = Offer{entries, s.wait, s.name}
	return true, err
}

// narrow ends the filter at the newest position, and keeps it to the agents that the name fits.
// It returns the agents that have wakes in the filter's span, where names count.
func (s *search) narrow(reader *journal.Reader) (sessions []wake.Session, err error) {
	// The end is read first. An agent that appears later is not among the handles, so its wakes must lie past the end.
	if s.filter.Until, err = reader.End(); err != nil {
		return nil, err
	}
	onlyOpenNow := s.wait.Open && s.wait.Cursor == "" && s.wait.After == "" && !s.wait.FromStart
	if unpinned := s.name != "" && !s.known; unpinned || onlyOpenNow {
		agents, err := reader.Agents()
		if err == nil && unpinned {
			s.known, err = s.name.pin(agents)
		}
		if err != nil {
			return nil, err
		}
		if onlyOpenNow {
			s.filter.IDs = unsettledOf(agents...)
		}
	}
	s.placed, s.filter.After = true, max(s.filter.After, s.seen.start(s.name, s.wait.Triggers))
	if s.name == "" && len(s.seen.Agents)+len(s.seen.Triggers) == 0 {
		return nil, nil
	}
	if sessions, err = reader.Sessions(s.filter); s.name != "" {
		s.filter.Handles = s.name.handlesIn(sessions)
	}
	return sessions, err
}

// advance finds the first entries that are wanted, and moves the filter past those before them.
func (s *search) advance(reader *journal.Reader, sessions []wake.Session) (wanted []journal.Entry, err error) {
	most := max(s.wait.Max, 1)
	page := s.filter
	for page.Limit = most; ; page.Limit = 100 {
		entries, err := reader.Entries(page)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			page.After = page.Position(entry)
			if wants, err := s.wants(reader, entry, sessions); err != nil {
				return nil, err
			} else if wants {
				wanted = append(wanted, entry)
			}
			if len(wanted) == most {
				return wanted, nil
			}
		}
		if len(entries) < page.Limit {
			break
		}
	}
	if len(wanted) == 0 {
		s.filter.After = max(s.filter.After, s.filter.Until)
	}
	return wanted, nil
}

func (s *search) wants(reader *journal.Reader, entry journal.Entry, sessions []wake.Session) (bool, error) {
	switch w := entry.Wake; {
	case s.seen.passed(w, s.filter.Position(entry), sessions), s.wait.Skip != nil && s.wait.Skip(w):
		return false, nil
	case len(s.wait.Triggers) > 0 && !slices.Contains(s.wait.Triggers, w.Trigger):
		return false, nil
	case s.wait.Open:
		return isOpen(reader, entry)
	}
	return true, nil
}

// isOpen is true for a prompt that can still be answered, and for another wake that needs someone and has had nobody.
func isOpen(reader *journal.Reader, entry journal.Entry) (bool, error) {
	w := entry.Wake
	if w.Prompt != nil {
		agent, err := reader.Agent(w.Session.Handle)
		return agent != nil && slices.Contains(agent.OpenPrompts, w.ID), err
	}
	audience := w.Trigger.Defaults().Audience
	goesOnByItself := audience == wake.ForInformation && w.State != wake.StateIdle
	return entry.Settled == nil && !w.Repeat && !isNoise(w.Trigger) && audience != wake.ToPeople && !goesOnByItself, nil
}

// unsettledOf lists the wakes of the agents that may be open.
func unsettledOf(agents ...*journal.Agent) []string {
	ids := []string{}
	for _, agent := range agents {
		ids = slices.Concat(ids, agent.OpenPrompts, agent.Unattended)
	}
	return ids
}

// place is where the wait begins.
func (s *search) place(reader *journal.Reader) (start cursor, err error) {
	switch wait := s.wait; {
	case wait.Cursor != "":
		s.markRead(wait.Cursor)
		if start, err = s.loadCursor(wait.Cursor); errors.Is(err, fs.ErrNotExist) {
			start, err = s.newCursor(reader, wait)
		}
	case wait.FromStart, wait.Open:
	case s.heldUpSince.IsZero():
		start.Position, err = reader.End()
	default:
		start.Position, err = reader.Before(s.heldUpSince)
	}
	if err != nil || s.wait.After == "" {
		return start, err
	}
	entry, err := reader.Entry(s.wait.After)
	return cursor{Position: s.filter.Position(entry)}, err
}

func (c Client) newCursor(reader *journal.Reader, wait Wait) (start cursor, err error) {
	if !wait.FromStart {
		if start.Position, err = reader.Before(time.Now().Add(-newCursorReach)); err != nil {
			return start, err
		}
	}
	if wait.Open {
		agents, agentsErr := reader.Agents()
		oldest, err := reader.Entries(journal.Filter{IDs: unsettledOf(agents...), Limit: 1})
		if err := cmp.Or(agentsErr, err); err != nil {
			return start, err
		}
		if len(oldest) > 0 {
			start.Position = min(start.Position, oldest[0].Seq-1)
		}
	}
	return start, c.saveCursor(wait.Cursor, start)
}
