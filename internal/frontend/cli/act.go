package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/frontend/client"
	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

func (a *App) actCommands() []*cobra.Command {
	return []*cobra.Command{a.answerCommand(), a.sendCommand(), a.ackCommand(), a.muteCommand(), a.nameCommand()}
}

func (a *App) answerCommand() *cobra.Command {
	var reply fleet.Reply
	var actor actorFlags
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
			by, note, err := actor.credit()
			if err != nil {
				return err
			}
			if err := a.client().Answer(command.Context(), control.AnswerRequest{ID: args[0], Reply: reply, By: by, Note: note}); err != nil {
				return err
			}
			if a.atTerminal() {
				record, _ := a.client().StoredRecord(command.Context(), args[0]) // The answer has arrived, whatever this read does.
				a.tell(describeAnswer(record.Wake, reply))
			}
			return nil
		},
	}
	flags := command.Flags()
	flags.Bool("allow", false, "allow the tool call, or approve the plan")
	flags.Bool("always", false, "allow it, and calls like it from now on")
	flags.StringVar(&reply.Reason, "deny", "", "refuse, telling the model the `REASON`")
	flags.StringArrayVar(&reply.Replies, "reply", nil, "numbers, a label or free `TEXT`; once for each question")
	command.MarkFlagsMutuallyExclusive(decisions...)
	actor.addTo(command)
	return command
}

func describeAnswer(w wake.Wake, reply fleet.Reply) string {
	asked := alert.Summary(w)
	switch reply.Decision {
	case fleet.Allow:
		return fmt.Sprintf("Allowed for %s: %s", w.Session.Handle, asked)
	case fleet.Always:
		return fmt.Sprintf("Allowed for %s, and from now on: %s", w.Session.Handle, asked)
	case fleet.Deny:
		return fmt.Sprintf("Denied for %s: %s", w.Session.Handle, asked)
	}
	return fmt.Sprintf("Answered %s: %s %s", w.Session.Handle, asked, strings.Join(reply.Replies, " | "))
}

// forEach acts on all agents at once, and gives each a line. Where some fail, so does the command.
func (a *App) forEach(agents []fleet.Agent, act func(fleet.Agent) (line string, err error)) error {
	var failed, unconfirmed int
	client.ForEach(agents, act, func(agent fleet.Agent, line string, err error) {
		if line != "" {
			fmt.Fprintln(a.Out, strings.TrimSuffix(line, "\n"))
		}
		if err != nil {
			failed++
			fmt.Fprintf(a.Err, "%s: %s\n", agent.Handle, plain.Line(err.Error()))
		}
		if errors.Is(err, fleet.ErrUnconfirmed) || errors.Is(err, errTimedOut) {
			unconfirmed++
		}
	})
	switch failed {
	case 0:
		return nil
	case unconfirmed:
		return fmt.Errorf("%w for %d of %d agents", fleet.ErrUnconfirmed, failed, len(agents))
	}
	return fmt.Errorf("it failed for %d of %d agents", failed, len(agents))
}

func (a *App) ackCommand() *cobra.Command {
	var actor actorFlags
	var all bool
	command := &cobra.Command{
		Use:   "ack (ID | AGENT | GLOB | --all)",
		Short: "Mark a wake as dealt with, so that it escalates no further",
		Long: `Mark finished work that needs no reply as dealt with. That cancels its later alerts, and the turn's idle notice.
Given agents, it marks all their wakes except open prompts, and reports for each agent.`,
		Example: `  wakerelay ack 01K…
  wakerelay ack 'api-*' --note "merged"
  wakerelay ack --all`,
		Args: func(command *cobra.Command, args []string) error {
			return cobra.ExactArgs(1)(command, withAll(all, args))
		},
		RunE: func(command *cobra.Command, args []string) error {
			ctx, request := command.Context(), control.AckRequest{}
			var err error
			if request.By, request.Note, err = actor.credit(); err != nil {
				return err
			}
			record, agents, err := a.client().AckTarget(ctx, withAll(all, args)[0])
			switch {
			case err != nil:
				return err
			case record != nil:
				request.ID = record.Wake.ID
				if err = a.client().Ack(ctx, request); err == nil {
					a.tell(describeAck(*record))
				}
				return err
			}
			return a.forEach(agents, func(agent fleet.Agent) (string, error) {
				acked, err := a.client().AckAgent(ctx, agent.Handle, request)
				line := fmt.Sprintf("%s: %d acknowledged", agent.Handle, acked)
				if len(agent.OpenPrompts) > 0 {
					line += "; its prompt " + agent.OpenPrompts[0] + " still needs an answer"
				}
				return line, err
			})
		},
	}
	command.Flags().BoolVar(&all, "all", false, allFlagHelp)
	actor.addTo(command)
	return command
}

