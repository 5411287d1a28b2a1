// Package cli is the wakerelay command: one file for each group of commands.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/frontend/client"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/install"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
)

// Exit codes.
const (
	exitDone = iota
	exitFailed
	exitUsage
	exitTimedOut
)

// App is what every command works with. Data goes to Out, and all else to Err.
type App struct {
	Dirs  paths.Dirs
	Kinds delivery.Kinds
	// Programs are the agent programs that the commands know.
	Programs program.List
	In       io.Reader
	Out      io.Writer
	Err      io.Writer
}

// Root builds the tree of commands.
func (a *App) Root() *cobra.Command {
	root := &cobra.Command{
		Use:   install.CLI,
		Short: "Wake an orchestrator or a person when a coding agent finishes, asks or breaks",
		Example: `  wakerelay register-hooks          # once; then start agents as usual
  wakerelay status                  # who needs someone?
  wakerelay wait --cursor me        # block for the next wake
  wakerelay answer 01K… --reply 2   # settle a question`,
		Version:       install.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Set up:", slices.Concat(a.setupCommands(), a.guardCommands())},
		{"Watch:", slices.Concat(a.readCommands(), a.boardCommands())},
		{"Act:", slices.Concat(a.actCommands(), a.lifecycleCommands())},
		{"Reach people:", slices.Concat(a.deskCommands(), a.smsCommands())},
		{"Many hosts:", a.hostCommands()},
		{"The relay:", a.relayCommands()},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(a.versionCommand())
	usage := root.UsageFunc()
	root.SetUsageFunc(func(command *cobra.Command) error { return usage(withPlainSwitches(command)) })
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	return root
}

func (a *App) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  wakerelay version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintln(a.Out, install.CLI, "version", install.Version)
			return err
		},
	}
}

// Run runs one command line and returns its exit code.
func (a *App) Run(ctx context.Context, args []string) int {
	root := a.Root()
	root.SetArgs(args)
	began := false
	prepare(root, &began)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	fmt.Fprintf(a.Err, "wakerelay: %s\n", plain.Text(err.Error()))
	_, misused := errors.AsType[usageError](err)
	switch {
	case misused || !began:
		fmt.Fprintf(a.Err, "Usage: %s\nSee `%s --help`.\n", command.UseLine(), command.CommandPath())
		return exitUsage
	case errors.Is(err, fleet.ErrUnconfirmed), errors.Is(err, errTimedOut):
		return exitTimedOut
	}
	return exitFailed
}

// prepare makes whatever cobra refuses before a command begins a usage error, an unknown subcommand included.
func prepare(command *cobra.Command, began *bool) {
	for _, child := range command.Commands() {
		prepare(child, began)
	}
	run := command.RunE
	if run == nil && command.HasParent() {
		command.Args = cobra.NoArgs
		run = func(command *cobra.Command, _ []string) error { return command.Help() }
	}
	if run != nil {
		command.RunE = func(command *cobra.Command, args []string) error {
			*began = true
			return run(command, args)
		}
	}
}

var errTimedOut = errors.New("timed out")

// usageError exits 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func (a *App) config() (*registry.Config, error) { return a.Kinds.Load(a.Dirs.ConfigFile()) }

func (a *App) client() client.Client {
	return client.Client{Dirs: a.Dirs, Kinds: a.Kinds, Programs: a.Programs, Note: func(sentence string) { fmt.Fprintln(a.Err, plain.Line(sentence)) }}
}

// atTerminal is true when a person reads the output.
func (a *App) atTerminal() bool {
	out, isFile := a.Out.(*os.File)
	return isFile && term.IsTerminal(out.Fd())
}

// tell says what a command did, to a person only.
func (a *App) tell(sentence string) {
	if a.atTerminal() {
		fmt.Fprintln(a.Out, plain.Line(sentence))
	}
}

// printJSON writes value on one line.
func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
