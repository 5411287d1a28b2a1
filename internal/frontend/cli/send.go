package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/wake"
)

// sender is one run of `send`.
type sender struct {
	*App
	request   control.SendRequest
	actor     actorFlags
	output    awaitFlags
	all, wait bool
	// several is true when each agent's output has to name it.
	several bool
}

func (a *App) sendCommand() *cobra.Command {
	s := &sender{App: a}
	command := &cobra.Command{
		Use:   "send (AGENT | GLOB | --all) (type TEXT | choose N | enter | esc | submit | clear_then CMD | snapshot)",
		Short: "Drive an agent's pane, safely",
		Long: `Drive an agent's pane. It reads the screen first, and refuses to type into a dialog,
over a person's draft, or into a pane that no longer runs the agent. AGENT is a handle, or a name,
label, window, folder, branch or pane id that fits one agent. To settle a prompt, prefer answer.

It says whether text was taken, or queued behind a running turn. With --wait it prints instead
the wake that ends or blocks the text's turn; a timeout exits 3.`,
		Example: `  wakerelay send warden type "Now run the tests"   # confirmed by the agent
  wakerelay send warden type "Do they pass?" --wait --brief
  wakerelay send 'api-*' type "Rebase on main"     # several agents, each reported
  git diff | wakerelay send warden type -          # text from stdin
  wakerelay send warden clear_then "Read PLAN.md"  # /clear, then a new prompt
  wakerelay send warden choose 2 --prompt 01K…     # a key in that dialog
  wakerelay send --all esc                         # interrupt
  wakerelay send warden snapshot                   # print the screen`,
		Args: func(command *cobra.Command, args []string) error {
			return cobra.MinimumNArgs(2)(command, withAll(s.all, args))
		},
		RunE: func(command *cobra.Command, args []string) error {
			return s.run(command.Context(), withAll(s.all, args))
		},
	}
	flags := command.Flags()
	flags.BoolVar(&s.request.Raw, "raw", false, `allow text that starts with "!", which the client runs as a shell command`)
	flags.StringVar(&s.request.Prompt, "prompt", "", "the `ID` of the permission or plan that choose, enter or submit is for")
	flags.BoolVar(&s.all, "all", false, allFlagHelp)
	flags.BoolVar(&s.wait, "wait", false, "print the wake that ends or blocks the turn")
	s.output.addTo(command)
	s.actor.addTo(command)
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf(`%w; put -- before text that starts with "-"`, err)
	})
	return command
}

func (s *sender) run(ctx context.Context, args []string) error {
	if err := s.readRequest(args[1], strings.Join(args[2:], " ")); err != nil {
		return err
	}
	group, err := s.client().Group(ctx, args[0], false)
	if err != nil {
		return err
	}
	if s.several = group != nil; s.several {
		return s.forEach(group, func(agent fleet.Agent) (string, error) { return s.sendTo(ctx, agent.Handle) })
	}
	text, err := s.sendTo(ctx, args[0])
	_, writeErr := io.WriteString(s.Out, text)
	return errors.Join(err, writeErr)
}

func (s *sender) readRequest(verb, text string) (err error) {
	if text == "-" {
		data, err := io.ReadAll(io.LimitReader(s.In, fleet.MaxTyped+1))
		if err != nil {
			return err
		}
		text = strings.TrimPrefix(string(data), "\ufeff")
	}
	switch err := fleet.CheckSend(verb, text); {
	case err != nil:
		return usageError{err}
	case s.wait && verb != fleet.VerbType && verb != fleet.VerbClearThen:
		return usagef("--wait goes with type and clear_then")
	case !s.wait && (s.output.brief || s.output.flags.Changed("timeout")):
		return usagef("--brief and --timeout go with --wait")
	}
	s.request.Verb, s.request.Text = verb, text
	s.request.By, s.request.Note, err = s.actor.credit()
	return err
}

// sendTo returns what is to be printed for one agent.
func (s *sender) sendTo(ctx context.Context, name string) (string, error) {
	request := s.request
	request.Agent = name
	result, err := s.client().Send(ctx, request)
	var text strings.Builder
	switch {
	case err != nil && s.several && s.output.json:
		_ = printJSON(&text, failedSend{name, err.Error()}) // Strings always encode.
	case err != nil:
	case s.wait:
		return s.awaitReply(ctx, result)
	case s.output.json:
		err = printJSON(&text, result)
	default:
		for _, line := range append(s.describe(result), result.Lines...) {
			fmt.Fprintln(&text, line)
		}
	}
	return text.String(), err
}

type failedSend struct {
	Handle string `json:"handle"`
	Error  string `json:"error"`
}

func (s *sender) awaitReply(ctx context.Context, sent control.SendResult) (text string, err error) {
	var reply wake.Wake
	if err := s.output.within(ctx, func(ctx context.Context) (err error) {
		reply, err = s.client().Reply(ctx, sent)
		return err
	}); err != nil {
		return "", fmt.Errorf("%w. The text was %s, so do not send it again; `wakerelay wait --agent %s --after %s` goes on waiting",
			err, sent.Outcome, sent.Handle, sent.ID)
	}
	return s.render(&s.output, reply)
}

// describe is a sentence for a person, a word for a program, and for a key or a snapshot often nothing.
func (s *sender) describe(result control.SendResult) []string {
	keys := strings.TrimSpace(s.request.Verb + " " + s.request.Text)
	switch outcome := string(result.Outcome); {
	case s.several && outcome != "":
		return []string{result.Handle + ": " + outcome}
	case s.several:
		return []string{result.Handle + ": " + keys}
	case s.request.Verb == fleet.VerbSnapshot, !s.atTerminal() && outcome == "":
		return nil
	case !s.atTerminal():
		return []string{outcome}
	case result.Outcome == control.Taken:
		return []string{result.Handle + " has taken the text, and works on it."}
	case result.Outcome == control.Queued:
		return []string{result.Handle + " is in the middle of a turn, and has queued the text."}
	case result.Outcome == control.Ran:
		return []string{result.Handle + " has taken the text, and ran it as a command."}
	}
	return []string{fmt.Sprintf("Sent %s to %s.", keys, result.Handle)}
}
