package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// obstaclesCommand prints a line for each thing that keeps wakes from being delivered. The hook shows them in a starting agent.
func (a *App) obstaclesCommand() *cobra.Command {
	return &cobra.Command{
		Use:    install.ObstaclesCommand,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if mistakesOf(a.effectiveConfig("")) != nil {
				fmt.Fprintln(a.Out, install.ConfigNotice)
			}
			reader, err := journal.Open(a.Dirs.Journal())
			if err == nil {
				return reader.Close()
			}
			if !journal.Damaged(err) { // The relay mends damage by itself.
				fmt.Fprintf(a.Out, "wakerelay cannot deliver wakes (%s). Events are kept until that is mended.\n", plain.Line(err.Error()))
			}
			return nil
		},
	}
}
