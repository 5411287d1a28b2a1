package hooks

import (
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/launch"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/wake"
)

// promptLimit ends just before the timeout that register-hooks sets, because the signal that comes then would look like a dismissal.
const promptLimit = 24*time.Hour - time.Minute

const (
	mailInterval   = 50 * time.Millisecond
	reviveInterval = 3 * time.Second
)

// waiting is a hook that stays for an answer to wake id.
type waiting struct {
	id    string
	limit time.Duration
	event *spool.Event
}

// await ends with an answer, and also with the prompt or the agent.
func (h *hook) await(wait *waiting) {
	h.limit.Stop()
	box := mailbox.Of(h.dirs, wait.id)
	dismissed := make(chan os.Signal, 1)
	signal.Notify(dismissed, syscall.SIGTERM, syscall.SIGHUP, os.Interrupt)
	defer signal.Stop(dismissed)
	agent := h.client.Process
	if agent.PID == 0 {
		parent, _ := proc.Lookup(os.Getppid())
		agent = parent.ID
	}
	if h.WaitNotice != "" {
		_, _ = io.WriteString(h.out, h.WaitNotice)
	}
	timeout, revive := time.After(wait.limit), time.Tick(reviveInterval)
	for tick := time.Tick(mailInterval); box.IsOpen() && !agent.Gone(); {
		answer, err := box.Read()
		if err != nil {
			h.log.Printf("the answer to %s: %v", wait.id, err)
			return
		}
		if answer != nil {
			h.handOver(wait, *answer)
			return
		}
		select {
		case <-tick:
		case <-revive:
			// The agent fires no hook while it waits, so nothing else would.
			if err := launch.Revive(h.dirs, h.programs); err != nil {
				h.log.Printf("starting the relay: %v", err)
			}
		case <-dismissed:
			h.tell(wait, spool.Event{Signal: spool.SignalChanged, Closes: []spool.Closure{{ID: wait.id, How: spool.Dismissed}}})
			box.Close()
			return
		case <-timeout:
			if h.Kind == program.TurnEnded {
				h.log.Printf("no decision on %s within %s", wait.id, wait.limit)
				box.Close()
			}
			return
		}
	}
}

func (h *hook) handOver(wait *waiting, answer mailbox.Answer) {
	if len(answer.Replies) > 0 {
		answer.Replies = wholeReplies(answer.Replies, h.Details.Prompt().Questions)
	}
	if h.reply(program.Reply{Answer: &answer}) {
		h.tell(wait, spool.Event{Signal: spool.SignalTaken, About: wait.id})
		mailbox.Of(h.dirs, wait.id).Close()
	}
}

// tell stores a signal about the prompt. The client acts only once this hook has exited, so it sorts before what follows.
func (h *hook) tell(wait *waiting, event spool.Event) {
	h.limit.Reset(workLimit)
	now := time.Now()
	event.Wake = wake.Wake{ID: spool.NewID(now, wait.id), Timestamp: now.UTC(), Session: wait.event.Wake.Session}
	event.Origin = wait.event.Origin
	if stored, ok := h.emit(&event, nil); ok {
		stored.Close()
	}
}
