package program

import (
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/transcript"
)

// Observer reads what a client shows besides its events, such as a status file or its transcript. The relay uses it
// where events are silent or early. An adapter's Events may implement it, and then embeds Unobserved for what it lacks.
// Any of this evidence can be absent, and each zero result means that there is no telling.
type Observer interface {
	// Presence is asked of every agent every few seconds, so it must be cheap.
	Presence(client Observed) Presence
	// Ending is the mark of a turn that is over, if the transcript ends with one. It is asked only when that has grown.
	Ending(client Observed) Ending
	// Verdict is what other tools' hooks made of the first TurnBegan or TurnEnded at or after this time.
	Verdict(client Observed, on EventKind, at time.Time) Verdict
	// Hidden says why the client's pane shows something else than its conversation. No key is sent meanwhile.
	Hidden(client Observed) error
}

// Observed is the client that an Observer is asked about.
type Observed struct {
	SessionID string
	*spool.Origin
}

// Presence is what a client says that it is doing.
type Presence struct {
	Doing Doing
	Since time.Time
}

// Doing is the gist of a Presence.
type Doing int

const (
	// Resting is a client that waits for a prompt.
	Resting Doing = iota + 1
	// Working is a client that runs a turn, or waits for background work.
	Working
)

// Ending marks the end of a turn for which no event may come.
type Ending struct {
	transcript.Mark
	// Reason says what cut the turn short. Without one, the transcript's Turn has the answer or the failure.
	Reason string
	// Compacted marks the end of a compaction that a person asked for.
	Compacted bool
}

// Verdict is what became of an event after the program had run all of its hooks.
type Verdict struct {
	Ruling Ruling
	// Reason is the overruling hook's.
	Reason string
}

// Ruling is the gist of a Verdict.
type Ruling int

const (
	// Undecided is an event whose hooks still run.
	Undecided Ruling = iota + 1
	// Upheld is a prompt that was let through, or a turn that did end.
	Upheld
	// Overruled is a prompt that was refused, or a turn that went on.
	Overruled
)

// Unobserved is the Observer of a program that shows nothing besides its events.
type Unobserved struct{}

// Presence is unknown.
func (Unobserved) Presence(Observed) Presence { return Presence{} }

// Ending finds none.
func (Unobserved) Ending(Observed) Ending { return Ending{} }

// Verdict is unknown.
func (Unobserved) Verdict(Observed, EventKind, time.Time) Verdict { return Verdict{} }

// Hidden finds nothing in the way.
func (Unobserved) Hidden(Observed) error { return nil }

// Observer is never nil.
func (a Adapter) Observer() Observer {
	if observer, ok := a.Events.(Observer); ok {
		return observer
	}
	return Unobserved{}
}
