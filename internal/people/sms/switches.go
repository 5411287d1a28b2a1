package sms

import (
	"maps"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	keepSwitches = 180 * 24 * time.Hour
	// MaxDescription is tocsin's limit.
	MaxDescription = 100
)

// Keys holds the keys that every SMS destination has.
type Keys struct {
	remote.Service
	// AutoStart = false texts only about agents for which `sms start` was run.
	AutoStart *bool `toml:"auto_start"`
}

// CheckSMS checks the keys, and refuses those that would promise a safety that no SMS destination has.
func (k *Keys) CheckSMS(report *registry.Report) {
	k.CheckService(report, remote.ParseSecureAddress)
	report.Forbid("allowed_users", remote.NoAllowedUsers)
	report.Forbid("signing_secret", remote.NoSigningSecret)
}

// Switch is what `sms start` or `sms stop` last said for an agent.
type Switch struct {
	On          bool      `json:"on"`
	Description string    `json:"description,omitempty"`
	Set         time.Time `json:"set,omitzero"`
}

// Switches are one destination's, by handle.
type Switches struct {
	store       remote.Store[map[string]Switch]
	destination registry.Destination
	keys        Keys
}

// NewSwitches opens nothing yet.
func NewSwitches(setup delivery.Setup, keys Keys) Switches {
	return Switches{remote.NewStore[map[string]Switch](setup, "switches"), setup.Destination, keys}
}

// Set switches an agent.
func (s Switches) Set(handle string, on bool, description string) error {
	return s.store.Set(func(all *map[string]Switch) {
		if *all == nil {
			*all = map[string]Switch{}
		}
		maps.DeleteFunc(*all, func(_ string, old Switch) bool { return time.Since(old.Set) > keepSwitches })
		(*all)[handle] = Switch{on, plain.Clip(plain.Line(remote.Mask(description)), MaxDescription), time.Now()}
	})
}

// Of is an agent's switch, which follows auto_start until it is set.
func (s Switches) Of(handle string) Switch {
	all, _ := s.store.Read() // a file that cannot be read is reported by the next Set
	if set, ok := all[handle]; ok {
		return set
	}
	return Switch{On: s.keys.AutoStart == nil || *s.keys.AutoStart}
}

// Name is what texts call an agent: its description, unless detail hides that, else its label.
func (s Switches) Name(session wake.Session) string {
	if description := s.Of(session.Handle).Description; description != "" && s.keys.Detail != remote.DetailMinimal {
		return description
	}
	return plain.Clip(remote.Mask(session.Label), MaxDescription)
}

// Decline says why a wake is not texted, or nothing.
func (s Switches) Decline(w wake.Wake) (reason string) {
	switch {
	case KindOf(w) == Other && !s.destination.Names(&w):
		return "only done, waiting and blocking errors are texted"
	case w.Session.Handle != "" && !s.Of(w.Session.Handle).On:
		return "texting is off for this agent; `wakerelay sms start` switches it on"
	}
	return ""
}

// Covers is true for a living agent that the destination's `agents` let through.
func (s Switches) Covers(agent fleet.Agent) bool {
	filter := registry.Destination{Agents: s.destination.Agents}
	return agent.State != wake.StateTerminated && filter.Accepts(&wake.Wake{Session: agent.Session})
}

// List is the switch of each agent that the destination covers.
func (s Switches) List(agents []fleet.Agent) []Agent {
	listed := []Agent{}
	for _, agent := range agents {
		if s.Covers(agent) {
			listed = append(listed, Agent{agent.Handle, agent.AgentID, s.Of(agent.Handle)})
		}
	}
	return listed
}
