package cli

import (
	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/mcpserver"
)

func (a *App) boardCommands() []*cobra.Command { return []*cobra.Command{a.mcpCommand()} }

func (a *App) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve an orchestrator's tools over MCP, on stdin and stdout",
		Long: `Serve the Model Context Protocol on stdin and stdout, for a client to start. The tools are
list_agents, wait_for_wake, answer, send, snapshot, mute, ack and notify.`,
		Example: "  claude mcp add wakerelay -- wakerelay mcp",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return mcpserver.Serve(command.Context(), a.client(), a.In, a.Out)
		},
	}
}
