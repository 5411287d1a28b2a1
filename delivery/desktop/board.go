package desktop

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/wake"
)

// remembered bounds the settled ids, and the agents whose last alert can still be replaced.
const remembered = 256

var errOutranked = errors.New("the agent's open prompt keeps its place on the screen")

// board keeps one notification on the screen for each agent. An open prompt that
// a newer alert covered comes back when that one has gone.
type board struct {
	log logfile.Log

	mu     sync.Mutex
	places []*place
	// settled covers a wake that is dealt with while its alert is on the way.
	settled []string
}

type place struct {
	shown   *card
	remove  func(context.Context)
	covered []*card
}

func (b *board) post(ctx context.Context, c *card) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.done(c) {
		return fleet.ErrSettled
	}
	index := slices.IndexFunc(b.places, func(p *place) bool { return p.shown.agent == c.agent })
	at := &place{}
	if index >= 0 {
		at = b.places[index]
	}
	waits := at.shown != nil && len(at.shown.prompts) > 0
	if waits && len(c.prompts) == 0 && (c.Kind == alert.Info && c.wake.Status != wake.StatusNotice || c.wake.Status == wake.StatusAttention) {
		return errOutranked
	}
	// Never an update in place: a person about to press Allow would allow something else.
	if at.shown != nil {
		at.remove(ctx)
	}
	remove, err := c.screen.show(ctx, c)
	if err != nil {
		return err
	}
	if at.shown == nil {
		b.places = append(b.places[max(len(b.places)+1-remembered, 0):], at)
	}
	if waits && at.shown.wake.ID != c.wake.ID {
		at.covered = append(at.covered, at.shown)
	}
	at.shown, at.remove = c, remove
	return nil
}

// done is true for a card of prompts that are all settled.
func (b *board) done(c *card) bool {
	return len(c.prompts) > 0 && !slices.ContainsFunc(c.prompts, func(id string) bool { return !slices.Contains(b.settled, id) })
}

func (b *board) withdraw(ctx context.Context, wakeID string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.settled = append(b.settled[max(len(b.settled)+1-remembered, 0):], wakeID)
	for _, at := range slices.Clone(b.places) {
		at.covered = slices.DeleteFunc(at.covered, b.done)
		// A digest of several agents stays for the others' sake.
		if c := at.shown; b.done(c) || len(c.prompts) == 0 && c.wake.ID == wakeID && c.agent != wakeID {
			at.remove(ctx)
			b.uncover(ctx, at)
		}
	}
}

func (b *board) dismissed(c *card) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	b.mu.Lock()
	defer b.mu.Unlock()
	if index := slices.IndexFunc(b.places, func(p *place) bool { return p.shown == c }); index >= 0 {
		b.uncover(ctx, b.places[index])
	}
}

// uncover fills a place whose notification has gone, or gives it up.
func (b *board) uncover(ctx context.Context, at *place) {
	if last := len(at.covered) - 1; last >= 0 {
		var err error
		at.shown, at.covered = at.covered[last], at.covered[:last]
		if at.remove, err = at.shown.screen.show(ctx, at.shown); err == nil {
			return
		}
		b.log.Printf("cannot show the open prompt %s again: %v", at.shown.wake.ID, err)
	}
	b.places = slices.DeleteFunc(b.places, func(p *place) bool { return p == at })
}

func (b *board) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.places = nil
}
