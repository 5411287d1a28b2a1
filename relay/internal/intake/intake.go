// Package intake is the part of the relay that brings news in: events from the spool, changes to the config,
// and what the watchdog finds by looking at processes, panes and transcripts. It hands on whole events, in order.
//
// Its methods take the relay's lock themselves, unless they say otherwise.
package intake

import (
	"runtime/debug"
	"slices"
	"sync"

	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/relay/internal/core"
)

// Intake feeds one relay.
type Intake struct {
	state *core.State
	// configure puts a good config in force.
	configure func(config *registry.Config, stamp string)
	// promptOpened tells the watchdog to look for a new dialog.
	promptOpened chan struct{}
	lives        lives

	// reading lets one goroutine at a time read the spool and the config. It guards configStamp.
	reading     sync.Mutex
	configStamp string

	// The fields below are under the relay's lock.

	// stuck holds the spool files that cannot be read or removed, with the cause.
	stuck map[string]string
	// configAway says why the config file is not in force, while it is missing or empty.
	configAway string
	looks      map[string]look
}

// New reads nothing yet.
func New(state *core.State, configure func(config *registry.Config, stamp string)) *Intake {
	return &Intake{state: state, configure: configure, promptOpened: make(chan struct{}, 1), stuck: map[string]string{}, looks: map[string]look{}}
}

// Problems are for the user to mend. It needs the lock.
func (in *Intake) Problems() (problems []string) {
	for path, cause := range in.stuck {
		problems = append(problems, path+": "+cause)
	}
	slices.Sort(problems)
	if in.configAway != "" {
		problems = append(problems, in.configAway)
	}
	return problems
}

// HasWork is true while stored wakes wait for a config file that is away. It needs the lock.
func (in *Intake) HasWork() bool { return in.configAway != "" && in.state.Config == nil }

// Forget drops what is kept about an agent that is no longer listed. It needs the lock.
func (in *Intake) Forget(handle string) {
	delete(in.looks, handle)
	in.lives.screens.Delete(handle)
}

// Between runs do while neither the spool nor the config is being read.
func (in *Intake) Between(do func()) {
	in.reading.Lock()
	defer in.reading.Unlock()
	do()
}

// survive is false if do has panicked. What one agent has written stays on the disk, so a fault that it brings out
// would otherwise end every later relay too, and hold up all other agents' wakes.
func (in *Intake) survive(doing string, do func()) (ok bool) {
	defer func() {
		if cause := recover(); cause != nil {
			in.state.Log.Printf("panic while %s: %v %s", doing, cause, debug.Stack())
		}
	}()
	do()
	return true
}
