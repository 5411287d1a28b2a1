package top

import (
	"context"
	"reflect"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/wake"
)

// glance is how long something has to be on the screen before a key can be meant for it.
const glance = 400 * time.Millisecond

// board is the whole state. Keys act on an agent by its handle and on a prompt by its id, never on a row.
type board struct {
	ctx   context.Context
	relay relay
	popup bool
	now   func() time.Time

	width, height int
	status        fleet.Status
	loaded        bool
	// selected is a handle. Once its agent has left the list, nothing is selected until a person picks again.
	selected string
	firstRow int

	// record is the wake on show, and body its lines. reads numbers the reads, which can overtake each other.
	record      *fleet.Record
	body        []string
	reads, read int

	detail *detail
	editor *editor
	// unsent keeps text that was refused, by the label of its editor.
	unsent map[string]string
	help   bool
	note   note

	// changed is when the thing that keys act on last changed unasked, and reordered when rows last did.
	changed, reordered time.Time
}

// note is the line above the keys.
type note struct {
	text   string
	failed bool
}

type (
	secondPassed struct{}
	glancePassed struct{}
	recordRead   struct {
		number int
		record fleet.Record
		err    error
	}
)

func newBoard(ctx context.Context, r relay, popup bool) *board {
	return &board{ctx: ctx, relay: r, popup: popup, now: time.Now, unsent: map[string]string{}}
}

// Init asks for the size again: Bubble Tea reads it before it listens for changes, and a new pane is often resized at once.
func (b *board) Init() tea.Cmd {
	return tea.Batch(after(glance/2, tea.RequestWindowSize()), after(time.Second, secondPassed{}))
}

func after(pause time.Duration, msg tea.Msg) tea.Cmd {
	return tea.Tick(pause, func(time.Time) tea.Msg { return msg })
}

func (b *board) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var work, reread, redraw tea.Cmd
	shown, changed, stale := b.wakeID(), b.changed, false
	switch msg := msg.(type) {
	case secondPassed:
		work = after(time.Second, secondPassed{})
	case tea.WindowSizeMsg:
		b.resize(msg.Width, msg.Height)
	case fleet.Status:
		b.setStatus(msg)
		stale = true
	case recordRead:
		b.setRecord(msg)
	case outcome:
		work = b.conclude(msg)
	case tea.PasteMsg:
		if b.editor != nil {
			b.editor.insert(msg.Content)
		}
	case tea.KeyPressMsg:
		work = b.press(msg)
	}
	if b.wakeID() != shown {
		b.record, b.body, stale = nil, nil, true
	}
	if stale {
		reread = b.readRecord()
	}
	b.scroll()
	if b.changed != changed {
		redraw = after(glance, glancePassed{})
	}
	return b, tea.Batch(work, reread, redraw)
}

func (b *board) row() int {
	return slices.IndexFunc(b.status.Agents, func(a fleet.Agent) bool { return a.Handle == b.selected })
}

func (b *board) agent() (fleet.Agent, bool) {
	if row := b.row(); row >= 0 {
		return b.status.Agents[row], true
	}
	return fleet.Agent{}, false
}

// currentWake is the prompt that the selected agent waits on, or else its last word.
func (b *board) currentWake() string {
	agent, _ := b.agent()
	if len(agent.OpenPrompts) > 0 {
		return agent.OpenPrompts[0]
	}
	return agent.LastWake
}

// wakeID is the wake on show. The detail view holds on to its own, whatever the agent does next.
func (b *board) wakeID() string {
	if b.detail != nil {
		return b.detail.id
	}
	return b.currentWake()
}

func (b *board) setStatus(status fleet.Status) {
	selected, shown := b.selected, b.wakeID()
	if b.loaded && !slices.EqualFunc(status.Agents, b.status.Agents, func(x, y fleet.Agent) bool { return x.Handle == y.Handle }) {
		b.reordered = b.now()
	}
	b.status, b.loaded = status, true
	if b.selected == "" && len(status.Agents) > 0 {
		b.selected = status.Agents[0].Handle
	}
	if b.selected != selected || b.wakeID() != shown {
		b.changed = b.now()
	}
}

func (b *board) readRecord() tea.Cmd {
	id := b.wakeID()
	if id == "" {
		return nil
	}
	b.reads++
	number := b.reads
	return func() tea.Msg {
		record, err := b.relay.Show(b.ctx, id)
		return recordRead{number, record, err}
	}
}

func (b *board) setRecord(msg recordRead) {
	switch {
	case msg.err != nil && msg.number == b.reads:
		b.note = note{msg.err.Error(), true}
	case msg.err == nil && msg.number > b.read && msg.record.Wake.ID == b.wakeID():
		if b.record == nil && b.detail != nil {
			b.changed = b.now()
		}
		// Any agent's event causes a read, and a long text is costly to wrap. Only a question's lines depend on the status too.
		same := reflect.DeepEqual(b.record, &msg.record) && msg.record.Wake.Trigger != wake.TriggerQuestion
		if b.read, b.record = msg.number, &msg.record; !same {
			b.layOut()
		}
	}
}

func (b *board) resize(width, height int) {
	if b.detail != nil && width != b.width && !b.detail.whole {
		b.detail.offset, b.detail.seen = 0, 0 // the lines break elsewhere now
	}
	b.width, b.height = width, height
	b.layOut()
}

// steady is true once what keys act on has been on the screen for a glance.
func (b *board) steady() bool { return b.now().Sub(b.changed) >= glance }

// meant tells a person whose key came too soon that it did nothing.
func (b *board) meant() bool {
	if !b.steady() {
		b.note = note{"The screen had just changed, so that key did nothing. Look, and press it again.", true}
	}
	return b.steady()
}
