package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/frontend/client"
	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

func (a *App) readCommands() []*cobra.Command {
	return []*cobra.Command{a.statusCommand(), a.logCommand(), a.showCommand(), a.waitCommand()}
}

const agentFlagHelp = "only the agents that this `AGENT` fits: a handle, agent_id, label or multiplexer session"

// logSummary gives the cause of a start, an end or a compaction, which alerts leave out.
func logSummary(w wake.Wake) string {
	if summary := alert.Summary(w); summary != "" || w.Message == "" {
		return summary
	}
	return "cause: " + w.Message
}

func (a *App) logCommand() *cobra.Command {
	var agent string
	var follow, asJSON bool
	command := &cobra.Command{
		Use:   "log",
		Short: "List the wakes in the journal, oldest first",
		Example: `  wakerelay log --agent warden
  wakerelay log --follow
  wakerelay log --json | jq -r .response`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			out := bufio.NewWriter(a.Out)
			err := a.client().Log(command.Context(), agent, follow, func(w wake.Wake) error {
				if follow {
					defer out.Flush()
				}
				if asJSON {
					return printJSON(out, w)
				}
				_, err := fmt.Fprintf(out, "%s  %s  %-17s  %-18s  %s\n", w.Timestamp.Local().Format("Jan 02 15:04:05"),
					w.ID, w.Session.Handle, w.Trigger, plain.Line(logSummary(w)))
				return err
			})
			if follow && errors.Is(err, context.Canceled) {
				return nil
			}
			return errors.Join(err, out.Flush())
		},
	}
	command.Flags().StringVar(&agent, "agent", "", agentFlagHelp)
	command.Flags().BoolVarP(&follow, "follow", "f", false, "go on as new wakes come")
	command.Flags().BoolVar(&asJSON, "json", false, "one wake a line")
	return command
}

func (a *App) showCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "show ID",
		Short:   "Show one wake, who dealt with it, and its deliveries",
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
	}
	return table.Flush()
}

// durationFlag takes what the config takes, such as 30d.
type durationFlag struct{ registry.Duration }

func (d *durationFlag) Set(text string) error { return d.UnmarshalText([]byte(text)) }
func (d *durationFlag) Type() string          { return "duration" }
func (d *durationFlag) String() string {
	if d.Duration.Duration == 0 {
		return ""
	}
	return d.Duration.String()
}

func (a *App) waitCommand() *cobra.Command {
	var wait client.Wait
	var timeout durationFlag
	var asJSON bool
	command := &cobra.Command{
		Use:   "wait",
		Short: "Block until the next wake, and print it",
		Long: `Block until the next wake, and print it. With a cursor none is missed between calls:
it moves only after the output. A new cursor starts an hour back. A timeout exits 3.`,
		Example: `  wakerelay wait --agent warden --timeout 10m
  while wakerelay wait --cursor boss --json >wake.json; do handle wake.json; done
  wakerelay wait --after 01K…`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			if command.Flags().Changed("timeout") {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout.Duration.Duration)
				defer cancel()
			}
			err := a.client().Next(ctx, wait, func(w wake.Wake) error {
				if asJSON {
					return printJSON(a.Out, w)
				}
				_, err := io.WriteString(a.Out, w.Text(a.textOptions(w)))
				return err
			})
			if errors.Is(err, context.DeadlineExceeded) {
				return fmt.Errorf("%w: no wake within %s", errTimedOut, cmp.Or(timeout.String(), "0s"))
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&wait.Agent, "agent", "", agentFlagHelp)
	flags.StringVar(&wait.After, "after", "", "the first wake after this `ID`")
	flags.StringVar(&wait.Cursor, "cursor", "", "go on from the position stored under `NAME`")
	flags.BoolVar(&wait.FromStart, "from-start", false, "begin at the oldest wake, where there is no stored position")
	flags.BoolVar(&wait.All, "all", false, "noise too, such as tool use")
	flags.Var(&timeout, "timeout", "give up after this long, such as 90s or 10m")
	flags.BoolVar(&asJSON, "json", false, "as JSON")
	command.MarkFlagsMutuallyExclusive("after", "cursor")
	return command
}

func (a *App) textOptions(w wake.Wake) wake.TextOptions {
	config, _ := a.config() // `status` reports a broken one
	agent := config.AgentFor(w.Session)
	settings, _ := registry.Resolve(config.Layers(agent, &registry.Project{})...)
	return wake.TextOptions{ResponseChars: settings.TranscriptExtractChars}
}
