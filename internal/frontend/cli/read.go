package cli

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

func (a *App) readCommands() []*cobra.Command {
	return []*cobra.Command{a.statusCommand(), a.logCommand(), a.showCommand(), a.waitCommand(), a.reportCommand()}
}

func (a *App) showCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "show ID",
		Short:   "Show one wake, who dealt with it, and its deliveries",
		Long:    "Show one wake, who dealt with it, and its deliveries. The start of an ID will do, if no other has it.",
		Example: "  wakerelay show 01K…\n  wakerelay show 01K… --json | jq .deliveries",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			record, err := a.client().Show(command.Context(), args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.Out, record)
			}
			return printRecord(a.Out, record)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "as JSON")
	return command
}

func printRecord(out io.Writer, record fleet.Record) error {
	fmt.Fprintf(out, "%s\n[DELIVERIES]\n", record.Wake.Text(wake.TextOptions{}))
	if record.NotRouted != "" {
		fmt.Fprintln(out, "not routed:", record.NotRouted)
	} else if len(record.Deliveries)+len(record.Filtered) == 0 {
		fmt.Fprintln(out, "none: no destination asks for it")
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, d := range record.Deliveries {
		fmt.Fprintf(table, "%s\t%s\t%s\tattempts: %d\t%s\n", plain.Line(d.Destination), d.State, d.At.Local().Format(time.DateTime), d.Attempts, plain.Line(d.Detail))
	}
	for _, filtered := range record.Filtered {
		fmt.Fprintf(table, "%s\tfiltered\t%s\n", plain.Line(filtered.Destination), plain.Line(filtered.Reason))
	}
	if settled := record.Settled; settled != nil {
		fmt.Fprintf(table, "\n[SETTLED]\nby: %s\nat: %s\n", plain.Line(settled.By), settled.At.Local().Format(time.DateTime))
		if settled.Reply != nil {
			fmt.Fprintln(table, "answer:", plain.Line(settled.Reply.String()))
		}
		if prompt := record.Wake.Prompt; prompt != nil && settled.Outcome(prompt.Kind) != "" {
			fmt.Fprintln(table, "outcome:", settled.Outcome(prompt.Kind), "after", fleet.Length(settled.At.Sub(record.Wake.Timestamp)))
		}
		if settled.Note != "" {
			fmt.Fprintln(table, "note:", plain.Line(settled.Note))
		}
		if settled.Failure != "" {
			fmt.Fprintln(table, "failed:", plain.Line(settled.Failure))
		}
	}
	return table.Flush()
}

func (a *App) textOptions(w wake.Wake) wake.TextOptions {
	config, _ := a.config() // `status` reports a broken one
	agent := config.AgentFor(w.Session)
	settings, _ := registry.Resolve(config.Layers(agent, &registry.Project{})...)
	return wake.TextOptions{ResponseChars: settings.TranscriptExtractChars}
}
