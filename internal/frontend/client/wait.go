package client

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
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
	// Skip, if set, picks more wakes to pass over.
	Skip func(wake.Wake) bool
}

// newCursorReach lets an orchestrator that starts its agents before its first wait miss none of their wakes.
const newCursorReach = time.Hour

// Next blocks until ctx ends for one wake, in journal order. A cursor moves only once output has returned nil.
func (c Client) Next(ctx context.Context, wait Wait, output func(wake.Wake) error) error {
	offer, err := c.Peek(ctx, wait)
	if err == nil {
		err = output(offer.Wake)
	}
	if err != nil {
		return err
	}
	return c.Take(offer)
}

// Offer is a wake that its cursor has not passed yet.
type Offer struct {
	Wake    wake.Wake
	Settled *fleet.Settlement

	wait     Wait
	position int64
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
	s, began := search{Client: c, wait: wait, filter: journal.Filter{Routed: !wait.All, Limit: 1}}, time.Now()
	err := c.outlast(ctx, func() error {
		err := c.follow(ctx, starting, s.look, true)
		starting, s.heldUpSince = ctx, began
		return err
	})
	return s.offer, err
}

// search is one wait's way through the journal.
type search struct {
	Client
	wait Wait
	// heldUpSince is when the wait began, if it has met a holdup.
	heldUpSince time.Time
	placed      bool
	seen        cursor
	filter      journal.Filter
	offer       Offer
}

func (s *search) look(reader *journal.Reader) (found bool, err error) {
	if !s.placed {
		if s.seen, err = s.place(reader); err != nil {
			return false, err
		}
		s.placed, s.filter.After = true, max(s.seen.Position, s.seen.Agents[s.wait.Agent])
		s.noteUnknown(reader)
	}
	entry, err := s.advance(reader)
	if entry == nil {
		return false, err
	}
	// A wake that the cursor could not pass would be given again and again.
	if s.wait.Cursor != "" {
		if err := probe(s.Dirs.Cursors(), 1); err != nil {
			return false, s.ExplainWrite(err)
		}
	}
	err = prepare(reader, &entry.Wake)
	s.offer = Offer{entry.Wake, entry.Settled, s.wait, s.filter.Position(*entry)}
	return true, err
}

// noteUnknown points out a name that may be mistyped. It is no error, since the agent may be yet to start.
func (s *search) noteUnknown(reader *journal.Reader) {
	if s.wait.Agent == "" {
		return
	}
	agents, err := reader.Agents()
	if err == nil && !slices.ContainsFunc(agents, func(a *journal.Agent) bool { return names.Match(s.wait.Agent, a.Session) != names.No }) {
		s.note("No agent that runs now is called %q; `wakerelay status` lists them.", s.wait.Agent)
	}
}

// advance finds the first entry that is wanted, and moves the filter past those before it.
func (s *search) advance(reader *journal.Reader) (_ *journal.Entry, err error) {
	if err := narrow(reader, &s.filter, s.wait.Agent); err != nil {
		return nil, err
	}
	var sessions []wake.Session
	if len(s.seen.Agents) > 0 {
		if sessions, err = reader.Sessions(s.filter); err != nil {
			return nil, err
		}
	}
	for {
		entries, err := reader.Entries(s.filter)
		if err != nil {
			return nil, err
		}
		if len(entries) == 0 {
			s.filter.After = max(s.filter.After, s.filter.Until)
			return nil, nil
		}
		entry, position := entries[0], s.filter.Position(entries[0])
		if !s.seen.passed(entry.Wake.Session, position, sessions) && (s.wait.Skip == nil || !s.wait.Skip(entry.Wake)) {
			return &entry, nil
		}
		s.filter.After = position
	}
}

// place is where the wait begins.
func (s *search) place(reader *journal.Reader) (start cursor, err error) {
	switch wait := s.wait; {
	case wait.Cursor != "":
		if start, err = s.loadCursor(wait.Cursor); errors.Is(err, fs.ErrNotExist) {
			start, err = s.newCursor(reader, wait)
		}
	case wait.FromStart:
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
	return start, c.saveCursor(wait.Cursor, start)
}
