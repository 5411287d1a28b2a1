// Package act is the part of the relay that does things to agents: it answers their prompts and types into their panes.
// That work is slow, so it runs outside the relay's lock, and reports what it did as events.
package act

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/relay/internal/act/steer"
	"github.com/wakerelay/wakerelay/relay/internal/agents"
	"github.com/wakerelay/wakerelay/relay/internal/core"
	"github.com/wakerelay/wakerelay/relay/internal/intake"
)

// Actor acts for one relay.
type Actor struct {
	state  *core.State
	intake *intake.Intake
	// paneLocks has a mutex for each pane, so that two sends never interleave.
	paneLocks sync.Map
	// answers has a channel for the id of each answer that is being worked on. It is closed afterwards.
	answers  sync.Map
	launches launches
}

// New makes an Actor, which asks intake for news of what its actions did.
func New(state *core.State, news *intake.Intake) *Actor { return &Actor{state: state, intake: news} }

// Post gives waiting hooks their mail, once the present change is in the journal. It needs the lock.
func (x *Actor) Post(mail []agents.Mail) {
	for _, letter := range mail {
		box := mailbox.Of(x.state.Dirs, letter.ID)
		x.state.AfterCommit(func() {
			if letter.Instruction == "" {
				box.Close()
			} else if err := box.Post(mailbox.Answer{Reason: letter.Instruction}); err != nil {
				x.state.Log.Printf("the decision on %s came too late: %v", letter.ID, err)
			}
		})
	}
}

func (x *Actor) lockPane(ref pane.Ref) (unlock func()) {
	lock, _ := x.paneLocks.LoadOrStore(pane.Ref{Kind: ref.Kind, Socket: ref.Socket, ID: ref.ID}, new(sync.Mutex))
	mutex := lock.(*sync.Mutex)
	mutex.Lock()
	return mutex.Unlock
}

// target fails unless keys sent to the agent's pane would reach that agent. It needs the lock.
func (x *Actor) target(a *agents.Agent) (steer.Agent, error) {
	switch {
	case !a.Living():
		return steer.Agent{}, fmt.Errorf("%s has ended, so its pane no longer runs it", a.Handle)
	case a.Origin.Shared:
		return steer.Agent{}, x.noPane(a)
	case a.Origin.Pane == nil:
		return steer.Agent{}, fmt.Errorf("%s runs in no tmux or zellij pane of its own; `answer` still settles its prompts", a.Handle)
	}
	for _, other := range x.state.Agents.All() {
		// Where each has a process of its own, steer finds out which is in front. One that is suspended may come back.
		if other.Living() && other.Origin.Pane != nil && other.Origin.Pane.Same(*a.Origin.Pane) &&
			other.Origin.Process == a.Origin.Process && other.Heard.After(a.Heard) {
			return steer.Agent{}, fmt.Errorf("the pane of %s now runs %s", a.Handle, other.Handle)
		}
	}
	hidden := func() error {
		if now := x.state.Agent(a.Handle); now != nil {
			return x.state.Programs.For(a.Program).Observer().Hidden(now.Observed())
		}
		return nil
	}
	return steer.Agent{
		Pane: *a.Origin.Pane, Process: cmp.Or(a.Origin.Viewer, a.Origin.Process),
		Terminal: x.terminalOf(a), Transcript: a.Origin.Transcript, Hidden: hidden,
	}, nil
}

// stillTarget is target for an agent that was looked up before a wait, and may have moved or ended since. It needs the lock.
func (x *Actor) stillTarget(handle string, locked pane.Ref) (*agents.Agent, steer.Agent, error) {
	a := x.state.Agents.Get(handle)
	if a == nil {
		return nil, steer.Agent{}, fmt.Errorf("%s has ended", handle)
	}
	target, err := x.target(a)
	if err == nil && !target.Pane.Same(locked) {
		err = fmt.Errorf("%w: %s has just moved to another pane", fleet.ErrNotNow, handle)
	}
	return a, target, err
}

var errOwnPrompt = errors.New("an agent cannot answer its own prompt")

// runsInside tells whether a caller runs inside the agent. It guards against accidents, and is no security boundary.
func (x *Actor) runsInside(caller control.Caller, a *agents.Agent) bool {
	if caller.SessionID != "" && caller.SessionID == a.SessionID && (caller.Pane == "" || a.Pane == "" || caller.Pane == a.Pane) {
		return true
	}
	if a.Origin.Shared {
		return false // Every agent's commands descend from that process.
	}
	for info := range proc.Lineage(caller.PID) {
		// The relay can be the child of a waiting hook, and what it runs is no part of that agent.
		if info.PID == os.Getpid() {
			break
		}
		if info.ID == a.Origin.Process && x.state.Programs.For(a.Program).Events.IsClient(info) {
			return true
		}
	}
	return false
}

func settledError(settled *fleet.Settlement) error {
	if settled == nil {
		return fmt.Errorf("the prompt is %w", fleet.ErrSettled)
	}
	return fmt.Errorf("the prompt was %w by %s at %s", fleet.ErrSettled, settled.By, settled.At.Local().Format(time.TimeOnly))
}
