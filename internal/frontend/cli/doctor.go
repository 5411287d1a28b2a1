package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/setup/doctor"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

func (a *App) doctorCommand() *cobra.Command {
	var fix, asJSON bool
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Check the whole way from an agent to each destination, and say how to mend it",
		Long: `Check the client, config, permissions, hook, registration, relay, hub, multiplexer, desktop, audio
and each destination. Nobody is alerted. It exits 1 if there is a problem, and 0 with only warnings.`,
		Example: `  wakerelay doctor
  wakerelay doctor --fix    # also register the hook and make files private, where needed
  wakerelay doctor --json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			findings := doctor.Doctor{Dirs: a.Dirs, Kinds: a.Kinds, Programs: a.Programs, Status: a.client().FullStatus, Hosts: a.client().Hosts, Fix: fix}.Examine(command.Context())
			if !asJSON {
				a.printFindings(findings)
			} else if err := printJSON(a.Out, findings); err != nil {
				return err
			}
			if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Problem }) {
				return errors.New("there are problems to mend")
			}
			return nil
		},
	}
	command.Flags().BoolVar(&fix, "fix", false, "apply the safe remedies")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func (a *App) printFindings(findings []doctor.Finding) {
	for _, finding := range findings {
		fmt.Fprintf(a.Out, "%-8s %-13s %s\n", finding.Level, finding.Check, plain.Line(finding.Summary))
		if finding.Fixable {
			finding.Remedy += " (or: wakerelay doctor --fix)"
		}
		if finding.Remedy != "" {
			fmt.Fprintf(a.Out, "%22s → %s\n", "", plain.Line(finding.Remedy))
		}
	}
}
