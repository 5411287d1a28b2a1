package hub

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wakerelay/wakerelay/internal/fleet"
)

// A command is a short conversation. The operator asks the owner for a lease, and sends the command under it.
// While the command runs, each reply brings a new lease, with which the operator asks again.
//
// A lease is a random word that works once, and only until LeaseTime after the owner made it. The owner keeps it in memory.
// So a command cannot be replayed, cannot run late or after a restart, and no clock but the owner's is read.

// LeaseTime is how long a lease lasts. An owner stops a command when the last lease that came back to it runs out.
const LeaseTime = 5 * time.Second

// order is one message from an operator. With no Lease, it asks for one.
type order struct {
	// ID comes back in the receipt, which can then not be an old one.
	ID      string   `json:"id"`
	Lease   string   `json:"lease,omitempty"`
	Command *Command `json:"command,omitempty"`
	// Refill asks the host to share its news again from this position.
	Refill *int64 `json:"refill,omitempty"`
}

// Command is one of the calls on a relay's socket, with its request.
type Command struct {
	Call    string          `json:"call"`
	Request json.RawMessage `json:"request"`
}

// receipt answers an order, with either the next lease or the result.
type receipt struct {
	ID     string  `json:"id"`
	Lease  string  `json:"lease,omitempty"`
	Result *Result `json:"result,omitempty"`
}

// Result is how a command has ended.
type Result struct {
	Response json.RawMessage `json:"response,omitempty"`
	// Position is that of the owner's newest change afterwards.
	Position int64  `json:"position,omitempty"`
	Error    string `json:"error,omitempty"`
	// Kind names an error that keeps its identity on the operator.
	Kind string `json:"kind,omitempty"`
}

// ErrNotRun marks a command that has not reached its host's relay in time, and never will.
var ErrNotRun = fmt.Errorf("%w", fleet.ErrNotNow)

// errorKind is an error that keeps its identity on the operator.
type errorKind struct {
	name string
	err  error
}

// errorKinds are in order: the first that fits an error counts.
func errorKinds() []errorKind {
	return []errorKind{
		{"interrupted", fleet.ErrInterrupted},
		{"unconfirmed", fleet.ErrUnconfirmed},
		{"settled", fleet.ErrSettled},
		{"not_run", ErrNotRun},
		{"not_now", fleet.ErrNotNow},
	}
}

func kindCalled(name string) error {
	for _, kind := range errorKinds() {
		if kind.name == name {
			return kind.err
		}
	}
	return nil
}

// Failure is the Result of an error.
func Failure(err error) Result {
	for _, kind := range errorKinds() {
		if errors.Is(err, kind.err) {
			return Result{Error: err.Error(), Kind: kind.name}
		}
	}
	return Result{Error: err.Error()}
}

type remoteError struct {
	text string
	kind error
}

func (e remoteError) Error() string { return e.text }
func (e remoteError) Unwrap() error { return e.kind }

// Away is the error of a command that has not left this host.
func Away(host, why string) error {
	return remoteError{fmt.Sprintf("%s is unreachable (%s), so nothing was done, and nothing will be done later", host, why), ErrNotRun}
}

// Command has a host carry out a command, at most once. When it returns, the host is no longer able to begin it.
func (c *Conn) Command(ctx context.Context, host Member, command Command) (Result, error) {
	r, err := c.order(ctx, patience, host, order{})
	if err != nil {
		return Result{}, Away(host.Name, describe(err))
	}
	for next := (order{Command: &command}); r.Result == nil; next.Command = nil {
		next.Lease = r.Lease
		// The margin is for a clock that runs at a slightly different rate.
		lapse := time.Now().Add(LeaseTime + LeaseTime/10)
		if r, err = c.order(ctx, time.Until(lapse), host, next); errors.Is(err, nats.ErrMaxPayload) {
			return Result{}, errors.New("the command is too large to send to another host")
		} else if err != nil {
			Pause(ctx, time.Until(lapse))
			return Result{}, fmt.Errorf("%w: the link to %s was lost meanwhile (%s); the command may have begun, but cannot begin any more", fleet.ErrInterrupted, host.Name, describe(err))
		}
	}
	if r.Result.Error != "" {
		return *r.Result, remoteError{fmt.Sprintf("on %s: %.8000s", host.Name, r.Result.Error), kindCalled(r.Result.Kind)}
	}
	return *r.Result, nil
}

// AskRefill asks a host to share again what it has after a position.
func (c *Conn) AskRefill(ctx context.Context, host Member, after int64) error {
	_, err := c.order(ctx, patience, host, order{Refill: &after})
	return err
}

func (c *Conn) order(ctx context.Context, limit time.Duration, host Member, o order) (receipt, error) {
	o.ID = rand.Text()
	subject := commandTo(host.Name, c.name)
	message, err := seal(c.seed, subject, o)
	if err != nil {
		return receipt{}, err
	}
	reply, err := c.request(ctx, limit, subject, message)
	if err != nil {
		return receipt{}, err
	}
	r, err := unseal[receipt](host.Key, inboxOf(c.name), reply.Data)
	if err == nil && r.ID != o.ID {
		err = ErrForged
	}
	return r, err
}

func describe(err error) string {
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return "it is not connected to the hub"
	case errors.Is(err, context.DeadlineExceeded):
		return "it does not answer"
	case errors.Is(err, nats.ErrConnectionClosed):
		return "the connection to the hub has ended"
	}
	return err.Error()
}

// repliesTo is true if a request wants its reply in its sender's own inbox, so that nobody is made to publish elsewhere.
func repliesTo(request *nats.Msg, sender string) bool {
	return strings.HasPrefix(request.Reply, inboxOf(sender)+".")
}
