package fleet

import "github.com/wakerelay/wakerelay/wake"

// Unheard is how far a client has come that no hook has spoken for. It is empty once one has.
type Unheard string

// The stages.
const (
	Starting Unheard = "starting"
	// Blocked is a client at a start-up dialog.
	Blocked Unheard = "blocked"
	// Ready is a client that takes input, and whose program sends no event before its first prompt.
	Ready Unheard = "ready"
	// NoHooks is a client whose hook should have run by now.
	NoHooks Unheard = "no hooks"
)

// IsStarting is true for a client that does not take input yet.
func (u Unheard) IsStarting() bool { return u == Starting || u == Blocked }

// NoHooksRemedy says what to do about an agent that runs without the hooks.
const NoHooksRemedy = "run `wakerelay register-hooks`, then exit the agent and start it again; `wakerelay doctor` finds other causes"

// Lost is true for an agent that is gone, though nobody ended it.
func (a Agent) Lost() bool {
	return a.State == wake.StateTerminated && a.Status == wake.StatusSessionLost
}
