// Package session stores what the hooks of one session in one client tell each other, under a lock of their own.
package session

import (
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// Format is the version of a session's files.
const Format = 1

// State is what a session's hooks remember. Times are Unix milliseconds.
//
// easyjson:json
type State struct {
	Format int       `json:"format"`
	Folder string    `json:"folder"`
	Pane   *pane.Ref `json:"pane,omitempty"`
	// Client is the process whose state this is. The first release left it out.
	Client proc.ID `json:"client,omitzero"`
	// Home is the multiplexer's session in which the agent was first seen, and Name the one that its environment gave it.
	Home string `json:"home,omitempty"`
	Name string `json:"name,omitempty"`
	// Naming spares the frequent events a reading of the config.
	Naming Naming `json:"naming,omitzero"`
	// Viewer is the process in the pane, if the conversation has moved from there to this client. Its own state is then Moved.
	Viewer proc.ID `json:"viewer,omitzero"`
	Moved  bool    `json:"moved,omitempty"`
	// Interactive is the client, once it has been seen with a terminal.
	Interactive proc.ID       `json:"interactive,omitzero"`
	Started     int64         `json:"started"`
	Totals      wake.Activity `json:"totals"`
	LastID      string        `json:"last_id"`
	Turn        Turn          `json:"turn"`
	End         End           `json:"stop"`
	// WindowSize serves the events outside a turn, whose payloads have none.
	WindowSize int `json:"window_size,omitempty"`
	// Compaction is "manual" or "auto", as the last compaction was.
	Compaction string `json:"compaction,omitempty"`
	// Prompts stay until an event shows how they ended; their mailboxes say which are still open.
	Prompts     []Prompt `json:"prompts,omitempty"`
	PromptCount int      `json:"prompt_count,omitempty"`
	PromptedAt  int64    `json:"prompted_at,omitempty"`
	Seen        []Seen   `json:"seen"`
}

// Naming is what the config makes of an agent. Key sums up all that it was worked out from.
type Naming struct {
	Key      string            `json:"key"`
	AgentID  string            `json:"agent_id"`
	Settings registry.Settings `json:"settings"`
}

// Turn is about the newest prompt that was submitted.
type Turn struct {
	Number    int    `json:"number"`
	ID        string `json:"prompt_id,omitempty"`
	PromptSum string `json:"prompt_sum,omitempty"`
	// Offset is the transcript's size when the prompt was submitted.
	Offset   int64 `json:"offset,omitempty"`
	Began    int64 `json:"began,omitempty"`
	Steps    int   `json:"steps,omitempty"`
	Denials  int   `json:"denials,omitempty"`
	IdleTold bool  `json:"idle_told,omitempty"`
	// Queued is true for a prompt that came during the turn, until a tool's result takes it along.
	Queued bool `json:"queued,omitempty"`
}

// End is about the last end of a turn.
type End struct {
	At int64 `json:"at,omitempty"`
	// Final names the record of its answer; Missed is true when that was not yet written.
	Final  string `json:"final,omitempty"`
	Missed bool   `json:"missed,omitempty"`
}

// Prompt is a dialog that was opened. Its Tool is empty if the program did not say what it is about.
type Prompt struct {
	ID       string `json:"id"`
	Tool     string `json:"tool,omitempty"`
	Subagent string `json:"subagent,omitempty"`
	CallID   string `json:"call_id,omitempty"`
	// Sum is over the whole input, and Subject over the part that cannot be amended.
	Sum       string  `json:"sum,omitempty"`
	Subject   string  `json:"subject,omitempty"`
	Requested int64   `json:"requested,omitempty"`
	Waiter    proc.ID `json:"waiter,omitzero"`
}

// Seen is an event that was stored lately, by which its twin is known.
type Seen struct {
	Key string `json:"key"`
	ID  string `json:"id"`
	At  int64  `json:"at"`
}
