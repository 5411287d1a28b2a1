package cli

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/setup/backup"
	"github.com/wakerelay/wakerelay/internal/setup/effective"
	"github.com/wakerelay/wakerelay/internal/setup/importer"
	"github.com/wakerelay/wakerelay/internal/system/files"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
)

//go:embed starter.toml
var starterConfig []byte

func (a *App) configCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "config",
		Short: "Start, check, show or import the configuration",
		Example: `  wakerelay config init
  $EDITOR "$(wakerelay config path)"
  wakerelay config check`,
	}
	command.AddCommand(a.configInitCommand(), a.configCheckCommand(), a.configShowCommand(), a.configPathCommand(), a.configImportCommand())
	return command
}

func (a *App) configInitCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use:     "init",
		Short:   "Write a short, commented config file",
		Example: "  wakerelay config init",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if _, err := os.Stat(a.Dirs.ConfigFile()); err == nil && !force {
				return fmt.Errorf("%s exists; --force backs it up and starts again", a.Dirs.ConfigFile())
			}
			return a.writeConfig(starterConfig, "config init")
		},
	}
	command.Flags().BoolVar(&force, "force", false, "replace an existing file, after a backup")
	return command
}

func (a *App) writeConfig(content []byte, command string) error {
	id, err := backup.In(a.Dirs).Replace(a.Dirs.ConfigFile(), content, command)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.Out, "Wrote %s.\n", a.Dirs.ConfigFile())
	a.mentionBackup(id)
	return nil
}

func (a *App) configPathCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "path",
		Short:   "Print where the config file is",
		Example: "  wakerelay config path\n  wakerelay config path --json   # also the state folder and the log",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if asJSON {
				return printJSON(a.Out, map[string]string{"config": a.Dirs.ConfigFile(), "state": a.Dirs.State, "log": a.Dirs.Log()})
			}
			_, err := fmt.Fprintln(a.Out, a.Dirs.ConfigFile())
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

// effectiveConfig is what an agent started in the working folder would get.
func (a *App) effectiveConfig(agent string) effective.View {
	folder, _ := os.Getwd() // without one there is no project file
	return effective.Read(a.Kinds, a.Dirs.ConfigFile(), folder, agent)
}

func (a *App) configCheckCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "check",
		Short:   "Find mistakes in the config file, this project's file and WAKERELAY_ variables",
		Example: "  wakerelay config check",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			view := a.effectiveConfig("")
			for _, warning := range view.Warnings {
				fmt.Fprintln(a.Err, "Warning:", plain.Line(warning.String()))
			}
			if asJSON {
				return errors.Join(printJSON(a.Out, view.Mistakes), mistakesOf(view))
			}
			if err := mistakesOf(view); err != nil {
				return err
			}
			if _, err := os.Stat(view.UserFile); err != nil {
				fmt.Fprintf(a.Out, "There is no %s, so the defaults hold.\n", view.UserFile)
			} else {
				fmt.Fprintf(a.Out, "%s is valid.\n", view.UserFile)
			}
			if view.ProjectFile != "" {
				fmt.Fprintf(a.Out, "%s is valid.\n", plain.Line(view.ProjectFile))
			}
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the mistakes as JSON")
	return command
}

func mistakesOf(view effective.View) error {
	if len(view.Mistakes) == 0 {
		return nil
	}
	return view.Mistakes
}

func (a *App) configShowCommand() *cobra.Command {
	var agent string
	var asJSON bool
	command := &cobra.Command{
		Use:     "show",
		Short:   "Print the values that hold here and where each came from, with secrets masked",
		Example: "  wakerelay config show\n  wakerelay config show --agent warden --json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			view := a.effectiveConfig(agent)
			if asJSON {
				return errors.Join(printJSON(a.Out, view), mistakesOf(view))
			}
			fmt.Fprintf(a.Out, "# %s: %s\n", registry.SourceUser, view.UserFile)
			if view.ProjectFile != "" {
				fmt.Fprintf(a.Out, "# %s: %s\n", registry.SourceProject, plain.Line(view.ProjectFile))
			}
			fmt.Fprintf(a.Out, "# agent: %s\n", plain.Line(view.AgentID))
			for _, value := range view.Values {
				fmt.Fprintln(a.Out, plain.Text(fmt.Sprintf("%-58s # %s", value.Key+" = "+string(value.Value), value.Source)))
			}
			return mistakesOf(view)
		},
	}
	command.Flags().StringVar(&agent, "agent", "", "apply the settings of this agent_id or multiplexer session")
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func (a *App) configImportCommand() *cobra.Command {
	var dryRun bool
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Add the settings of a gsd registry or of claude-notifications-go",
		Long: `Add the settings of a recovery-registry.json or agent-registry.json, or of claude-notifications-go's config.json,
to the config file. What that file already says stays. Whatever is not carried over is listed.`,
		Example: `  wakerelay config import --dry-run config/recovery-registry.json
  wakerelay config import ~/.claude/claude-notifications-go/config.json`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return a.importConfig(args[0], dryRun) },
	}
	command.Flags().BoolVar(&dryRun, "dry-run", false, "show what would be added, and change nothing")
	return command
}

func (a *App) importConfig(file string, dryRun bool) error {
	existing, err := files.ReadText(a.Dirs.ConfigFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	result, err := importer.Import(a.Kinds, file, a.Dirs.ConfigFile(), existing)
	switch {
	case err != nil:
		return err
	case result.Added == "":
		fmt.Fprintln(a.Out, "There is nothing to add.")
	case dryRun:
		fmt.Fprint(a.Out, plain.Text(result.Added))
	default:
		err = a.writeConfig(result.Config, "config import")
	}
	for _, left := range result.Left {
		fmt.Fprintln(a.Err, "Not carried over:", plain.Line(left))
	}
	for _, note := range result.Notes {
		fmt.Fprintln(a.Err, "Note:", plain.Line(note))
	}
	return err
}
