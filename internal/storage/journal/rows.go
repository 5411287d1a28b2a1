package journal

import (
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

// Entry is a stored wake.
type Entry struct {
	Seq int64
	// Routed is its place among routed wakes, or 0 with the reason in NotRouted.
	Routed    int64
	NotRouted string
	Unplanned bool
	Filtered  []fleet.Filtered
	Settled   *fleet.Settlement
	// Origin is kept only for a wake that may be delivered.
	Origin *spool.Origin
	Wake   wake.Wake
}

// Delivery is a fleet.Delivery of the wake at Seq.
type Delivery struct {
	fleet.Delivery
	Seq int64
	// FirstDue is where latency and the give-up time count from.
	FirstDue time.Time
}

// Queued is a pending or failed delivery, with what the relay needs to queue it.
type Queued struct {
	Delivery
	ID, Handle string
}

// Agent is a fleet.Agent with what the relay must remember about it.
type Agent struct {
	fleet.Agent
	Life
	// Base is the state of the main thread, under any open prompt.
	Base    wake.State `json:"base"`
	Prompts []Prompt   `json:"prompts,omitempty"`
	// Unattended are the routed wakes that a new prompt will settle.
	Unattended []string `json:"unattended,omitempty"`
	// LastAnswer is the summary of the last finished turn. It becomes LastLine again when a later wake is no longer true.
	LastAnswer string `json:"last_answer,omitempty"`
	// TurnWake ended the last turn, if no new one has begun. NoIdle is why its idle notice is not to be routed.
	TurnWake string `json:"turn_wake,omitempty"`
	NoIdle   string `json:"no_idle,omitempty"`
	// Held is a Stop that waits for subagents, and Stalled the wake about the present silence.
	Held    string `json:"held,omitempty"`
	Stalled string `json:"stalled,omitempty"`
	// Inferred is the last interruption or error that the watchdog found before any event told of it.
	Inferred string `json:"inferred,omitempty"`
	// Deciding is a Stop whose hook waits for the orchestrator.
	Deciding string `json:"deciding,omitempty"`
	// TurnBegan and TurnOffset place the turn in time and in the transcript.
	TurnBegan  time.Time `json:"turn_began,omitzero"`
	TurnOffset int64     `json:"turn_offset,omitempty"`
	// Name is the agent_id that `wakerelay name` has set, and OwnName the one that the agent would have without that.
	Name    string `json:"name,omitempty"`
	OwnName string `json:"own_name,omitempty"`
	// NextTask is a prompt that was queued during the turn.
	NextTask string `json:"next_task,omitempty"`
	// Sends are the texts that were typed into the agent, until their turn has ended.
	Sends []Send `json:"sends,omitempty"`
	// Answers have gone out to the agent, and their senders have yet to learn whether it has them.
	Answers []Answer `json:"answers,omitempty"`
	// Unexplained is the last prompt that went from the screen, until an event shows whether it was allowed.
	Unexplained *Unexplained `json:"unexplained,omitempty"`
	// Former are its session ids before /clear; Continues is true between a session's end and the next one's start.
	Former    []string `json:"former,omitempty"`
	Continues bool     `json:"continues,omitempty"`
	// Ended is the last session whose end was told.
	Ended string `json:"ended,omitempty"`
	// Trouble is what recovery remembers since the last finished turn.
	Trouble Trouble `json:"trouble,omitzero"`
	// Streaks has an entry for each of its threads whose last tool call failed.
	Streaks []Streak `json:"streaks,omitempty"`
}

// Watched is true while something may have to be told about the agent with no event from it.
func (a *Agent) Watched() bool {
	return a.Held != "" || a.EndInDoubt || a.Recovery.InHand() || a.State != wake.StateTerminated &&
		(a.Origin.Process.PID != 0 || len(a.Prompts) > 0 || a.Base == wake.StateWorking && a.Stalled == "")
}

// Send is text that was typed into an agent. ID is the wake that records it.
type Send struct {
	ID    string    `json:"id"`
	Stage SendStage `json:"stage"`
}

// SendStage is how far a Send has come.
type SendStage string

// The stages.
const (
	SendTyped   SendStage = "typed"
	SendQueued  SendStage = "queued"
	SendRunning SendStage = "running"
)

// Answer is how far an answer has come, and what has been heard since. It lets the next relay go on where one was killed.
type Answer struct {
	ID string `json:"id"`
	// Prompt, Repeats and Offset are those of the prompt, which may have been closed since.
	Prompt  string   `json:"prompt"`
	Repeats []string `json:"repeats,omitempty"`
	Offset  int64    `json:"offset,omitempty"`
	// Stage is stored At this time, just before the step that it names.
	Stage AnswerStage `json:"stage"`
	At    time.Time   `json:"at"`
	// Shown is true when the dialog was on the screen just before the answer went out.
	Shown bool `json:"shown,omitempty"`
	// Taken is true once the waiting hook has handed the answer to the client, or the dialog has gone soon after its keys.
	Taken bool `json:"taken,omitempty"`
	// Ended is how the prompt ended, and Chosen is what the client recorded for each question.
	Ended  spool.How `json:"ended,omitempty"`
	Chosen []string  `json:"chosen,omitempty"`
	// Followed is true once the agent has reported a new instruction.
	Followed bool `json:"followed,omitempty"`
}

// AnswerStage is a step of an Answer that must not be made twice.
type AnswerStage string

// The stages.
const (
	// AnswerPosted is a letter in the prompt's mailbox.
	AnswerPosted AnswerStage = "posted"
	// AnswerKeyed is the first key at the dialog, or the call of the program's server.
	AnswerKeyed AnswerStage = "keyed"
	// AnswerReasonOwed is AnswerKeyed for a denial whose reason is to follow as an instruction. AnswerReasonSent is the Enter for that.
	AnswerReasonOwed AnswerStage = "reason_owed"
	AnswerReasonSent AnswerStage = "reason_sent"
)

// Unexplained is a settled prompt whose outcome is not known yet.
type Unexplained struct {
	ID      string           `json:"id"`
	Settled fleet.Settlement `json:"settled"`
}

// Prompt is an open dialog.
type Prompt struct {
	ID      string     `json:"id"`
	Repeats []string   `json:"repeats,omitempty"`
	State   wake.State `json:"state"`
	At      time.Time  `json:"at"`
	Actions []string   `json:"actions,omitempty"`
	// Mailbox, Remembers and Offset are as in its event.
	Mailbox   bool  `json:"mailbox,omitempty"`
	Remembers bool  `json:"remembers,omitempty"`
	Offset    int64 `json:"offset,omitempty"`
	// Muted is the mute that keeps the prompt from being routed, to everyone or to people.
	Muted *fleet.Mute `json:"muted,omitempty"`
	// Seen is true once the dialog was on the screen.
	Seen bool `json:"seen,omitempty"`
	// Posted is an answer that the hook has yet to take; Keyed is who last pressed keys at the dialog.
	Posted *fleet.Settlement `json:"posted,omitempty"`
	Keyed  *fleet.Settlement `json:"keyed,omitempty"`
}

// Destination is a destination's counts, and the limits that must survive a restart.
type Destination struct {
	Sent           int   `json:"sent"`
	TotalLatencyMS int64 `json:"total_latency_ms"`
	// Problem is from the last attempt, unless that succeeded.
	Problem string `json:"problem,omitempty"`
	// HaltedUnder is the stamp of the config under which the destination was stopped.
	HaltedUnder string    `json:"halted_under,omitempty"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
	// PausedUnder is the fingerprint of the destination's table when the service asked for the pause.
	PausedUnder string      `json:"paused_under,omitempty"`
	Reminders   []*Reminder `json:"reminders,omitempty"`
	// Attempts are those of the last minute, for the rate limit.
	Attempts []time.Time         `json:"attempts,omitempty"`
	Breakers map[string]*Breaker `json:"breakers,omitempty"`
}

// Breaker is the circuit breaker of one lane that has been failing.
type Breaker struct {
	Failures  int       `json:"failures"`
	Successes int       `json:"successes,omitempty"`
	ProbeAt   time.Time `json:"probe_at,omitzero"`
	// Culprit is the agent that all the failures came from, if there is one.
	Culprit string `json:"culprit,omitempty"`
}
