package agents

import (
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/wake"
)

// Halted is a client that waits in a menu after an error. Its event for the error comes only once the turn is given up there.
type Halted struct {
	ID     string
	Halt   program.Halt
	Screen []string
}

func (e Halted) apply(s *step) {
	if s.Base != wake.StateWorking {
		return
	}
	s.endStall()
	s.Base, s.Inferred = wake.StateError, e.ID
	s.announce(wake.Wake{ID: e.ID, Trigger: wake.TriggerAPIError, Status: e.Halt.Status, Message: e.Halt.Message, ResetsAt: e.Halt.ResetsAt, PaneDelta: e.Screen})
}
