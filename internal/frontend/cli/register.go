package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/setup/register"
)

type registerOptions struct {
	scope, settings     string
	dryRun, remove, all bool
}

func (a *App) registerHooksCommand() *cobra.Command {
	var options registerOptions
	scopes := []string{string(program.ScopeUser), string(program.ScopeProject), string(program.ScopeLocal)}
	command := &cobra.Command{
		Use:   "register-hooks",
		Short: "Add wakerelay-hook to Claude Code's settings",
		Long: `Add wakerelay-hook to Claude Code's settings, for the events that the claude on PATH knows.
The rest of the file stays as it is, and a backup is kept. Run it again after upgrading
Claude Code or turning the guard on.`,
		Example: `  wakerelay register-hooks                  # for all your agents
  wakerelay register-hooks --scope local    # only in this project, only for you
  wakerelay register-hooks --dry-run        # show the diff, change nothing
  wakerelay register-hooks --remove --all   # undo it, wherever it was done`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if options.scope = strings.ToLower(options.scope); !slices.Contains(scopes, options.scope) {
				return usagef("--scope is user, project or local, not %q", options.scope)
			}
			if options.all && !options.remove {
				return usagef("--all goes with --remove")
			}
			return a.registerHooks(command.Context(), options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.scope, "scope", string(program.ScopeUser), "whose settings: user, project (shared) or local (yours, in this project)")
	flags.StringVar(&options.settings, "settings", "", "edit this `FILE` instead")
	flags.BoolVar(&options.dryRun, "dry-run", false, "show the diff and change nothing")
	flags.BoolVar(&options.remove, "remove", false, "take the hook out")
	flags.BoolVar(&options.all, "all", false, "with --remove: from every file that it was registered in")
	command.MarkFlagsMutuallyExclusive("scope", "settings", "all")
	_ = command.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions(scopes, cobra.ShellCompDirectiveNoFileComp))
	return command
}

// programSetup is that of the default program.
func (a *App) programSetup() program.Setup { return a.Programs[0].Setup }

func (o registerOptions) file(setup program.Setup) (string, error) {
	if o.settings != "" {
		return filepath.Abs(o.settings)
	}
	return setup.SettingsFile(program.Scope(o.scope))
}

func (a *App) registerHooks(ctx context.Context, options registerOptions) error {
	path, err := options.file(a.programSetup())
	switch {
	case err != nil:
		return err
	case options.all:
		return a.removeHooks(register.KnownFiles(a.Dirs, a.programSetup()), options.dryRun)
	case options.remove:
		return a.removeHooks([]string{path}, options.dryRun)
	}
	target, err := a.registerTarget(ctx)
	if err != nil {
		return err
	}
	edit, err := register.Open(a.Dirs, path)
	if err != nil {
		return fmt.Errorf("%w; nothing was changed", err)
	}
	changes, err := edit.Register(target)
	if err != nil {
		return fmt.Errorf("%s: %w; nothing was changed", path, err)
	}
	if changes.None() {
		fmt.Fprintf(a.Out, "The hook is already registered in %s.\n", path)
	} else if err := a.saveSettings(edit, "Registered "+target.Hook+" in", options.dryRun); err != nil {
		return err
	}
	if program.Scope(options.scope) == program.ScopeProject {
		fmt.Fprintln(a.Err, "Note: this file is shared, and now names a path on this machine; --scope local keeps that to you.")
	}
	review := edit.Review(a.programSetup())
	if review.DisabledBy != "" {
		fmt.Fprintf(a.Err, "Warning: %q is set in this file, so no hook runs.\n", review.DisabledBy)
	}
	for _, other := range review.OtherAlerts {
		fmt.Fprintf(a.Err, "Note: %s may alert you too; remove it if you hear things twice.\n", other)
	}
	return nil
}

func (a *App) registerTarget(ctx context.Context) (register.Target, error) {
	setup := a.programSetup()
	version, err := setup.Version(ctx)
	if err != nil {
		fmt.Fprintf(a.Err, "Note: %v. Using the events that every version knows; run this again with %s on PATH.\n", err, setup.Wording().Command)
	}
	if err := setup.Supported(version); err != nil {
		return register.Target{}, err
	}
	config, err := a.config()
	if err != nil {
		fmt.Fprintf(a.Err, "Warning: the config has mistakes; mend them and run this again.\n%v\n", err)
	}
	return register.NewTarget(setup, version, config)
}

func (a *App) removeHooks(paths []string, dryRun bool) error {
	var failures []error
	found := false
	for _, path := range paths {
		edit, err := register.Open(a.Dirs, path)
		if err == nil && edit.Review(a.programSetup()).Plugin {
			fmt.Fprintf(a.Err, "Note: the plugin runs the hook too; `%s` removes that.\n", a.programSetup().Wording().RemovePlugin)
		}
		if err == nil && !edit.Remove().None() {
			found, err = true, a.saveSettings(edit, "Removed the hook from", dryRun)
		}
		failures = append(failures, err)
	}
	err := errors.Join(failures...)
	if !found && err == nil {
		fmt.Fprintf(a.Out, "The hook is not registered in %s.\n", strings.Join(paths, " or "))
	}
	return err
}

func (a *App) saveSettings(edit *register.Edit, done string, dryRun bool) error {
	if dryRun {
		_, err := a.Out.Write(edit.Diff())
		return err
	}
	id, err := edit.Save()
	if err != nil {
		return err
	}
	fmt.Fprintf(a.Out, "%s %s.\n", done, edit.Path)
	a.mentionBackup(id)
	fmt.Fprintf(a.Out, "Restart agents that are already running (`%s` keeps the conversation).\n", a.programSetup().Wording().Resume)
	return nil
}