func describeAck(record fleet.Record) string {
	w := record.Wake
	switch {
	case record.Settled != nil:
		return fmt.Sprintf("Wake %s of %s was dealt with already, by %s.", w.ID, w.Session.Handle, record.Settled.By)
	case w.Prompt != nil:
		return fmt.Sprintf("Acknowledged wake %s of %s. It alerts nobody further, but still needs an answer.", w.ID, w.Session.Handle)
	}
	return fmt.Sprintf("Acknowledged wake %s of %s.", w.ID, w.Session.Handle)
}

func (a *App) muteCommand() *cobra.Command {
	var request control.MuteRequest
	var length durationFlag
	var all bool
	command := &cobra.Command{
		Use:   "mute [AGENT | GLOB | --all]",
		Short: "Keep an agent's wakes in the journal, and route none",
		Long: `Keep an agent's wakes in the journal, and route none. With --people, orchestrators still get them.
With no AGENT it is the one that runs this command.`,
		Example: `  wakerelay mute warden --for 30m
  wakerelay mute warden --turns 3
  wakerelay mute warden                    # until --off
  wakerelay mute --all --people --for 8h   # a quiet night, while the orchestrator works
  wakerelay mute 'api-*' --off`,
		Args: func(command *cobra.Command, args []string) error {
			return cobra.MaximumNArgs(1)(command, withAll(all, args))
		},
		RunE: func(command *cobra.Command, args []string) error {
			name := strings.Join(withAll(all, args), "")
			request.For = length.Duration.Duration
			if flags := command.Flags(); flags.Changed("for") && request.For <= 0 || flags.Changed("turns") && request.Turns <= 0 {
				return usagef("a mute lasts for a time or a number of turns above zero; --off ends one")
			}
			mute := func(name string) (string, error) {
				request := request
				request.Agent = name
				agent, err := a.client().Mute(command.Context(), request)
				if err != nil {
					return "", err
				}
				return agent.Handle + " " + describeMute(agent), nil
			}
			group, err := a.client().Group(command.Context(), name, false)
			if err != nil {
				return err
			}
			if group != nil {
				return a.forEach(group, func(agent fleet.Agent) (string, error) { return mute(agent.Handle) })
			}
			line, err := mute(name)
			if err == nil {
				fmt.Fprintln(a.Out, line)
			}
			return err
		},
	}
	command.Flags().Var(&length, "for", "for this long, such as 30m")
	command.Flags().IntVar(&request.Turns, "turns", 0, "for the next `N` turns")
	command.Flags().BoolVar(&request.Off, "off", false, "end the mute")
	command.Flags().BoolVar(&request.People, "people", false, "spare only people; orchestrators still hear")
	command.Flags().BoolVar(&all, "all", false, allFlagHelp)
	command.MarkFlagsMutuallyExclusive("for", "turns", "off")
	return command
}

func describeMute(agent fleet.Agent) string {
	switch mute := agent.Mute; {
	case mute == nil:
		return "is not muted."
	case mute.Turns > 0:
		return fmt.Sprintf("is %s. Turns left: %d.", mute.Word(), mute.Turns)
	case !mute.Until.IsZero():
		return fmt.Sprintf("is %s until %s.", mute.Word(), mute.Until.Local().Format(time.DateTime))
	}
	return fmt.Sprintf("is %s until `wakerelay mute %s --off`.", agent.Mute.Word(), agent.Handle)
}

func (a *App) nameCommand() *cobra.Command {
	var reset bool
	command := &cobra.Command{
		Use:   "name [AGENT] (NAME | --reset)",
		Short: "Give an agent a name, which becomes its agent_id",
		Long: `Give an agent a name, which becomes its agent_id in commands, wakes and alerts. Its handle stays.
With no AGENT it is the one that runs this command.`,
		Example: `  wakerelay name night-db86 api
  wakerelay name %3 api          # the agent in that tmux pane
  wakerelay name api --reset     # back to the name that it had`,
		Args: func(command *cobra.Command, args []string) error {
			if reset {
				return cobra.MaximumNArgs(1)(command, args)
			}
			return cobra.RangeArgs(1, 2)(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			var request control.NameRequest
			if !reset {
				request.Name, args = args[len(args)-1], args[:len(args)-1]
				if err := names.Check(request.Name); err != nil {
					return usageError{err}
				}
			}
			request.Agent = strings.Join(args, "")
			agent, err := a.client().Name(command.Context(), request)
			if err == nil {
				fmt.Fprintf(a.Out, "%s is now called %s.\n", agent.Handle, plain.Line(agent.AgentID))
			}
			return err
		},
	}
	command.Flags().BoolVar(&reset, "reset", false, "take the name back")
	return command
}
