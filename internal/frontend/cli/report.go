package cli

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/frontend/client"
)

func (a *App) reportCommand() *cobra.Command {
	var since sinceFlag
	var asJSON bool
	command := &cobra.Command{
		Use:   "report",
		Short: "Sum up what each agent did, and what still needs someone",
		Long: `Sum up each agent's last 24 hours: its turns, the time that it worked, the time that it waited for
an answer, the requests allowed and denied, and its errors. Then list what still needs someone, longest wait first.`,
		Example: `  wakerelay report
  wakerelay report --since 22:00 --json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			report, err := a.client().Report(command.Context(), cmp.Or(since.at, time.Now().Add(-client.ReportReach)))
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.Out, report)
			}
			_, err = io.WriteString(a.Out, reportText(report))
			return err
		},
	}
	command.Flags().Var(&since, "since", sinceFlagHelp)
	command.Flags().BoolVar(&asJSON, "json", false, "as JSON")
	return command
}

const reportWidth = 100

func reportText(report fleet.Report) string {
	length := func(milliseconds int64) string { return fleet.Length(time.Duration(milliseconds) * time.Millisecond) }
	text := "Since " + report.Since.Local().Format("Mon 2006-01-02 15:04") + "\n\n"
	if len(report.Agents) == 0 {
		return text + "No agent has run.\n"
	}
	// Agents that share a name are told apart by their handles.
	holders := map[string]int{}
	for _, agent := range report.Agents {
		holders[agent.AgentID]++
	}
	name := func(agentID, handle string) string {
		if holders[agentID] > 1 {
			return handle
		}
		return column(agentID, 20)
	}
	rows := [][]string{{"AGENT", "BRANCH", "TURNS", "WORKED", "WAITED", "ALLOWED", "DENIED", "ERRORS", "NOW"}}
	for _, agent := range report.Agents {
		rows = append(rows, []string{
			name(agent.AgentID, agent.Handle), column(agent.GitBranch, 17), strconv.Itoa(agent.Turns), length(agent.WorkedMS), length(agent.WaitedMS),
			strconv.Itoa(agent.Allowed), strconv.Itoa(agent.Denied), strconv.Itoa(agent.Errors), agent.Now,
		})
	}
	text += alignedRows(rows)
	if len(report.Waiting) == 0 {
		return text + "\nNothing needs anyone.\n"
	}
	rows = [][]string{{"FOR", "AGENT", "STATUS", "WAKE", "WHAT"}}
	for _, w := range report.Waiting {
		rows = append(rows, []string{length(w.WaitedMS), name(w.AgentID, w.Handle), string(w.Status), w.ID, column(w.Summary, reportWidth)})
	}
	return text + "\nStill needs someone:\n" + alignedRows(rows)
}

// alignedRows lines up columns by their width on a screen, which tabwriter does not know, and cuts each row to reportWidth.
func alignedRows(rows [][]string) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(cell))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
		}
		fmt.Fprintln(&text, ansi.Truncate(strings.TrimRight(line.String(), " "), reportWidth, "…"))
	}
	return text.String()
}
