package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
)

// byCLI is how the journal names these commands.
const byCLI = "cli"

func (a *App) actCommands() []*cobra.Command {
	return []*cobra.Command{a.answerCommand(), a.sendCommand(), a.ackCommand(), a.muteCommand()}
}

func (a *App) answerCommand() *cobra.Command {
	var reply fleet.Reply
	decisions := []string{string(fleet.Allow), string(fleet.Always), string(fleet.Deny), string(fleet.Respond)}
	command := &cobra.Command{
		Use:   "answer ID (--allow | --always | --deny REASON | --reply TEXT...)",
		Short: "Settle one question, permission or plan",
		Long: `Settle one question, permission or plan, with no keystrokes. The dialog stays usable
at the keyboard, and the first answer wins. It exits 0 once the agent has the answer,
1 if it is refused, and 3 if it went out but was not seen to arrive.`,
		Example: `  wakerelay answer 01K… --reply 2                     # by number, or by label
  wakerelay answer 01K… --reply Postgres --reply 1,3  # two questions, the second multi-select
  wakerelay answer 01K… --reply "Neither: use files"  # free text
  wakerelay answer 01K… --allow                       # a permission, or a plan
  wakerelay answer 01K… --deny "Use make clean"       # the model reads the reason`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			for _, decision := range decisions {
				if flag := command.Flags().Lookup(decision); flag.Changed && (flag.Value.Type() != "bool" || flag.Value.String() == "true") {
					reply.Decision = fleet.Decision(decision)
				}
			}
			if reply.Decision == "" {
				return usagef("give one of --allow, --always, --deny and --reply")
			}
			return a.client().Answer(command.Context(), args[0], reply, byCLI)
		},
	}
	flags := command.Flags()
	flags.Bool("allow", false, "allow the tool call, or approve the plan")
	flags.Bool("always", false, "allow it, and calls like it from now on")
	flags.StringVar(&reply.Reason, "deny", "", "refuse, telling the model the `REASON`")
	flags.StringArrayVar(&reply.Replies, "reply", nil, "numbers, a label or free `TEXT`; once for each question")
	command.MarkFlagsMutuallyExclusive(decisions...)
	return command
}

func (a *App) sendCommand() *cobra.Command {
	request := control.SendRequest{By: byCLI}
	var asJSON bool
	command := &cobra.Command{
		Use:   "send AGENT (type TEXT | choose N | enter | esc | submit | clear_then CMD | snapshot)",
		Short: "Drive an agent's pane, safely",
		Long: `Drive an agent's pane. It reads the screen first, and refuses to type into a dialog,
over a person's draft, or into a pane that no longer runs the agent. AGENT is a handle,
or an agent_id or multiplexer session that fits one agent. To settle a prompt, prefer answer.`,
		Example: `  wakerelay send warden type "Now run the tests"   # confirmed by the agent
  git diff | wakerelay send warden type -          # text from stdin
  wakerelay send warden clear_then "Read PLAN.md"  # /clear, then a new prompt
  wakerelay send warden choose 2 --prompt 01K…     # a key in that dialog
  wakerelay send warden esc                        # interrupt
  wakerelay send warden snapshot                   # print the screen`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			request.Agent, request.Verb, request.Text = args[0], args[1], strings.Join(args[2:], " ")
			if request.Text == "-" {
				text, err := io.ReadAll(io.LimitReader(a.In, fleet.MaxTyped+1))
				if err != nil {
					return err
				}
				request.Text = strings.TrimPrefix(string(text), "\ufeff")
			}
			if err := fleet.CheckSend(request.Verb, request.Text); err != nil {
				return usageError{err}
			}
			result, err := a.client().Send(command.Context(), request)
			if err == nil && asJSON {
				return printJSON(a.Out, result)
			}
			for _, line := range result.Lines {
				fmt.Fprintln(a.Out, line)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.BoolVar(&request.Raw, "raw", false, `allow text that starts with "!", which the client runs as a shell command`)
	flags.StringVar(&request.Prompt, "prompt", "", "the `ID` of the permission or plan that choose, enter or submit is for")
	flags.BoolVar(&asJSON, "json", false, "print the result as JSON")
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf(`%w; put -- before text that starts with "-"`, err)
	})
	return command
}

func (a *App) ackCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "ack ID",
		Short:   "Mark a wake as dealt with, so that it escalates no further",
		Long:    "Mark finished work that needs no reply as dealt with. That cancels its later alerts, and the turn's idle notice.",
		Example: "  wakerelay ack 01K…",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.client().Ack(command.Context(), args[0], byCLI)
		},
	}
}

func (a *App) muteCommand() *cobra.Command {
	var request control.MuteRequest
	var length durationFlag
	command := &cobra.Command{
		Use:   "mute [AGENT]",
		Short: "Keep an agent's wakes in the journal, and route none",
		Long:  "Keep an agent's wakes in the journal, and route none. With no AGENT it is the one that runs this command.",
		Example: `  wakerelay mute warden --for 30m
  wakerelay mute warden --turns 3
  wakerelay mute warden          # until --off
  wakerelay mute warden --off`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			request.Agent, request.For = strings.Join(args, ""), length.Duration.Duration
			if flags := command.Flags(); flags.Changed("for") && request.For <= 0 || flags.Changed("turns") && request.Turns <= 0 {
				return usagef("a mute lasts for a time or a number of turns above zero; --off ends one")
			}
			agent, err := a.client().Mute(command.Context(), request)
			if err == nil {
				fmt.Fprintln(a.Out, agent.Handle, describeMute(agent))
			}
			return err
		},
	}
	command.Flags().Var(&length, "for", "for this long, such as 30m")
	command.Flags().IntVar(&request.Turns, "turns", 0, "for the next `N` turns")
	command.Flags().BoolVar(&request.Off, "off", false, "end the mute")
	command.MarkFlagsMutuallyExclusive("for", "turns", "off")
	return command
}

func describeMute(agent fleet.Agent) string {
	switch mute := agent.Mute; {
	case mute == nil:
		return "is not muted."
	case mute.Turns > 0:
		return fmt.Sprintf("is muted. Turns left: %d.", mute.Turns)
	case !mute.Until.IsZero():
		return "is muted until " + mute.Until.Local().Format(time.DateTime) + "."
	}
	return "is muted until `wakerelay mute " + agent.Handle + " --off`."
}
