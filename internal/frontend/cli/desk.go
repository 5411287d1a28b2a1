package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/focus"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

func (a *App) deskCommands() []*cobra.Command {
	return []*cobra.Command{a.testCommand(), a.focusCommand(), a.soundsCommand()}
}

func (a *App) focusCommand() *cobra.Command {
	var next bool
	command := &cobra.Command{
		Use:   "focus AGENT | --next",
		Short: "Bring an agent's pane and its window to the front",
		Example: `  wakerelay focus warden
  wakerelay focus --next    # the agent that has waited longest for someone`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if next == (len(args) == 1) {
				return usagef("name an agent, or give --next")
			}
			status, err := a.client().Status(command.Context())
			if err != nil {
				return err
			}
			var agent fleet.Agent
			if next {
				agent, err = longestWaiting(slices.DeleteFunc(status.Agents, func(a fleet.Agent) bool { return names.IsRemote(a.Handle) }))
			} else {
				agent, err = fleet.Find(status.Agents, args[0])
			}
			if err != nil {
				return err
			}
			config, _ := a.config() // a mistake in it is no reason to leave an agent waiting
			if err := focus.Agent(command.Context(), agent.Origin, agent.Session, config); err != nil {
				return fmt.Errorf("%s: %w", agent.Handle, err)
			}
			_, err = fmt.Fprintln(a.Out, agent.Handle)
			return err
		},
	}
	command.Flags().BoolVar(&next, "next", false, "go to the agent that has waited longest")
	return command
}

func longestWaiting(agents []fleet.Agent) (fleet.Agent, error) {
	waiting := slices.DeleteFunc(slices.Clone(agents), func(agent fleet.Agent) bool { return !agent.NeedsSomeone() || agent.Headless })
	if len(waiting) == 0 {
		return fleet.Agent{}, errors.New("no agent is waiting for anyone")
	}
	return slices.MinFunc(waiting, func(a, b fleet.Agent) int { return a.Since.Compare(b.Since) }), nil
}

func (a *App) testCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "test [DESTINATION]",
		Short: "Send a sample to one destination, or to all, and print what became of it",
		Example: `  wakerelay test desktop
  wakerelay test --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			outcomes, err := a.client().Test(command.Context(), cmp.Or(args...))
			if err != nil {
				return err
			}
			if len(outcomes) == 0 {
				return errors.New("no destination is enabled")
			}
			var failed []string
			for _, outcome := range outcomes {
				if undelivered(outcome) {
					failed = append(failed, outcome.Destination)
				}
			}
			if asJSON {
				err = printJSON(a.Out, outcomes)
			} else {
				err = a.printTested(outcomes)
			}
			if len(failed) > 0 {
				return fmt.Errorf("the sample did not reach %s", strings.Join(failed, ", "))
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

// undelivered includes "pending", because a sample is not tried again.
func undelivered(outcome control.Tested) bool {
	return outcome.State == fleet.Failed || outcome.State == fleet.Pending
}

func (a *App) printTested(outcomes []control.Tested) error {
	table := tabwriter.NewWriter(a.Out, 0, 0, 2, ' ', 0)
	for _, outcome := range outcomes {
		if outcome.State == fleet.Pending {
			outcome.State = "failed for now"
		}
		fmt.Fprintln(table, strings.TrimSpace(fmt.Sprintf("%s\t%s\t%s", plain.Line(outcome.Destination), outcome.State, plain.Line(outcome.Detail))))
	}
	return table.Flush()
}
