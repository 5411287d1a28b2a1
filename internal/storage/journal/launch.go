package journal

import (
	"database/sql"

	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// Launch is how and where an agent's client was started, as far as a restart needs to know. It holds no environment and no secret.
type Launch struct {
	// Process is the client that this describes. Boot tells it from a process of a later boot that has the same ID,
	// and is empty until the present client has been described.
	Process proc.ID `json:"process"`
	Boot    string  `json:"boot,omitempty"`
	// Pane is nil outside a multiplexer. Server is the multiplexer's process.
	Pane   *pane.Ref `json:"pane,omitempty"`
	Server proc.ID   `json:"server,omitzero"`
	Folder string    `json:"folder,omitempty"`
	// Executable, Args and LeftOut are those of a program.Invocation.
	Executable string   `json:"executable,omitempty"`
	Args       []string `json:"args,omitempty"`
	LeftOut    []string `json:"left_out,omitempty"`
	// ByStart is true for an agent that `start` has named.
	ByStart bool `json:"by_start,omitempty"`
}

// Life is what the relay remembers about an agent's start and end.
type Life struct {
	Launch Launch `json:"launch,omitzero"`
	// Blocked is the wake about the start-up dialog that the client waits at, and Dialog is what that asks.
	Blocked string `json:"blocked,omitempty"`
	Dialog  string `json:"dialog,omitempty"`
	// EndedBy is who has told the client to end.
	EndedBy string `json:"ended_by,omitempty"`
	// EndInDoubt is true after a session's end that nobody asked for, until it is known whether the machine or the multiplexer caused it.
	EndInDoubt bool `json:"end_in_doubt,omitempty"`
}

// Rebooted is true when the machine has been started again since the client was.
func (a *Agent) Rebooted() bool { return a.Launch.Boot != "" && a.Launch.Boot != proc.Boot() }

// Unsettled is true for an agent that has gone, and stays listed however long ago that was.
func (a *Agent) Unsettled() bool { return a.Lost() && !a.Attended || a.EndInDoubt }

// Gone is true when the agent's client is known to have ended.
func (a *Agent) Gone() bool { return a.Rebooted() || a.Origin.Process.Gone() }

// Former lists this host's agents that ended too long ago to be among Agents.
func (r *Reader) Former() ([]*Agent, error) {
	return collect(r, scanAgent, "SELECT body FROM agents WHERE ended > 0 AND instr(handle, '@') = 0")
}

// LastScreen is the newest of an agent's wakes that shows its pane. It is the zero wake if there is none.
func (r *Reader) LastScreen(handle string) (wake.Wake, error) {
	wakes, err := collect(r, func(rows *sql.Rows) (w wake.Wake, err error) {
		err = rows.Scan(asJSON(&w))
		return w, err
	}, `SELECT body FROM wakes WHERE handle = ? AND (json_array_length(body, '$.pane_delta') > 0 OR json_array_length(body, '$.pane_content') > 0)
		ORDER BY seq DESC LIMIT 1`, handle)
	if len(wakes) == 0 {
		return wake.Wake{}, err
	}
	return wakes[0], err
}
