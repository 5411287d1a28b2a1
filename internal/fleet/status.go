package fleet

import (
	"errors"
	"time"

	"github.com/wakerelay/wakerelay/wake"
)

// ErrUnwritable is a full or read-only disk. Events wait until it is mended.
var ErrUnwritable = errors.New("the state folder cannot be written")

// Status is everything that `status` shows.
type Status struct {
	// RelayPID is 0 while no relay runs.
	RelayPID int `json:"relay_pid"`
	// RelayFrozen is true for a relay that does not answer. The rest is then as the journal last had it.
	RelayFrozen  bool          `json:"relay_frozen,omitempty"`
	Agents       []Agent       `json:"agents"`
	Destinations []Destination `json:"destinations"`
	// Cursors is nil unless the caller has asked for them.
	Cursors []Cursor `json:"cursors,omitzero"`
	// Problems are for the user to mend: a broken config, files set aside.
	Problems []string `json:"problems"`
}

// StateWord is how `status` and `top` name the agent's state to people.
func (a Agent) StateWord() string {
	switch state := a.State; {
	case a.Unreachable:
		return "unreachable"
	case state == wake.StateTerminated && a.Status == wake.StatusSessionLost:
		return "lost"
	case state == wake.StateTerminated:
		return "ended"
	case a.Unheard != "" && a.Unheard != Ready:
		return string(a.Unheard)
	case state == wake.StateAwaitingInput && a.Status == wake.StatusPlanReady:
		return "plan"
	case state == wake.StateAwaitingInput:
		return "question"
	case state == wake.StatePermission:
		return "permission"
	case state == wake.StateMenu:
		return "menu"
	case state == wake.StateError:
		return "error"
	case a.Status == wake.StatusStalled:
		return "stalled"
	case a.Status == wake.StatusLooping:
		return "looping"
	case state == wake.StateAnswerSubmitted:
		return "working"
	case state == wake.StateIdle && a.NeedsSomeone() && (a.Status == wake.StatusTaskComplete || a.Status == wake.StatusReviewComplete):
		return "done"
	case state == wake.StateIdle && a.NeedsSomeone() && a.Status == wake.StatusQuestion:
		return "question"
	}
	return string(a.State)
}

// Mark is "!" for an agent that needs someone, and otherwise a space.
func (a Agent) Mark() string {
	if a.NeedsSomeone() {
		return "!"
	}
	return " "
}

// Destination sums up the deliveries to one destination.
type Destination struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Sent    int    `json:"sent"`
	Failed  int    `json:"failed"`
	Pending int    `json:"pending"`
	// LatencyMS is the mean time from being due to being delivered.
	LatencyMS int64 `json:"latency_ms"`
	// PausedUntil is set while the destination has asked not to be tried.
	PausedUntil time.Time `json:"paused_until,omitzero"`
	// Problem says why it is not delivering, and the remedy where there is one.
	Problem string `json:"problem,omitempty"`
}

// DeliveryState is how far one wake has come to one destination.
type DeliveryState string

// The states of a delivery. Only Pending and Failed can still change.
const (
	Pending DeliveryState = "pending"
	Sent    DeliveryState = "sent"
	Failed  DeliveryState = "failed"
	// Withdrawn was dealt with before it was sent.
	Withdrawn DeliveryState = "withdrawn"
	// Skipped was held back by a rule, which Detail names.
	Skipped DeliveryState = "skipped"
)

// Delivery is one wake's way to one destination.
type Delivery struct {
	Destination string        `json:"destination"`
	State       DeliveryState `json:"state"`
	Attempts    int           `json:"attempts"`
	// At is when a pending delivery is next tried, or when it ended.
	At     time.Time `json:"at"`
	Detail string    `json:"detail,omitempty"`
}

// Filtered is a destination that one of its filters kept a wake from.
type Filtered struct {
	Destination string `json:"destination"`
	// Reason names the filter, by its key in the config.
	Reason string `json:"reason"`
}

// Record is a wake with all that became of it.
type Record struct {
	Wake wake.Wake `json:"wake"`
	// NotRouted says why the wake stayed in the journal: noise, muted, held.
	NotRouted  string      `json:"not_routed,omitempty"`
	Filtered   []Filtered  `json:"filtered,omitempty"`
	Settled    *Settlement `json:"settled,omitempty"`
	Deliveries []Delivery  `json:"deliveries"`
}
