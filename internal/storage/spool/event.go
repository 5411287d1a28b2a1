// Package spool is the hand-over from hooks to the relay: one file for each event.
package spool

import (
	"encoding/binary"
	"math/rand/v2"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/wakerelay/wakerelay/wake"
)

// Format is the version of an event's file.
const Format = 1

// Event is a wake, or with a Signal and no trigger, news about an agent that is no wake.
// The relay adds the handle, the label and the actions, and an empty state means "as it was".
//
// easyjson:json
type Event struct {
	Format int       `json:"format"`
	Wake   wake.Wake `json:"wake"`
	Origin Origin    `json:"origin"`
	Signal Signal    `json:"signal,omitempty"`
	// Cause is why a session began or ended, where the relay needs to know. Wake.Message has the program's own word.
	Cause Cause `json:"cause,omitempty"`
	// Noise is why the wake is not routed by default.
	Noise string `json:"noise,omitempty"`
	// Held marks a turn that ended while subagents run, to be routed if nothing follows it.
	Held bool `json:"held,omitempty"`
	// Mailbox is true when a hook waits, or soon will, for an answer to this wake.
	Mailbox bool `json:"mailbox,omitempty"`
	// Remembers is true when "always" is an answer to this wake.
	Remembers bool `json:"remembers,omitempty"`
	// Closes lists the prompts that this event shows to be over.
	Closes []Closure `json:"closes,omitempty"`
	// About is the wake that a SignalTaken concerns.
	About string `json:"about,omitempty"`
	// Lag is set when the transcript was behind the event.
	Lag *Lag `json:"lag,omitempty"`
	// FailedCall is set for a tool call that failed. It is a hash, which is the same for calls that do the same.
	FailedCall string `json:"failed_call,omitempty"`
	// Offset is the transcript's size at the event.
	Offset int64 `json:"offset,omitempty"`
}

// Durable is false for tool use and signals. They are the bulk of events and wake nobody,
// so they skip the sync: a crash cannot lose them, but a power cut can.
func (e *Event) Durable() bool { return e.Wake.Trigger != "" && e.Wake.Trigger != wake.TriggerToolUsed }

// Signal is news that is not a wake.
type Signal string

// The signals.
const (
	// SignalPrompted is a prompt from a person or an orchestrator.
	SignalPrompted Signal = "prompted"
	// SignalResumed is a turn that the client began itself.
	SignalResumed Signal = "resumed"
	// SignalTaken is a waiting hook that handed its answer to the client.
	SignalTaken Signal = "taken"
	// SignalChanged carries only a state or closures.
	SignalChanged Signal = "changed"
)

// Cause is a reason for a session to begin or end.
type Cause string

// The causes. The first five have the values that the first release wrote in Wake.Message only.
const (
	// Started is a client that has just been started, with a new conversation.
	Started Cause = "startup"
	// Cleared is an agent that goes on with a new, empty conversation.
	Cleared Cause = "clear"
	// Resumed is an agent that goes on with an earlier conversation.
	Resumed Cause = "resume"
	// Compacted is a conversation that goes on from its own summary.
	Compacted Cause = "compact"
	// Exited is an agent that someone ended with a command at its prompt.
	Exited Cause = "prompt_input_exit"
	// Opened is a new conversation, in a client that may have had another before.
	Opened Cause = "opened"
	// Unloaded is a conversation that its client has let go of. It is the agent's end only if the client then exits.
	Unloaded Cause = "unloaded"
)

// Closure says how a prompt ended.
type Closure struct {
	ID  string `json:"id"`
	How How    `json:"how"`
}

// How is the way in which a prompt ended.
type How string

// The ways.
const (
	// Ran is a tool that ran, so its prompt was approved or answered.
	Ran How = "ran"
	// Dismissed is Esc or No at the keyboard.
	Dismissed How = "dismissed"
	// Passed is an agent that went on without running the tool.
	Passed How = "passed"
	// Overtaken is a prompt that must be over, with no telling whether its tool runs.
	Overtaken How = "overtaken"
)

// Lag lets the relay finish a wake from the transcript, which the agent should not have to wait for.
type Lag struct {
	// PromptID finds the turn. An old client has none: its answer is the one made between Since and the event.
	PromptID   string    `json:"prompt_id,omitempty"`
	Since      time.Time `json:"since,omitzero"`
	WindowSize int       `json:"window_size"`
}

// NewID makes an id that sorts after previous, even if the clock has gone back.
func NewID(now time.Time, previous string) string {
	var id ulid.ULID
	_ = id.SetTime(ulid.Timestamp(now)) // fails only after the year 10889
	binary.BigEndian.PutUint16(id[6:], uint16(rand.Uint32()))
	binary.BigEndian.PutUint64(id[8:], rand.Uint64())
	if last, err := ulid.ParseStrict(previous); err == nil && id.Compare(last) <= 0 {
		_ = id.SetTime(last.Time() + 1)
	}
	return id.String()
}

func isID(text string) bool {
	id, err := ulid.ParseStrict(text)
	return err == nil && id.String() == text
}
