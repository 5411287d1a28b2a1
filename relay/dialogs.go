package relay

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	captureLimit = 2 * time.Second
	// neverShownLimit is how long a dialog may take to be drawn. After it, an agent that works on without one has had its answer.
	neverShownLimit = 3 * time.Second
)

func capture(ctx context.Context, origin spool.Origin, lines int) (pane.Capture, bool) {
	if origin.Pane == nil {
		return pane.Capture{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, captureLimit)
	defer cancel()
	captured, err := origin.Pane.Capture(ctx, lines)
	return captured, err == nil
}

func readScreen(ctx context.Context, terminal program.Terminal, origin spool.Origin) (program.Screen, bool) {
	captured, ok := capture(ctx, origin, 0)
	return terminal.Read(captured), ok
}

// adapter takes the mutex.
func (r *relay) adapter(a *agent) (adapter program.Adapter) {
	r.view(func() { adapter = r.programs.For(a.Program) })
	return adapter
}

// sight is one look at an agent's pane.
type sight struct {
	// shown lists the open prompts that the dialog on the screen could be.
	shown []string
	// noDialog is true when the screen positively has none.
	noDialog bool
}

// lookAtDialogs closes the prompts whose dialogs have gone, which is all that an approval at the keyboard shows.
// A screen that cannot be read closes nothing: a prompt wrongly closed is a wake lost.
func (r *relay) lookAtDialogs(ctx context.Context, a *agent) (seen sight) {
	var origin spool.Origin
	var before []*journal.Prompt
	r.view(func() { origin, before, a.lookedAt = a.Origin, slices.Clone(a.Prompts), time.Now() })
	began := time.Now()
	now, readable := readScreen(ctx, r.adapter(a).Terminal, origin)
	if !readable {
		return seen
	}
	seen.noDialog = now.Input && now.Dialog == nil && !now.Menu
	if seen.noDialog {
		r.drain() // an event says better than the screen how a prompt ended
	}
	r.change(func() {
		before = slices.DeleteFunc(before, func(p *journal.Prompt) bool { return a.prompt(p.ID) == nil })
		for _, p := range before {
			if entry, _ := r.journal.Entry(p.ID); entry.Wake.Prompt != nil && now.Shows(*entry.Wake.Prompt) {
				seen.shown = append(seen.shown, p.ID)
				if !p.Seen {
					p.Seen, r.unsaved[a] = true, true
				}
			}
		}
		for _, p := range before {
			replaced := p.Seen && len(seen.shown) > 0 && !slices.Contains(seen.shown, p.ID)
			neverShown := began.Sub(p.At) > neverShownLimit && now.Draft == "" && p.State != wake.StateMenu
			if replaced || seen.noDialog && (p.Seen || neverShown) {
				r.closePrompt(a, p, r.unseenSettler(p))
			}
		}
	})
	return seen
}

// unseenSettler credits a posted answer only if its hook has taken it.
func (r *relay) unseenSettler(p *journal.Prompt) fleet.Settlement {
	if p.Posted != nil && !mailbox.Of(r.dirs, p.ID).IsOpen() {
		return *p.Posted
	}
	return keyboard(p, "")
}

// checkDialogs looks at the panes of the agents that have a prompt open and that due picks.
func (r *relay) checkDialogs(ctx context.Context, due func(*agent) bool) {
	var agents []*agent
	r.view(func() {
		for _, a := range r.agents {
			if len(a.Prompts) > 0 && a.Origin.Pane != nil && due(a) {
				agents = append(agents, a)
			}
		}
	})
	const atOnce = 8
	var looks sync.WaitGroup
	slots := make(chan struct{}, atOnce)
	for _, a := range agents {
		slots <- struct{}{}
		looks.Go(func() {
			r.lookAtDialogs(ctx, a)
			<-slots
		})
	}
	looks.Wait()
}

// dialogDue looks often at a new dialog, which a person may be about to answer, and seldom at an old one.
func dialogDue(a *agent) bool {
	age := time.Since(a.Prompts[len(a.Prompts)-1].At).Abs()
	return time.Since(a.lookedAt) >= min(age/4, 2*watchInterval)
}
