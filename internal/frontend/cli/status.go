package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

func (a *App) statusCommand() *cobra.Command {
	var asJSON, oneLine bool
	command := &cobra.Command{
		Use:   "status",
		Short: "Show each agent now, and each destination",
		Example: `  wakerelay status
  wakerelay status --json | jq '.agents[] | select(.open_prompts)'
  tmux set -g status-right '#(wakerelay status --line)'`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			read := a.client().FullStatus
			if oneLine {
				read = a.client().KnownStatus
			}
			status, err := read(command.Context())
			switch {
			case err != nil:
				return err
			case oneLine:
				_, err = fmt.Fprintln(a.Out, statusLine(status))
				return err
			case asJSON:
				for i := range status.Agents {
					status.Agents[i].Origin = spool.Origin{} // the relay's own business, and no part of the contract
				}
				return printJSON(a.Out, status)
			}
			return printStatus(a.Out, status)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "as JSON")
	command.Flags().BoolVar(&oneLine, "line", false, "one line, for a status bar")
	command.MarkFlagsMutuallyExclusive("json", "line")
	return command
}

// statusLine holds only counts and a handle, so that nothing from an agent can be read as a tmux format.
func statusLine(status fleet.Status) string {
	var waiting, recovering, working, idle, unreachable, failed int
	for _, agent := range status.Agents {
		switch {
		case agent.NeedsSomeone():
			waiting++
		case agent.Recovery.InHand():
			recovering++
		case agent.Unreachable:
			unreachable++
		case agent.State == wake.StateWorking:
			working++
		case agent.State != wake.StateTerminated:
			idle++
		}
	}
	for _, destination := range status.Destinations {
		failed += destination.Failed
	}
	var parts []string
	if status.RelayFrozen {
		parts = append(parts, "relay frozen")
	}
	add := func(count int, what string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, what))
		}
	}
	if at := slices.IndexFunc(status.Agents, fleet.Agent.NeedsSomeone); at >= 0 {
		add(waiting, fmt.Sprintf("waiting (%s %s)", status.Agents[at].Handle, fleet.Age(time.Since(status.Agents[at].Since))))
	}
	add(recovering, "recovering")
	add(working, "working")
	add(idle, "idle")
	add(unreachable, "unreachable")
	add(failed, "undelivered")
	add(len(status.Problems), "to mend")
	return cmp.Or(strings.Join(parts, ", "), "no agents")
}

// column is text from anywhere as one cell of a table, at most width wide.
func column(text string, width int) string {
	return cmp.Or(ansi.Truncate(plain.Line(text), width, "…"), "-")
}

func printStatus(out io.Writer, status fleet.Status) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(status.Agents) == 0 {
		fmt.Fprintln(table, "No agents. They appear once started after `wakerelay register-hooks`.")
	} else {
		fmt.Fprintln(table, "HANDLE\tAGENT\tSTATE\tFOR\tCONTEXT\tWAKE\tBRANCH\tFOLDER\tTASK\tLAST")
	}
	for _, agent := range status.Agents {
		state, pressure, id := strings.TrimSpace(agent.Mark()+" "+agent.StateWord()), "-", cmp.Or(agent.LastWake, "-")
		if agent.Mute != nil {
			state += " (" + agent.Mute.Word() + ")"
		}
		if agent.ContextPressure != nil {
			pressure = fmt.Sprintf("%d%%", agent.ContextPressure.Percent)
		}
		if len(agent.OpenPrompts) > 0 {
			id = agent.OpenPrompts[0]
		}
		fmt.Fprintln(table, strings.Join([]string{
			agent.Handle, plain.Line(agent.AgentID), state, fleet.Age(time.Since(agent.Since)), pressure, id,
			column(agent.GitBranch, 40), column(agent.FolderName(), 40), column(agent.Task, 40), cmp.Or(agent.Outlook(time.Now()), plain.Clip(plain.Line(agent.LastLine), 70)),
		}, "\t"))
	}
	fmt.Fprintln(table, "\nDESTINATION\tTYPE\tSENT\tFAILED\tPENDING\tLATENCY\t")
	for _, d := range status.Destinations {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%s\t%s\n", plain.Line(d.Name), cmp.Or(d.Type, "-"), d.Sent, d.Failed, d.Pending,
			time.Duration(d.LatencyMS)*time.Millisecond, plain.Line(d.Problem))
	}
	printCursors(table, status.Cursors)
	relay := "not running; the next event starts it"
	if status.RelayFrozen {
		relay = "frozen"
	} else if status.RelayPID != 0 {
		relay = fmt.Sprint("running, pid ", status.RelayPID)
	}
	fmt.Fprintln(table, "\nRelay:", relay)
	for _, agent := range status.Agents {
		if agent.Unheard == fleet.NoHooks && agent.State != wake.StateTerminated {
			fmt.Fprintf(table, "%s runs without the hooks: %s.\n", agent.Handle, fleet.NoHooksRemedy)
		}
	}
	for _, problem := range status.Problems {
		fmt.Fprintln(table, "Problem:", plain.Line(problem))
	}
	return table.Flush()
}
