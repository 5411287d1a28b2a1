package journal

import (
	"github.com/wakerelay/wakerelay/wake"
)

// Trouble is what recovery remembers about an agent.
type Trouble struct {
	// Wake and Status are those of the newest limit, error or crash.
	Wake   string      `json:"wake,omitempty"`
	Status wake.Status `json:"status,omitempty"`
	// Tries counts the tries, by the status that they were to mend.
	Tries map[wake.Status]int `json:"tries,omitempty"`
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
