package cli

import (
	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/frontend/mcpserver"
	"github.com/wakerelay/wakerelay/internal/frontend/top"
)

func (a *App) boardCommands() []*cobra.Command {
	return []*cobra.Command{a.topCommand(), a.mcpCommand()}
}

func (a *App) topCommand() *cobra.Command {
	var popup bool
	command := &cobra.Command{
		Use:   "top",
		Short: "Show a live board of the agents, with keys to answer and steer them",
		Long: `Show a live board of the agents, those that need someone first. Enter opens an agent's
prompt or response; keys answer, send, focus, mute and retry; ? lists them.`,
		Example: `  wakerelay top
  tmux bind-key W display-popup -E -w 90% -h 80% 'wakerelay top --popup'`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return top.Run(command.Context(), a.client(), a.In, a.Out, popup)
		},
	}
	command.Flags().BoolVar(&popup, "popup", false, "quit after going to an agent's pane, which a popup would cover")
	return command
}

func (a *App) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve an orchestrator's tools over MCP, on stdin and stdout",
		Long: `Serve the Model Context Protocol on stdin and stdout, for a client to start. The tools are
list_agents, wait_for_wake, show, answer, send, snapshot, mute, ack, name, notify, log and report.`,
		Example: "  claude mcp add wakerelay -- wakerelay mcp",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return mcpserver.Serve(command.Context(), a.client(), a.In, a.Out)
		},
	}
}
