package cli

import (
	"errors"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/setup/backup"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

func (a *App) backupCommand() *cobra.Command {
	var asJSON bool
	list := &cobra.Command{
		Use:     "list",
		Short:   "List the backups, oldest first",
		Example: "  wakerelay backup list",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.listBackups(asJSON) },
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	restore := &cobra.Command{
		Use:     "restore ID",
		Short:   "Put a file back as it was; what it holds now is backed up first",
		Example: "  wakerelay backup restore 20261225-100000.000000",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			path, undo, err := backup.In(a.Dirs).Restore(args[0])
			if err != nil {
				return err
			}
			fmt.Fprintf(a.Out, "Restored %s.\n", path)
			a.mentionBackup(undo)
			return nil
		},
	}
	command := &cobra.Command{
		Use:     "backup",
		Short:   "List and restore the settings and config files that wakerelay changed",
		Example: list.Example + "\n" + restore.Example,
	}
	command.AddCommand(list, restore)
	return command
}

func (a *App) listBackups(asJSON bool) error {
	backups, err := backup.In(a.Dirs).List()
	if asJSON {
		return errors.Join(err, printJSON(a.Out, backups))
	}
	if len(backups) == 0 {
		fmt.Fprintln(a.Err, "There are no backups.")
		return err
	}
	table := tabwriter.NewWriter(a.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tTAKEN\tBEFORE\tFILE")
	for _, each := range backups {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", each.ID, each.Time.Local().Format(time.DateTime), each.Before, plain.Line(each.Path))
	}
	return errors.Join(err, table.Flush())
}

func (a *App) mentionBackup(id string) {
	if id != "" {
		fmt.Fprintf(a.Out, "To undo: wakerelay backup restore %s\n", id)
	}
}
