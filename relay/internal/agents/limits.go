package agents

import (
	"fmt"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/program"
)

// limits is what an agent's program does not let the relay do in its pane. The zero value lets it type, and answer permissions by keys.
type limits struct {
	noTyping, noClearing, noChoosing bool
	keysAnswerAll                    bool
}

// limitsOf follows from what the adapter states.
func limitsOf(adapter program.Adapter) limits {
	habits := adapter.Terminal.Habits()
	return limits{noTyping: !adapter.Can.Type, noClearing: habits.Clear == "", noChoosing: !adapter.Can.AnswerByKeys, keysAnswerAll: habits.KeysAnswerAll}
}

// Limited is the agent with the limits of its program.
func (a *Agent) Limited(programs program.List) *Agent {
	if a == nil {
		return nil
	}
	limited := *a
	limited.limits = limitsOf(programs.For(a.Program))
	return &limited
}

// CheckVerb says why the agent's program cannot take a verb of `send`.
func (a *Agent) CheckVerb(verb string) error {
	switch types := verb == fleet.VerbType || verb == fleet.VerbClearThen; {
	case types && a.limits.noTyping:
		return fmt.Errorf("%s runs %s, whose input box wakerelay cannot read: type in its pane", a.Handle, a.Program)
	case verb == fleet.VerbClearThen && a.limits.noClearing:
		return fmt.Errorf("%s runs %s, which has no command that clears the conversation", a.Handle, a.Program)
	case verb == fleet.VerbChoose && a.limits.noChoosing:
		return fmt.Errorf("%s runs %s, whose dialogs wakerelay cannot answer by keys: use `wakerelay answer`, or choose in its pane", a.Handle, a.Program)
	}
	return nil
}

// Controls is true when a verb of `send` goes through the program's server, because the agent has no pane.
func (a *Agent) Controls(verb string) bool {
	return a.Origin.Control != "" && (verb == fleet.VerbType || verb == fleet.VerbEsc)
}

// sends spells out those uses of `send` that can reach the agent.
func (a *Agent) sends(uses ...string) []string {
	actions := []string{}
	for _, use := range uses {
		if verb, _, _ := strings.Cut(use, " "); a.Controls(verb) || a.Origin.Pane != nil && a.CheckVerb(verb) == nil {
			actions = append(actions, "wakerelay send "+a.Handle+" "+use)
		}
	}
	return actions
}
