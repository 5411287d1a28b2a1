// Package openclaw is the kind of destination that wakes an OpenClaw session through its CLI.
package openclaw

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/delivery/internal/child"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// margin lets the CLI end a turn in good order before our timeout: it gives up 30 s after its own.
const margin = 35 * time.Second

// These notes follow the wake. OpenClaw posts an error to the chat for a silent reply, and keeps an aborted prompt in the session.
const (
	replyNote  = "\n[REPLY]\nYour reply is posted to the user's chat. Keep it short, and do not answer NO_REPLY.\n"
	repeatNote = "\n[REPEAT]\nAn earlier try to give you this wake did not finish. If you have seen it, do not do again what you have done.\n"
)

// destination runs `openclaw agent`, which blocks for the orchestrator's whole turn.
type destination struct {
	setup delivery.Setup
	*config
}

func (destination) Traits() delivery.Traits {
	return delivery.Traits{Concurrency: 1, Timeout: child.DefaultTimeout, Decides: true}
}

// Lane is the orchestrator session that an agent wakes.
func (d destination) Lane(w wake.Wake) string {
	return d.sessionFor(w.Session).name
}

func (d destination) Decline(w wake.Wake) string {
	if d.Lane(w) == "" {
		return "neither the agent nor the destination has an openclaw_session_id or openclaw_session_key"
	}
	return ""
}

func (d destination) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	if reason := d.Decline(m.Wake); reason != "" {
		return delivery.Result{Outcome: delivery.Skipped, Detail: reason}
	}
	turn := d.runTurn(ctx, m, d.posts())
	if d.PostReply == nil && !d.namesChat() && turn.lacksChat() {
		// Nobody asked for a chat, so the lack of one must not keep the wake from the orchestrator.
		turn = d.runTurn(ctx, m, false)
		turn.Posting.Status, turn.Posting.Reason = postingFailed, noChat
	}
	switch {
	case errors.Is(turn.exit, child.ErrTimedOut):
		return delivery.Result{Outcome: delivery.Refused, Detail: "the turn was aborted at the destination's timeout"}
	case turn.exit != nil && ctx.Err() != nil:
		return delivery.Result{Outcome: delivery.Again, Detail: "the turn was aborted because the relay stopped"}
	}
	return turn.verdict()
}

func (d destination) runTurn(ctx context.Context, m delivery.Message, post bool) turn {
	target := d.sessionFor(m.Wake.Session)
	timeout := d.setup.Timeout.Or(child.DefaultTimeout)
	timeout = max(timeout-margin, timeout/2, time.Second)
	flags := []string{"--json", "--timeout", strconv.Itoa(int(timeout.Seconds()))}
	text := m.Render(d.setup.Destination)
	if post {
		flags = append(flags, d.chatFlags()...)
	}
	if post && d.setup.Format != registry.FormatJSON {
		text += replyNote
	}
	if m.Attempt > 1 {
		text += repeatNote
	}
	return readTurn(child.Run(ctx, d.setup, text, func(file string) []string {
		return slices.Concat(d.program(), []string{"agent", target.flag, target.name, "--message-file", file}, flags)
	}))
}

func (d destination) chatFlags() []string {
	flags := []string{"--deliver"}
	if d.ReplyChannel != "" {
		flags = append(flags, "--reply-channel", d.ReplyChannel)
	}
	if d.ReplyTo.Text != "" {
		flags = append(flags, "--reply-to", d.ReplyTo.Text)
	}
	return flags
}
