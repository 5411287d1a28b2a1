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
	program, scope, settings string
	dryRun, remove, all      bool
}

func (a *App) registerHooksCommand() *cobra.Command {
	var options registerOptions
	scopes := []string{string(program.ScopeUser), string(program.ScopeProject), string(program.ScopeLocal)}
	command := &cobra.Command{
		Use:   "register-hooks",
		Short: "Add wakerelay-hook to the settings of Claude Code, or of another agent program",
		Long: `Add wakerelay-hook to the settings of Claude Code, or of the program that --program names,
for the events that the version on PATH knows. The rest of the file stays as it is, and a
backup is kept. Run it again after upgrading the program or turning the guard on.`,
		Example: `  wakerelay register-hooks                  # for all your Claude Code agents
  wakerelay register-hooks --program codex  # for another program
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
			adapter, known := a.Programs.Find(strings.ToLower(options.program))
			if options.program == "" {
				adapter = a.Programs[0]
			} else if !known {
				return usagef("--program is one of %s, not %q", strings.Join(a.Programs.Names(), ", "), options.program)
			}
			return registration{a, adapter, options}.run(command.Context())
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.program, "program", "", "the `NAME` of the agent program, if it is not the first of these: "+strings.Join(a.Programs.Names(), ", "))
	flags.StringVar(&options.scope, "scope", string(program.ScopeUser), "whose settings: user, project (shared) or local (yours, in this project)")
	flags.StringVar(&options.settings, "settings", "", "edit this `FILE` instead")
	flags.BoolVar(&options.dryRun, "dry-run", false, "show the diff and change nothing")
	flags.BoolVar(&options.remove, "remove", false, "take the hook out")
	flags.BoolVar(&options.all, "all", false, "with --remove: from every file that it was registered in, for every program unless --program names one")
	command.MarkFlagsMutuallyExclusive("scope", "settings", "all")
	_ = command.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions(scopes, cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("program", cobra.FixedCompletions(a.Programs.Names(), cobra.ShellCompDirectiveNoFileComp))
	return command
}

// programSetup is that of the default program.
func (a *App) programSetup() program.Setup { return a.Programs[0].Setup }

// registration is one run of register-hooks for one program.
type registration struct {
	*App
	adapter program.Adapter
	registerOptions
}

func (r registration) file() (string, error) {
	if r.settings != "" {
		return filepath.Abs(r.settings)
	}
	return r.adapter.Setup.SettingsFile(program.Scope(r.scope))
}

// others are the further programs that a run without --program looks at.
func (r registration) others() program.List {
	if r.program != "" {
		return nil
	}
	return r.Programs[1:]
}

func (r registration) run(ctx context.Context) error {
	path, err := r.file()
	switch {
	case err != nil:
		return err
	case r.all:
		return r.removeEverywhere()
	case r.remove:
		return r.removeFrom([]string{path})
	}
	if err := r.addTo(ctx, path); err != nil {
		return err
	}
	for _, other := range r.others() {
		if register.Installed(other) && !register.Registered(r.Dirs, other) {
			fmt.Fprintf(r.Err, "Note: %s is installed too; `wakerelay register-hooks --program %s` adds the hook to it.\n", other.Setup.Wording().Title, other.Name)
		}
	}
	return nil
}

func (r registration) addTo(ctx context.Context, path string) error {
	target, err := r.target(ctx)
	if err != nil {
		return err
	}
	edit, err := register.Open(r.Dirs, r.adapter, path)
	if err != nil {
		return fmt.Errorf("%w; nothing was changed", err)
	}
	changes, err := edit.Register(target)
	if err != nil {
		return fmt.Errorf("%s: %w; nothing was changed", path, err)
	}
	if changes.None() {
		fmt.Fprintf(r.Out, "The hook is already registered in %s.\n", path)
	} else if err := r.save(edit, "Registered "+target.Hook+" in"); err != nil {
		return err
	}
	if program.Scope(r.scope) == program.ScopeProject {
		note := "Note: this file is shared, and now names a path on this machine"
		if _, err := r.adapter.Setup.SettingsFile(program.ScopeLocal); err == nil {
			note += "; --scope local keeps that to you"
		}
		fmt.Fprintln(r.Err, note+".")
	}
	if trust := r.adapter.Setup.Wording().Trust; trust != "" {
		fmt.Fprintln(r.Err, "Note:", trust)
	}
	review := edit.Review(r.adapter.Setup)
	if review.DisabledBy != "" {
		fmt.Fprintf(r.Err, "Warning: %q is set in this file, so no hook runs.\n", review.DisabledBy)
	}
	for _, other := range review.OtherAlerts {
		fmt.Fprintf(r.Err, "Note: %s may alert you too; remove it if you hear things twice.\n", other)
	}
	return nil
}

func (r registration) target(ctx context.Context) (register.Target, error) {
	setup := r.adapter.Setup
	version, err := setup.Version(ctx)
	if err != nil {
		fmt.Fprintf(r.Err, "Note: %v. Using the events that every version knows; run this again with %s on PATH.\n", err, setup.Wording().Command)
	}
	if err := setup.Supported(version); err != nil {
		return register.Target{}, err
	}
	config, err := r.config()
	if err != nil {
		fmt.Fprintf(r.Err, "Warning: the config has mistakes; mend them and run this again.\n%v\n", err)
	}
	return register.NewTarget(setup, version, config)
}

func (r registration) removeEverywhere() error {
	failures := []error{r.removeFrom(register.KnownFiles(r.Dirs, r.adapter))}
	for _, r.adapter = range r.others() {
		if register.Registered(r.Dirs, r.adapter) {
			failures = append(failures, r.removeFrom(register.KnownFiles(r.Dirs, r.adapter)))
		}
	}
	return errors.Join(failures...)
}

func (r registration) removeFrom(paths []string) error {
	var failures []error
	found := false
	for _, path := range paths {
		edit, err := register.Open(r.Dirs, r.adapter, path)
		if err == nil && edit.Review(r.adapter.Setup).Plugin {
			fmt.Fprintf(r.Err, "Note: the plugin runs the hook too; `%s` removes that.\n", r.adapter.Setup.Wording().RemovePlugin)
		}
		if err == nil && !edit.Remove().None() {
			found, err = true, r.save(edit, "Removed the hook from")
		}
		failures = append(failures, err)
	}
	err := errors.Join(failures...)
	if !found && err == nil {
		fmt.Fprintf(r.Out, "The hook is not registered in %s.\n", strings.Join(paths, " or "))
	}
	return err
}

func (r registration) save(edit *register.Edit, done string) error {
	if r.dryRun {
		_, err := r.Out.Write(edit.Diff())
		return err
	}
	id, err := edit.Save()
	if err != nil {
		return err
	}
	fmt.Fprintf(r.Out, "%s %s.\n", done, edit.Path)
	r.mentionBackup(id)
	fmt.Fprintf(r.Out, "Restart agents that are already running (`%s` keeps the conversation).\n", r.adapter.Setup.Wording().Resume)
	return nil
}
