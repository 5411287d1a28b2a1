package pane

import (
	"errors"
	"fmt"

	"github.com/wakerelay/wakerelay/internal/system/proc"
)

// Holds says why what is typed into the pane would not reach the agent, or nil. A tmux Ref must come from Capture.
func (r Ref) Holds(agent proc.ID) error {
	info, running := agent.Look()
	switch {
	case agent.PID == 0:
		return errors.New("the agent's process is not known, so there is no telling who would get the keys")
	case !running:
		return fmt.Errorf("pane %s no longer runs the agent: it has exited", r.ID)
	case !r.Shows(agent):
		return fmt.Errorf("pane %s does not run the agent, which has another terminal", r.ID)
	case !info.Foreground:
		return fmt.Errorf("the agent is suspended or in the background of pane %s", r.ID)
	}
	return nil
}

// Shows is true when the pane is a running agent's terminal. The variables do not prove that:
// an editor or a terminal window that was started from a pane inherits them.
func (r Ref) Shows(agent proc.ID) bool {
	root := 0
	for ancestor := range proc.Lineage(agent.PID) {
		if r.Kind == Zellij && isZellij(ancestor) {
			return sameTerminal(root, agent.PID)
		}
		if root = ancestor.PID; r.Kind == Tmux && root == r.PID {
			return sameTerminal(root, agent.PID)
		}
	}
	return false
}

func sameTerminal(a, b int) bool {
	first, second := terminalOf(a), terminalOf(b)
	return first == "" || second == "" || first == second
}
