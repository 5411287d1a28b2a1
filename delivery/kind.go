package delivery

import (
	"context"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/registry"
)

// Kind is one kind of destination. Only Type and NewConfig are required.
type Kind struct {
	// Type is the value of `type` that chooses the kind.
	Type string
	// NewConfig returns a pointer to a new struct, whose fields with toml tags are the kind's own keys.
	NewConfig func() Config
	// Default gives a user who configured no destination of this kind one that is named after it.
	Default bool
	// Advice says what to write in place of each word, in lower case, that people take for a type.
	Advice map[string]string
	// Resume takes over what an earlier relay left running. It is called once when a relay starts, whatever the config says.
	Resume func(dirs paths.Dirs, relay Relay)
	// Checks are what `doctor` finds out about this machine for the kind.
	Checks []Check
}

// Config is a kind's own keys of one destination.
type Config interface {
	registry.Keys
	// New makes the destination. It contacts nothing and cannot fail.
	New(setup Setup) Destination
}

// Kinds lists the kinds that a program has.
type Kinds []Kind

// Load is registry.Load with these kinds.
func (k Kinds) Load(file string) (*registry.Config, error) {
	return registry.Load(file, k.forRegistry()...)
}

// Parse is registry.Parse with these kinds.
func (k Kinds) Parse(name string, data []byte) (*registry.Config, error) {
	return registry.Parse(name, data, k.forRegistry()...)
}

// Resume lets each kind take over what an earlier relay left running.
func (k Kinds) Resume(dirs paths.Dirs, relay Relay) {
	for _, kind := range k {
		if kind.Resume != nil {
			kind.Resume(dirs, relay)
		}
	}
}

func (k Kinds) forRegistry() []registry.Kind {
	kinds := make([]registry.Kind, len(k))
	for i, kind := range k {
		kinds[i] = registry.Kind{Type: kind.Type, Default: kind.Default, Advice: kind.Advice, NewKeys: func() registry.Keys { return kind.NewConfig() }}
	}
	return kinds
}

// New makes a destination of a config that Kinds.Load or Kinds.Parse has read. It is nil when the destination's type names no kind.
func New(setup Setup) Destination {
	if config, ok := setup.Keys.(Config); ok {
		return config.New(setup)
	}
	return nil
}

// Finding is something that `doctor` reports. Without a Remedy it says that all is well.
type Finding struct {
	Summary string
	Remedy  string
	// Problem is true when wakes will not arrive. Otherwise a finding with a remedy is a warning.
	Problem bool
}

// Check is one line of `doctor`. Run is given the enabled destinations of its kind, and alerts nobody.
type Check struct {
	Name string
	Run  func(ctx context.Context, enabled []Setup) Finding
}

// Examiner is a destination that can tell `doctor` what would keep wakes from arriving. It delivers nothing.
type Examiner interface {
	Examine(ctx context.Context, agents []fleet.Agent) []Finding
}
