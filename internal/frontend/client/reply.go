package client

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/wake"
)

// commandGrace is how long a command of the agent's program may take to begin a turn.
const commandGrace = 3 * time.Second

// Reply blocks until ctx ends for the wake that ends or blocks the turn of a send, even if that wake is muted.
// For a command that begins no turn, such as /help, it returns the record of the send itself.
func (c Client) Reply(ctx context.Context, sent control.SendResult) (wake.Wake, error) {
	if sent.Outcome == control.Ran {
		soon, cancel := context.WithTimeout(ctx, commandGrace)
		defer cancel()
		if reply, err := c.awaitReply(soon, sent, false); !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return reply, err
		}
	}
	return c.awaitReply(ctx, sent, sent.Outcome == control.Ran)
}

func (c Client) awaitReply(ctx context.Context, sent control.SendResult, mayBeginNoTurn bool) (reply wake.Wake, err error) {
	look := func(reader *journal.Reader) (bool, error) {
		found, err := findReply(reader, sent, mayBeginNoTurn)
		if found == nil || err != nil {
			return false, err
		}
		reply = found.Wake
		return true, prepare(reader, &reply)
	}
	err = c.outlast(ctx, func() error { return c.follow(ctx, ctx, look, true) })
	return reply, err
}

func findReply(reader *journal.Reader, sent control.SendResult, mayBeginNoTurn bool) (*journal.Entry, error) {
	// The agent is read first, so that every wake that it knows of is among those read next.
	agent, agentErr := reader.Agent(sent.Handle)
	record, err := reader.Entry(sent.ID)
	if err := errors.Join(agentErr, err); err != nil {
		return nil, err
	}
	mayReply := slices.DeleteFunc(wake.Triggers(), func(t wake.Trigger) bool { return t == wake.TriggerToolUsed })
	entries, err := reader.Entries(journal.Filter{After: record.Seq, Handles: []string{sent.Handle}, Triggers: mayReply, Limit: -1})
	for _, entry := range entries {
		if slices.Contains(entry.Wake.ReplyTo, sent.ID) {
			return &entry, nil
		}
	}
	begun := func(send journal.Send) bool { return send.ID == sent.ID && send.Stage != journal.SendTyped }
	if mayBeginNoTurn && (agent == nil || !slices.ContainsFunc(agent.Sends, begun)) {
		return &record, err
	}
	return nil, err
}
