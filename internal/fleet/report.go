package fleet

import (
	"fmt"
	"time"

	"github.com/wakerelay/wakerelay/wake"
)

// Report is what `report` shows: what each agent did since a time, and what still needs someone.
type Report struct {
	Since  time.Time     `json:"since"`
	Agents []AgentReport `json:"agents"`
	// Waiting has the longest wait first.
	Waiting []Waiting `json:"waiting"`
}

// AgentReport is one agent's figures.
type AgentReport struct {
	Handle    string `json:"handle"`
	AgentID   string `json:"agent_id"`
	GitBranch string `json:"git_branch,omitempty"`
	Folder    string `json:"folder,omitempty"`
	// Turns counts those that ended, whether with an answer, an error or an interruption.
	Turns int `json:"turns"`
	// WorkedMS is the time in turns, without WaitedMS: the time in which a prompt or a question had no answer.
	WorkedMS int64 `json:"worked_ms"`
	WaitedMS int64 `json:"waited_ms"`
	// Allowed and Denied count permissions and plans.
	Allowed int `json:"allowed"`
	Denied  int `json:"denied"`
	// Errors counts failures of the API, and deaths of the agent.
	Errors int `json:"errors"`
	// Now is the agent's StateWord.
	Now  string `json:"now"`
	Task string `json:"task,omitempty"`
}

// Waiting is a wake that nobody has dealt with.
type Waiting struct {
	ID       string      `json:"id"`
	Handle   string      `json:"handle"`
	AgentID  string      `json:"agent_id"`
	Status   wake.Status `json:"status"`
	WaitedMS int64       `json:"waited_ms"`
	Summary  string      `json:"summary"`
}

// Length is a duration in its two largest units, such as "4m05s" or "3h20m".
func Length(length time.Duration) string {
	const day = 24 * time.Hour
	switch length = max(length, 0).Round(time.Second); {
	case length < time.Minute:
		return fmt.Sprintf("%ds", length/time.Second)
	case length < time.Hour:
		return fmt.Sprintf("%dm%02ds", length/time.Minute, length%time.Minute/time.Second)
	case length < 2*day:
		return fmt.Sprintf("%dh%02dm", length/time.Hour, length%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%02dh", length/day, length%day/time.Hour)
}
