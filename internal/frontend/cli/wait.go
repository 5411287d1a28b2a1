package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/frontend/client"
	"github.com/wakerelay/wakerelay/wake"
)

func (a *App) waitCommand() *cobra.Command {
	var wait client.Wait
	var output awaitFlags
	var triggers []string
	command := &cobra.Command{
		Use:   "wait",
		Short: "Block until the next wake, and print it",
		Long: `Block until the next wake, and print it. With a cursor none is missed between calls:
it moves only after the output. A new cursor starts an hour back. A timeout exits 3.`,
		Example: `  wakerelay wait --cursor boss --open --brief --max 20 --timeout 9m
  wakerelay wait --agent warden --trigger permission_prompt,plan_ready
  while wakerelay wait --cursor boss --json >wake.json; do handle wake.json; done
  wakerelay wait --after 01K…`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if wait.Triggers, err = client.ParseTriggers(triggers, wait.All); err != nil {
				return usageError{err}
			}
			if wait.Max < 1 || wait.Max > client.MaxBatch {
				return usagef("--max is from 1 to %d", client.MaxBatch)
			}
			separator := ""
			return output.within(command.Context(), func(ctx context.Context) error {
				return a.client().Next(ctx, wait, func(w wake.Wake) error {
					text, err := a.render(&output, w)
					if err == nil {
						_, err = io.WriteString(a.Out, separator+text)
					}
					if !output.brief && !output.json {
						separator = "\n"
					}
					return err
				})
			})
		},
	}
	flags := command.Flags()
	flags.StringVar(&wait.Agent, "agent", "", agentFlagHelp)
	flags.StringVar(&wait.After, "after", "", "the first wake after this `ID`")
	flags.StringVar(&wait.Cursor, "cursor", "", "go on from the position stored under `NAME`")
	flags.BoolVar(&wait.FromStart, "from-start", false, "begin at the oldest wake, where there is no stored position")
	flags.BoolVar(&wait.All, "all", false, "noise too, such as tool use")
	flags.BoolVar(&wait.Open, "open", false, "only wakes that nobody has dealt with, beginning with those that are open now")
	flags.StringSliceVar(&triggers, "trigger", nil, triggerFlagHelp)
	flags.IntVar(&wait.Max, "max", 1, "print up to `N` wakes, if so many are there")
	output.addTo(command)
	command.MarkFlagsMutuallyExclusive("after", "cursor")
	return command
}
