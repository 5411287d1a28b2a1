package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/frontend/client"
)

// followsFrom is how many wakes a person sees before the new ones.
const followsFrom = 10

func (a *App) logCommand() *cobra.Command {
	var query client.LogQuery
	var since sinceFlag
	var triggers []string
	var last int
	var asJSON bool
	command := &cobra.Command{
		Use:   "log",
		Short: "List the wakes in the journal, oldest first",
		Long: `List the wakes in the journal, oldest first, with each send and what became of each prompt.
After the trigger come the agent's name, branch and folder. At a terminal, --follow starts at the last few.`,
		Example: `  wakerelay log --agent warden -n 20
  wakerelay log --since 22:00 --trigger permission_prompt,sent
  wakerelay log --grep 'git (push|reset)'
  wakerelay log --follow
  wakerelay log --json | jq -r .response`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			query.Since = since.at
			query.Triggers, err = client.ParseTriggers(triggers, true)
			switch _, wrongPattern := regexp.Compile(query.Grep); {
			case err != nil || wrongPattern != nil:
				return usageError{errors.Join(err, wrongPattern)}
			case last < 0:
				return usagef("-n is a number of wakes, from 0")
			case command.Flags().Changed("lines"):
				query.Last = &last
			case query.Follow && query.Since.IsZero() && a.atTerminal():
				query.Last = new(followsFrom)
			}
			out := bufio.NewWriter(a.Out)
			write := func(l client.Logged) error {
				if query.Follow {
					defer out.Flush()
				}
				if asJSON {
					return printJSON(out, l)
				}
				_, err := fmt.Fprintln(out, l.Line())
				return err
			}
			if query.Follow && !asJSON {
				query.Settled = write
			}
			err = a.client().Log(command.Context(), query, write)
			if query.Follow && errors.Is(err, context.Canceled) {
				return nil
			}
			return errors.Join(err, out.Flush())
		},
	}
	flags := command.Flags()
	flags.StringVar(&query.Agent, "agent", "", agentFlagHelp)
	flags.IntVarP(&last, "lines", "n", 0, "only the last `N` wakes that fit")
	flags.Var(&since, "since", "only wakes "+sinceFlagHelp)
	flags.StringSliceVar(&triggers, "trigger", nil, triggerFlagHelp)
	flags.StringVar(&query.Grep, "grep", "", "only wakes in which this regular `EXPRESSION` finds something said or done, in any letter case")
	flags.BoolVarP(&query.Follow, "follow", "f", false, "go on as new wakes come")
	flags.BoolVar(&asJSON, "json", false, "one wake a line")
	return command
}
