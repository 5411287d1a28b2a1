package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/hub"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

func (a *App) hostCommands() []*cobra.Command {
	return []*cobra.Command{a.hubCommand(), a.joinCommand(), a.hostsCommand(), a.leaveCommand()}
}

func (a *App) joinCommand() *cobra.Command {
	var terms hub.Terms
	var credentialsFile string
	command := &cobra.Command{
		Use:   "join TOKEN",
		Short: "Join this machine to a hub",
		Long: `Join this machine to a hub, with a token from ` + "`wakerelay hub invite`" + `. A TOKEN of - is read from stdin.
The hub's operators then get this machine's wakes. Unless it is report-only, they can also run code on it.`,
		Example: `  wakerelay join wakerelay-eyJ…
  wakerelay join --report-only - <token.txt`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			token := args[0]
			if token == "-" {
				text, err := io.ReadAll(io.LimitReader(a.In, 1<<20))
				if err != nil {
					return err
				}
				token = string(files.DecodeText(text))
			}
			if terms.Credentials, err = hub.ReadCredentials(credentialsFile); err != nil {
				return err
			}
			joined, err := hub.Join(command.Context(), a.Dirs, token, terms)
			if err != nil {
				return err
			}
			hosts, err := a.client().Hosts(command.Context())
			if err != nil {
				return fmt.Errorf("this machine has joined as %s, but %w", joined.Name, err)
			}
			fmt.Fprintf(a.Err, "Joined as %s (%s). %s\n", joined.Name, hosts[0].Role(), plain.Line(hosts[0].Problem))
			return nil
		},
	}
	command.Flags().BoolVar(&terms.ReportOnly, "report-only", false, "report this machine's agents, and refuse every command from other hosts")
	command.Flags().StringVar(&credentialsFile, "credentials", "", hub.CredentialsUsage)
	return command
}

func (a *App) leaveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "leave",
		Short:   "Take this machine out of its hub's fleet",
		Long:    "Take this machine out of its hub's fleet, and delete its key. Its agents and its journal stay as they are.",
		Example: "  wakerelay leave",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			a.client().AwaitSharing(command.Context())
			told, err := hub.Leave(command.Context(), a.Dirs)
			if err != nil {
				return err
			}
			if !told {
				fmt.Fprintln(a.Err, "The hub could not be told. Run `wakerelay hub revoke NAME` there, so that nobody waits for this host.")
			}
			return a.client().AwaitLeaving(command.Context())
		},
	}
}

func (a *App) hostsCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "hosts",
		Short: "Show which hosts are connected",
		Long: `Show which hosts are connected. An operator and the hub see all, and any other host only itself.
LAG is for how long a host has had news that has not arrived.`,
		Example: "  wakerelay hosts\n  wakerelay hosts --json",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			hosts, err := a.hosts(command.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(a.Out, append([]fleet.Host{}, hosts...))
			}
			return printHosts(a.Out, hosts)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "as JSON")
	return command
}

// hosts asks this machine's relay, or on a hub's machine that is no operator, the hub.
func (a *App) hosts(ctx context.Context) ([]fleet.Host, error) {
	if joined, _ := hub.ReadMembership(a.Dirs); !joined.Operator {
		if ledger, err := hub.ReadLedger(a.Dirs); err == nil {
			if hosts, err := ledger.Hosts(ctx); err == nil || joined.Name == "" {
				return hosts, err
			}
		} else if !errors.Is(err, hub.ErrNoHub) {
			return nil, err
		}
	}
	return a.client().Hosts(ctx)
}

func printHosts(out io.Writer, hosts []fleet.Host) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "HOST\tROLE\tLINK\tVERSION\tLAG\tLAST SEEN\t")
	for _, host := range hosts {
		link, seen := "away", "never"
		if host.Connected {
			link = "connected"
		}
		if host.Self {
			seen = "this host"
		} else if !host.LastSeen.IsZero() {
			seen = fleet.Age(time.Since(host.LastSeen)) + " ago"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", host.Name, host.Role(), link, cmp.Or(host.Version, "-"),
			fleet.Age(time.Duration(host.LagMS)*time.Millisecond), seen, plain.Line(host.Problem))
	}
	return table.Flush()
}
