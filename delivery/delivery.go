// Package delivery is the contract between the relay and its destinations.
//
// A [Destination] tries once to hand over a [Message], and says how that went in a [Result].
// Order, retries, rate limits, circuit breaking, escalation and withdrawal are the relay's work.
//
// A [Kind] of destination is one package below this one. It has a config type for its own keys, which makes the
// destination. The program lists its kinds in one place, and gives that list to the relay and the commands.
package delivery

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// Destination is one [destinations.NAME]. Up to Traits.Concurrency calls of Deliver run at once.
// One that also implements io.Closer is closed when the config changes or the relay leaves.
type Destination interface {
	Traits() Traits
	// Deliver tries once. ctx ends at the timeout, or when the relay stops.
	Deliver(ctx context.Context, message Message) Result
}

// Traits are a destination's defaults; the keys in its table override them.
type Traits struct {
	// People get quiet rules, and a digest in place of a backlog.
	People      bool
	Concurrency int
	Timeout     time.Duration
	// RatePerMinute is 0 for no limit.
	RatePerMinute int
	// Merge makes all that is due one message.
	Merge bool
	// Decides is true when the destination's reply can decide a turn that waits (hook_mode "bidirectional").
	Decides bool
}

// Message is one attempt's content.
type Message struct {
	// Wake has a Prompt only while that is still open, as far as the relay knows.
	Wake   wake.Wake
	Origin spool.Origin
	// Earlier are older wakes, oldest first, that this message also stands for: a digest or a merge.
	Earlier []wake.Wake
	// Attempt counts from 1. It is stored before the try, so it is over 1 after a crash too.
	Attempt int
	// Test marks the sample of `wakerelay test`, which no rule should hold back.
	Test bool
}

// TextOptions are how a destination renders the message as text.
func (m Message) TextOptions(destination registry.Destination) wake.TextOptions {
	return wake.TextOptions{ResponseChars: m.Origin.Settings.TranscriptExtractChars, LegacySections: destination.LegacySections}
}

// Render gives the wake in a destination's format, with a final newline.
func (m Message) Render(destination registry.Destination) string {
	if destination.Format == registry.FormatBrief {
		return m.Wake.Brief() + "\n"
	}
	if destination.Format != registry.FormatJSON {
		return m.Wake.Text(m.TextOptions(destination))
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(m.Wake) // it has just been read from JSON
	return out.String()
}

// Outcome is the verdict on one attempt.
type Outcome int

const (
	// Again failed for now, and counts towards the circuit breaker. It is the zero value, so a forgotten outcome loses no wake.
	Again Outcome = iota
	// Done was delivered.
	Done
	// Refused will never work; `retry` can still resend it.
	Refused
	// Skipped is not wanted here, for the reason in Detail.
	Skipped
	// Waiting cannot be tried yet, as with a missing secret or a busy pane. It is no failure.
	Waiting
)

// Result is what became of an attempt. Detail is shown and logged, so it holds no secret.
type Result struct {
	Outcome Outcome
	Detail  string
	// RetryAfter is the least wait that the service asked for. It pauses the whole destination.
	RetryAfter time.Duration
	// Halt, with Refused, stops the destination until the config changes or `retry` or `test` is run.
	Halt bool
	// Deferred is how many of the newest wakes of a merged message did not fit, and stay pending.
	Deferred int
	// Instruction, with Done and Traits.Decides, is what the orchestrator tells the agent to do instead of stopping.
	// It is empty when the agent may stop.
	Instruction string
}

// Chooser is a destination that wants only some wakes. Decline is asked when a wake is routed,
// and must be quick; a reason records the delivery as skipped.
type Chooser interface {
	Decline(w wake.Wake) (reason string)
}

// Laned is a destination whose concurrency and circuit breaker hold per lane, such as per orchestrator session.
type Laned interface {
	Lane(w wake.Wake) string
}

// Withdrawer takes back what it showed once a wake is dealt with, by any route.
// It is told of every settled wake, whether it was given that wake or not.
type Withdrawer interface {
	Withdraw(ctx context.Context, wakeID string, settled fleet.Settlement)
}

// Listener runs beside the relay until ctx ends, to poll for answers or send heartbeats.
type Listener interface {
	Listen(ctx context.Context)
}

// Relay is what a destination may ask of the relay.
type Relay interface {
	// Answer is `wakerelay answer`; by names the channel and the person for the journal.
	// Its error reads well to the sender, and may wrap fleet.ErrSettled or fleet.ErrUnconfirmed.
	Answer(ctx context.Context, wakeID string, reply fleet.Reply, by string) error
	// Agents lists the agents now, those that ended lately included.
	Agents() []fleet.Agent
	// Type is `wakerelay send AGENT type TEXT`. Its error may wrap fleet.ErrNotNow.
	Type(ctx context.Context, agent, text, by string) error
	// Keep runs a task in the background. The relay stays for it, also when the config changes. Its ctx ends when the relay is stopped.
	Keep(task func(ctx context.Context))
}

// Setup is what a destination is made from. Making one contacts nothing and cannot fail.
type Setup struct {
	Name string
	registry.Destination
	Config *registry.Config
	Dirs   paths.Dirs
	// Relay is nil when a command, such as `doctor`, makes the destination.
	Relay Relay
	Log   logfile.Log
	// Programs says which environment variables belong to an agent, and must not reach a command.
	Programs program.List
}
