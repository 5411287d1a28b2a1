package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/system/proc"
)

func (a *App) hubCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "hub",
		Short: "Run the hub through which several hosts share one orchestrator",
		Example: `  wakerelay hub serve --listen 0.0.0.0:4222 --advertise hub.example.com:4222
  wakerelay hub invite desk --operator
  wakerelay hub revoke desk`,
	}
	command.AddCommand(a.hubServeCommand(), a.inviteCommand(), a.revokeCommand())
	return command
}

func (a *App) hubServeCommand() *cobra.Command {
	var options hub.ServeOptions
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the hub in the foreground",
		Long: `Run the hub in the foreground. It makes its own keys on the first run, and only invited hosts get in.
Hosts connect to the hub, so only this machine needs an open port.`,
		Example: `  wakerelay hub serve --listen 0.0.0.0:4222 --advertise hub.example.com:4222
  wakerelay hub serve --servers n1:4222,n2:4222,n3:4222 --ca ca.pem --credentials hub.txt`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			flags := command.Flags()
			if !flags.Changed("servers") && (flags.Changed("ca") || flags.Changed("credentials") || flags.Changed("replicas")) {
				return usagef("--ca, --credentials and --replicas are for an existing cluster, which --servers names")
			}
			var args []string
			flags.Visit(func(flag *pflag.Flag) {
				value := flag.Value.String()
				if list, is := flag.Value.(pflag.SliceValue); is {
					value = strings.Join(list.GetSlice(), ",")
				}
				args = append(args, "--"+flag.Name+"="+value)
			})
			program, err := install.Beside(install.Hub)
			if err == nil {
				err = proc.RunInstead(program, args...)
			}
			if err != nil {
				return fmt.Errorf("running %s, which is installed beside %s: %w", install.Hub, install.CLI, err)
			}
			return nil
		},
	}
	options.Bind(command.Flags())
	command.MarkFlagsMutuallyExclusive("servers", "listen")
	command.MarkFlagsMutuallyExclusive("servers", "advertise")
	return command
}

func (a *App) inviteCommand() *cobra.Command {
	var operator bool
	command := &cobra.Command{
		Use:   "invite NAME",
		Short: "Print a token with which one host can join",
		Long: `Print a token with which one host can join under this name. It works once, for an hour.
Keep it as secret as a password until then. An operator can run code on every host.`,
		Example: `  wakerelay hub invite desk --operator
  wakerelay hub invite farm | ssh farm wakerelay join -`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			name, err := hub.CheckName(args[0])
			if err != nil {
				return usageError{err}
			}
			token, err := hub.Invite(a.Dirs, name, operator)
			// A script may have started the hub a moment ago.
			for deadline := time.Now().Add(3 * time.Second); errors.Is(err, hub.ErrNoHub) && time.Now().Before(deadline) && hub.Pause(command.Context(), 50*time.Millisecond); {
				token, err = hub.Invite(a.Dirs, name, operator)
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(a.Err, "Within an hour, run `wakerelay join TOKEN` on %s with this token:\n", name)
			_, err = fmt.Fprintln(a.Out, token)
			return err
		},
	}
	command.Flags().BoolVar(&operator, "operator", false, "the host gets every host's wakes, and may command every agent")
	return command
}

func (a *App) revokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "revoke NAME",
		Short:   "Shut a host out at once, or take an invite back",
		Example: "  wakerelay hub revoke farm",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			name, err := hub.CheckName(args[0])
			if err != nil {
				return usageError{err}
			}
			switch err = hub.Revoke(command.Context(), a.Dirs, name); {
			case errors.Is(err, hub.ErrNotTold):
				fmt.Fprintf(a.Err, "%s is revoked, but %v.\n", name, err)
			case err != nil:
				return err
			default:
				fmt.Fprintf(a.Err, "%s is revoked.\n", name)
			}
			return nil
		},
	}
}
