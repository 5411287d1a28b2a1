package cli

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/relay"
)

func (a *App) relayCommands() []*cobra.Command {
	return []*cobra.Command{a.serveCommand(), a.stopCommand(), a.retryCommand(), a.obstaclesCommand()}
}

func (a *App) serveCommand() *cobra.Command {
	var stay, onDemand bool
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the relay in the foreground",
		Long: `Run the relay in the foreground. You seldom need to: hooks and commands start it,
and it leaves after five minutes with nothing to deliver or watch.`,
		Example: `  TEAM_URL=https://… wakerelay serve   # give "env:" secrets to the relay
  wakerelay serve --stay               # under systemd or launchd`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			debug.SetMemoryLimit(32 << 20) // a soft limit: it makes the collector work harder, and never fails
			if _, err := a.config(); err != nil && !onDemand {
				fmt.Fprintf(a.Err, "%v\nWakes are stored, and delivered once this is mended.\n", err)
			}
			for {
				err := relay.Serve(command.Context(), relay.Options{Dirs: a.Dirs, Programs: a.Programs, Kinds: a.Kinds, Stay: stay, OnDemand: onDemand})
				if !stay || !errors.Is(err, relay.ErrRunning) {
					return err
				}
				if _, err := a.client().Stop(command.Context()); err != nil {
					return err
				}
			}
		},
	}
	command.Flags().BoolVar(&stay, "stay", false, "take over from a running relay, and never leave for idleness")
	command.Flags().BoolVar(&onDemand, "on-demand", false, "started by a hook or a command")
	_ = command.Flags().MarkHidden("on-demand")
	return command
}

func (a *App) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stop",
		Short:   "End the relay, losing nothing",
		Long:    "End the relay. What is pending stays in the journal, and the next hook or command starts a new relay.",
		Example: "  wakerelay stop",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			stopped, err := a.client().Stop(command.Context())
			if err == nil && !stopped {
				fmt.Fprintln(a.Err, "The relay was not running.")
			}
			return err
		},
	}
}

func (a *App) retryCommand() *cobra.Command {
	var request control.RetryRequest
	command := &cobra.Command{
		Use:   "retry [ID]",
		Short: "Resend deliveries that failed",
		Long:  "Resend deliveries that failed, with the same wake id, and try those that are backing off at once.",
		Example: `  wakerelay retry                      # all that failed
  wakerelay retry 01K…                 # one wake
  wakerelay retry --destination team   # all to one destination`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				request.ID = args[0]
			}
			count, err := a.client().Retry(command.Context(), request)
			if err != nil {
				return err
			}
			if count == 0 && request.ID != "" {
				return fmt.Errorf("wake %s has no failed delivery; `wakerelay show %[1]s` lists them", request.ID)
			}
			fmt.Fprintf(a.Out, "Deliveries queued again: %d\n", count)
			return nil
		},
	}
	command.Flags().StringVar(&request.Destination, "destination", "", "only to the destination with this `NAME`")
	return command
}
