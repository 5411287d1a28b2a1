package agents

import (
	"fmt"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/wake"
)

// describeStall says for how long the agent has been silent, and what it waits for. tool is nil unless that is a tool.
func (s *step) describeStall(pending *program.Pending) (message string, tool *wake.Tool) {
	waited := s.now.Sub(s.Heard)
	message = fmt.Sprintf("No event for %s.", waited.Round(time.Second))
	switch {
	case pending == nil:
		return message, nil
	case pending.Tool == nil:
		return message + " It waits for the model.", nil
	case !pending.Since.IsZero():
		waited = max(s.now.Sub(pending.Since), 0)
	}
	tool = new(*pending.Tool)
	tool.DurationMS = waited.Milliseconds()
	message += fmt.Sprintf(" It has waited %s for the tool %s", waited.Round(time.Second), tool.Name)
	if tool.Summary != "" {
		message += " (" + tool.Summary + ")"
	}
	return message + ".", tool
}
