// Package command is the kind of destination that runs a program of the user's for each wake.
package command

import (
	"context"
	"strings"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/delivery/internal/child"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
)

// maxArgument is under Linux's limit for one argument. Stdin has the whole wake.
const maxArgument = 100 << 10

// Kind is type = "command". When a relay starts, it adopts the programs that any kind left running.
func Kind() delivery.Kind {
	return delivery.Kind{Type: "command", NewConfig: func() delivery.Config { return new(config) }, Resume: child.AdoptOrphans}
}

type config struct {
	// Command is the program and its arguments.
	Command []string `toml:"command"`
}

func (c *config) Check(report *registry.Report) {
	if len(c.Command) == 0 || c.Command[0] == "" {
		report.Add("command", `name the program and its arguments, such as ["my-orchestrator"]`)
		return
	}
	report.List("command", c.Command[:1])
}

func (c *config) New(setup delivery.Setup) delivery.Destination { return destination{setup, c.Command} }

type destination struct {
	setup delivery.Setup
	argv  []string
}

func (destination) Traits() delivery.Traits {
	return delivery.Traits{Concurrency: 1, Timeout: child.DefaultTimeout, Decides: true}
}

func (d destination) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	text := m.Render(d.setup.Destination)
	fill := strings.NewReplacer("{message}", plain.Clip(text, maxArgument), "{id}", m.Wake.ID, "{agent_id}", plain.Line(m.Wake.Session.AgentID))
	argv := []string{d.argv[0]}
	for _, argument := range d.argv[1:] {
		argv = append(argv, fill.Replace(argument))
	}
	reply, err := child.Run(ctx, d.setup, text, func(string) []string { return argv })
	if err != nil {
		return delivery.Result{Outcome: delivery.Again, Detail: err.Error()}
	}
	return delivery.Result{Outcome: delivery.Done, Instruction: child.Instruction(reply)}
}

func (d destination) Examine(context.Context, []fleet.Agent) []delivery.Finding {
	if len(d.argv) == 0 {
		return nil // that is reported as a mistake in the config
	}
	return child.Examine(d.argv)
}
