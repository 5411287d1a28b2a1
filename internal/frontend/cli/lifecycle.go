package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
)

func (a *App) lifecycleCommands() []*cobra.Command {
	return []*cobra.Command{a.startCommand(), a.restartCommand(), a.endCommand(), launchCommand()}
}

func (a *App) startCommand() *cobra.Command {
	var request control.StartRequest
	var actor actorFlags
	var asJSON bool
	command := &cobra.Command{
		Use:   "start NAME [-- ARGS]",
		Short: "Start an agent in a new tmux session or zellij pane",
		Long: `Start an agent under a name, and print its handle once it takes input and has the prompt.
ARGS go to the agent's program. If the agent does not get ready, its screen is printed,
and the command exits 1 if the agent has exited, or 3 if it still runs.
On an operator, NAME@HOST starts it on that host, where --dir counts from the home folder.`,
		Example: `  wakerelay start warden --prompt "Fix the login test"
  wakerelay start api --dir ~/src/shop --worktree fix/login -- --model opus
  wakerelay start docs --prompt - <task.md`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if dash := command.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) > 1) {
				return usagef("give one NAME, and put -- between it and the program's arguments")
			}
			request.Name, request.Args = args[0], args[1:]
			if request.Prompt == "-" {
				text, err := io.ReadAll(io.LimitReader(a.In, fleet.MaxTyped+1))
				if err != nil {
					return err
				}
				request.Prompt = strings.TrimPrefix(string(text), "\ufeff")
			}
			onItsHost := request
			onItsHost.Name, _ = names.SplitHost(request.Name)
			if err := onItsHost.Check(); err != nil {
				return usageError{err}
			}
			if request.By, request.Note, err = actor.credit(); err != nil {
				return err
			}
			started, err := a.client().Start(command.Context(), request)
			if err != nil {
				return err
			}
			return a.printLaunched(started, asJSON, started.Handle)
		},
	}
	flags := command.Flags()
	flags.StringVar(&request.Program, "program", "", "the agent `PROGRAM`; claude-code by default")
	flags.StringVar(&request.Dir, "dir", "", "the `FOLDER` to work in; this one by default")
	flags.StringVar(&request.Worktree, "worktree", "", "work in the git worktree of this `BRANCH`, which is made if need be")
	flags.StringVar(&request.Prompt, "prompt", "", "the first prompt's `TEXT`, or - for standard input")
	flags.BoolVar(&asJSON, "json", false, "print the result as JSON")
	actor.addTo(command)
	return command
}

func (a *App) printLaunched(launched control.Launched, asJSON bool, line string) error {
	if omission := launched.Omission(); omission != "" {
		fmt.Fprintf(a.Err, "%s: %s\n", launched.Handle, plain.Line(omission))
	}
	if asJSON {
		return printJSON(a.Out, launched)
	}
	_, err := fmt.Fprintln(a.Out, line)
	return err
}

func (a *App) restartCommand() *cobra.Command {
	var request control.RestartRequest
	var actor actorFlags
	var lost, asJSON bool
	show := func(restarted control.Launched) error {
		line := restarted.Handle
		if request.DryRun {
			line = plain.Line(fmt.Sprintf("%s would run in %s: %s", line, restarted.Folder, shellLine(restarted.Command)))
		}
		return a.printLaunched(restarted, asJSON, line)
	}
	command := &cobra.Command{
		Use:   "restart (AGENT | --lost)",
		Short: "Bring back a lost or ended agent, with its conversation",
		Long: `Bring back an agent with its handle, name, folder, arguments and conversation, and print its handle
once it takes input. This works after a reboot too, and for agents that were started by hand.
Nothing is typed, and an agent that runs is refused.`,
		Example: `  wakerelay restart warden
  wakerelay restart warden --fresh     # with a new conversation
  wakerelay restart --lost --dry-run   # what would come back`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			if lost == (len(args) == 1) {
				return usagef("give either an AGENT or --lost")
			}
			if request.By, request.Note, err = actor.credit(); err != nil {
				return err
			}
			if lost {
				return a.restartLost(command.Context(), request, show)
			}
			request.Agent = args[0]
			restarted, err := a.client().Restart(command.Context(), request)
			if err != nil {
				return err
			}
			return show(restarted)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&lost, "lost", false, "every agent that is listed as lost")
	flags.BoolVar(&request.Fresh, "fresh", false, "start a new conversation")
	flags.BoolVar(&request.DryRun, "dry-run", false, "only print what would be started")
	flags.BoolVar(&asJSON, "json", false, "print each result as JSON")
	actor.addTo(command)
	return command
}

func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = plain.Quote(word)
	}
	return strings.Join(quoted, " ")
}

func (a *App) restartLost(ctx context.Context, request control.RestartRequest, show func(control.Launched) error) error {
	var all, failed int
	err := a.client().RestartLost(ctx, request, func(agent fleet.Agent, restarted control.Launched, err error) {
		if all++; err == nil {
			err = show(restarted)
		}
		if err != nil {
			failed++
			fmt.Fprintf(a.Err, "%s: %s\n", agent.Handle, plain.Text(err.Error()))
		}
	})
	if failed > 0 {
		return fmt.Errorf("%d of %d lost agents are not back", failed, all)
	}
	if err == nil && all == 0 {
		fmt.Fprintln(a.Err, "No agent is lost.")
	}
	return err
}

func (a *App) endCommand() *cobra.Command {
	var actor actorFlags
	command := &cobra.Command{
		Use:   "end AGENT",
		Short: "End an agent, and keep its conversation and its worktree",
		Long: `End an agent, even in the middle of a turn, and print its handle once it has gone.
Its conversation and its worktree stay. For a lost agent, this says that it is not to come back.`,
		Example: "  wakerelay end warden",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			request := control.EndRequest{Agent: args[0]}
			if request.By, request.Note, err = actor.credit(); err != nil {
				return err
			}
			handle, err := a.client().End(command.Context(), request)
			if err == nil {
				fmt.Fprintln(a.Out, handle)
			}
			return err
		},
	}
	actor.addTo(command)
	return command
}

// launchCommand is what a new pane runs. It asks the relay for the agent's program, and becomes that.
func launchCommand() *cobra.Command {
	return &cobra.Command{
		Use: "launch SOCKET TICKET", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			self, _ := proc.Lookup(os.Getpid())
			ref, inPane := pane.FromEnv(self.ID)
			if !inPane {
				return errors.New("this runs only in a pane that `wakerelay start` has opened")
			}
			run, err := control.Claim.Do(command.Context(), args[0], control.ClaimRequest{Ticket: args[1], Process: self.ID, Pane: ref, Env: os.Environ()})
			if err == nil {
				err = os.Chdir(run.Dir)
			}
			if err != nil {
				return err
			}
			return fmt.Errorf("%s: %w", run.Command[0], syscall.Exec(run.Command[0], run.Command, run.Env))
		},
	}
}
