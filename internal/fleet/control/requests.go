// Package control is the protocol on the relay's private socket: JSON over HTTP, one path for each call.
// Any connection, even an empty one, also makes the relay read the spool.
package control

import (
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/discover"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// Call names a path and its request and response types, for both sides.
type Call[Request, Response any] string

// The calls.
const (
	// Sync returns once all that is in the spool is in the journal.
	Sync Call[SyncRequest, Synced] = "/sync"
	// Changed returns once the journal differs from the given revision.
	Changed Call[Revision, Revision]       = "/changed"
	Answer  Call[AnswerRequest, Nothing]   = "/answer"
	Send    Call[SendRequest, SendResult]  = "/send"
	Ack     Call[AckRequest, Nothing]      = "/ack"
	Mute    Call[MuteRequest, fleet.Agent] = "/mute"
	Name    Call[NameRequest, fleet.Agent] = "/name"
	Retry   Call[RetryRequest, int]        = "/retry"
	Test    Call[TestRequest, []Tested]    = "/test"
	// Notify returns the id of the wake that it made.
	Notify Call[NotifyRequest, string] = "/notify"
	// Stop returns the process that is about to end.
	Stop Call[Nothing, proc.ID] = "/stop"
)

// Nothing is an empty request or response.
type Nothing struct{}

// Revision changes whenever the journal does.
type Revision int64

// SyncRequest asks, with Agents, for a look at each agent's process, transcript and open dialog too.
type SyncRequest struct {
	Agents bool `json:"agents,omitempty"`
	// Places asks for a search for agents that no hook has spoken for, in these multiplexers too.
	Places []discover.Place `json:"places,omitempty"`
	// Damage is a reader's report that the journal is corrupt, in a part that the relay may never read.
	Damage string `json:"damage,omitempty"`
}

// Synced describes the relay that answered.
type Synced struct {
	PID      int      `json:"pid"`
	Version  string   `json:"version"`
	Revision Revision `json:"revision"`
	Problems []string `json:"problems,omitempty"`
	// Destinations has the type of each destination that the relay delivers to, by its name. The config file may differ.
	Destinations map[string]string `json:"destinations,omitzero"`
}

// Caller lets the relay refuse an agent that acts on itself. Client.Answer and Client.Send fill it in.
type Caller struct {
	PID       int    `json:"pid,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	// Pane tells a session id that is the caller's own from one that a multiplexer handed on.
	Pane string `json:"pane,omitempty"`
}

// AnswerRequest settles the prompt of wake ID. By is for the journal, as in wake.Actor.
type AnswerRequest struct {
	ID     string      `json:"id"`
	Reply  fleet.Reply `json:"reply"`
	By     string      `json:"by"`
	Note   string      `json:"note,omitempty"`
	Caller Caller      `json:"caller"`
	// AnswerID tells this answer from every other, even an equal one. Again is true when an earlier call may have
	// carried it out, wholly or in part. SeeThrough sets both.
	AnswerID string `json:"answer_id,omitempty"`
	Again    bool   `json:"again,omitempty"`
}

// SendRequest drives an agent's pane. Text is the argument of type, choose and clear_then.
type SendRequest struct {
	Agent string `json:"agent"`
	Verb  string `json:"verb"`
	Text  string `json:"text,omitempty"`
	// Raw allows text that starts with "!".
	Raw bool `json:"raw,omitempty"`
	// Prompt is the id of the permission or plan that choose, enter or submit is meant for.
	Prompt string `json:"prompt,omitempty"`
	By     string `json:"by"`
	Note   string `json:"note,omitempty"`
	Caller Caller `json:"caller"`
}

// SendResult says what became of a send.
type SendResult struct {
	Handle string `json:"handle"`
	// ID is the wake that records the send. The wakes that end or block its turn list it in their ReplyTo.
	ID string `json:"id,omitempty"`
	// Outcome is set for the verbs that type text.
	Outcome SendOutcome `json:"outcome,omitempty"`
	// Lines is the screen, for a snapshot.
	Lines []string `json:"lines,omitempty"`
}

// SendOutcome is what an agent did with the text that it was sent.
type SendOutcome string

// The outcomes.
const (
	// Taken is text that has begun a turn.
	Taken SendOutcome = "taken"
	// Queued is text that waits for the agent, which is in the middle of a turn.
	Queued SendOutcome = "queued"
	// Ran is a command of the agent's program, which has begun no turn so far.
	Ran SendOutcome = "ran"
)

// NameRequest sets an agent's agent_id. An empty Name gives it back the one that it would have had.
type NameRequest struct {
	Agent string `json:"agent"`
	Name  string `json:"name"`
}

// AckRequest marks a wake as dealt with.
type AckRequest struct {
	ID   string `json:"id"`
	By   string `json:"by"`
	Note string `json:"note,omitempty"`
}

// MuteRequest mutes for a time, for a number of turns, or with neither until Off.
type MuteRequest struct {
	Agent string        `json:"agent"`
	For   time.Duration `json:"for,omitempty"`
	Turns int           `json:"turns,omitempty"`
	Off   bool          `json:"off,omitempty"`
	// People leaves orchestrators hearing.
	People bool `json:"people,omitempty"`
}

// RetryRequest resends failed deliveries; an empty field fits all. The response counts them.
type RetryRequest struct {
	ID          string `json:"id,omitempty"`
	Destination string `json:"destination,omitempty"`
}

// TestRequest sends a sample to one destination, or to all. Env is spool.DisplayEnv of the caller.
type TestRequest struct {
	Destination string            `json:"destination,omitempty"`
	Env         map[string]string `json:"env,omitempty"`
}

// Tested is one destination's outcome: sent, skipped, pending (worth another try) or failed.
type Tested struct {
	Destination string              `json:"destination"`
	State       fleet.DeliveryState `json:"state"`
	Detail      string              `json:"detail,omitempty"`
}

// NotifyRequest is a message for people, about Agent if that is set.
type NotifyRequest struct {
	Text  string            `json:"text"`
	Agent string            `json:"agent,omitempty"`
	Env   map[string]string `json:"env,omitempty"`
}
