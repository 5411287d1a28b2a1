package journal

import (
	"time"

	"github.com/wakerelay/wakerelay/wake"
)

// Trouble is what recovery remembers about an agent.
type Trouble struct {
	// Plan is nil when recovery has nothing in hand.
	Plan *Plan `json:"plan,omitempty"`
	// AfterRestart is the prompt that a lost agent is to get once it is back.
	AfterRestart *Plan `json:"after_restart,omitempty"`
	// Unplanned is trouble that came while the relay had no config, and so could not know whether to recover from it.
	Unplanned *Plan `json:"unplanned,omitempty"`
	// Tries counts the tries since the last finished turn, by the status that they were to mend.
	Tries map[wake.Status]int `json:"tries,omitempty"`
	// Lost is true from the agent's loss until it is back.
	Lost bool `json:"lost,omitempty"`
	// MidTurn is true when the agent was in a turn at the last moment that it lived.
	MidTurn bool `json:"mid_turn,omitempty"`
}

// Plan is recovery's next try.
type Plan struct {
	wake.Recovery
	// Wake is the limit, error or crash that the try is to mend. Cause and ResetsAt are that wake's status and time of reset.
	Wake     string      `json:"wake"`
	Cause    wake.Status `json:"cause"`
	ResetsAt time.Time   `json:"resets_at,omitzero"`
	// Counted is true once the try has begun, so that taking it up again does not count it twice.
	Counted bool `json:"counted,omitempty"`
	// Yielded is true once the try was put off for a client that meant to go on by itself.
	Yielded bool `json:"yielded,omitempty"`
	// Delays counts the other times that it was put off.
	Delays int `json:"delays,omitempty"`
}

// Streak is one tool call that has failed some times in a row.
type Streak struct {
	// Subagent is empty for the main thread.
	Subagent string `json:"subagent,omitempty"`
	Call     string `json:"call"`
	Failures int    `json:"failures"`
	// Told is the looping wake, once there is one.
	Told string `json:"told,omitempty"`
}

// Reminder is a wake that a destination with repeat_every is to get again, unless it is settled by then.
type Reminder struct {
	// Queued is the wake's first delivery.
	Queued
	// Last is when the destination last had the wake, or was spared it. Sent counts the reminders so far.
	Last time.Time `json:"last"`
	Sent int       `json:"sent,omitempty"`
	// Failed is true when the last attempt failed, so that the next comes sooner.
	Failed bool `json:"failed,omitempty"`
}
