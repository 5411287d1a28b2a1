package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/sms"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// smsCLI is the `sms` commands, with the flag that they share.
type smsCLI struct {
	*App
	destination string
}

type smsAccount struct {
	sms.Account
	setup delivery.Setup
}

func (a *App) smsCommands() []*cobra.Command {
	s := &smsCLI{App: a}
	group := &cobra.Command{
		Use:   "sms",
		Short: "Pair a phone, and choose the agents that text it",
		Long:  "Pair a phone with a twilio or tocsin destination, and choose the agents that text it.",
		Example: `  wakerelay sms login +15555550123   # texts a code
  wakerelay sms pair 123456
  wakerelay sms stop --agent warden  # no texts about this one
  wakerelay sms status`,
	}
	group.PersistentFlags().StringVar(&s.destination, "destination", "", "the SMS destination, when there are several")
	group.AddCommand(s.login(), s.pair(), s.status(), s.logout(), s.start(), s.stop())
	return []*cobra.Command{group}
}

func (s *smsCLI) login() *cobra.Command {
	return &cobra.Command{
		Use: "login +NUMBER", Short: "Text a pairing code to a phone", Args: cobra.ExactArgs(1),
		Example: "  wakerelay sms login +15555550123",
		RunE: func(command *cobra.Command, args []string) error {
			phone := strings.TrimSpace(args[0])
			if !sms.ValidPhone(phone) {
				return usagef("write the number in E.164: a +, the country code and the rest, with no spaces, such as +15555550123")
			}
			return s.withOne("A code is on its way. Within 10 minutes, run `wakerelay sms pair CODE`.",
				func(account sms.Account) error { return account.Login(command.Context(), phone) })
		},
	}
}

func (s *smsCLI) pair() *cobra.Command {
	return &cobra.Command{
		Use: "pair CODE", Short: "Confirm the code that login texted", Args: cobra.ExactArgs(1),
		Example: "  wakerelay sms pair 123456",
		RunE: func(command *cobra.Command, args []string) error {
			code := strings.TrimSpace(args[0])
			if !sms.ValidCode(code) {
				return usagef("the code has six digits")
			}
			return s.withOne("Paired.", func(account sms.Account) error { return account.Pair(command.Context(), code) })
		},
	}
}

func (s *smsCLI) logout() *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "Forget the phone, and stop all texts", Args: cobra.NoArgs,
		Example: "  wakerelay sms logout",
		RunE: func(command *cobra.Command, _ []string) error {
			return s.withOne("Logged out.", func(account sms.Account) error { return account.Logout(command.Context()) })
		},
	}
}

func (s *smsCLI) start() *cobra.Command {
	return s.switchCommand("on", sms.Account.Start, &cobra.Command{
		Use: "start [DESCRIPTION]", Short: "Text about an agent; a description names it in the texts",
		Example: `  wakerelay sms start                # the agent that runs this, or the only one
  wakerelay sms start --agent warden "schema migration"`,
	})
}

func (s *smsCLI) stop() *cobra.Command {
	stop := func(account sms.Account, ctx context.Context, agent fleet.Agent, _ string) error {
		return account.Stop(ctx, agent)
	}
	return s.switchCommand("off", stop, &cobra.Command{
		Use: "stop", Short: "Stop texting about an agent", Args: cobra.NoArgs,
		Example: "  wakerelay sms stop --agent warden",
	})
}

func (s *smsCLI) switchCommand(position string, flip func(sms.Account, context.Context, fleet.Agent, string) error, command *cobra.Command) *cobra.Command {
	name := command.Flags().String("agent", "", "a handle, agent_id or multiplexer session (default: the agent that runs this, else the only one)")
	command.RunE = func(command *cobra.Command, args []string) error {
		accounts, err := s.accounts()
		if err != nil {
			return err
		}
		status, err := s.client().Status(command.Context())
		if err != nil {
			return err
		}
		agent, err := smsAgent(status.Agents, *name, s.Programs.SessionFromEnv())
		if err != nil {
			return err
		}
		accounts = slices.DeleteFunc(accounts, func(account smsAccount) bool { return !account.Switches().Covers(agent) })
		if len(accounts) == 0 {
			return fmt.Errorf("%s has ended, or is not among the `agents` of an SMS destination", agent.Handle)
		}
		var failures []error
		for _, account := range accounts {
			if err := flip(account, command.Context(), agent, strings.Join(args, " ")); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", account.setup.Name, err))
				continue
			}
			fmt.Fprintln(s.Out, plain.Line(fmt.Sprintf("%s: texting is %s for %s (%s).", account.setup.Name, position, agent.Handle, agent.AgentID)))
		}
		return errors.Join(failures...)
	}
	return command
}

// smsAgent is the named agent, else the one that runs this command, else the only one.
func smsAgent(agents []fleet.Agent, name, session string) (fleet.Agent, error) {
	if name != "" {
		return fleet.Find(agents, name)
	}
	living := slices.DeleteFunc(agents, func(agent fleet.Agent) bool { return agent.State == wake.StateTerminated })
	here, inPane := pane.FromEnv(proc.ID{})
	for _, runsThis := range []func(fleet.Agent) bool{
		func(agent fleet.Agent) bool { return session != "" && agent.SessionID == session },
		func(agent fleet.Agent) bool {
			return inPane && agent.Origin.Pane != nil && agent.Origin.Pane.Same(here)
		},
		// An agent that we have not heard from does not mean another one.
		func(fleet.Agent) bool { return session == "" && len(living) == 1 },
	} {
		if at := slices.IndexFunc(living, runsThis); at >= 0 {
			return living[at], nil
		}
	}
	if len(living) == 0 || session != "" {
		return fleet.Agent{}, errors.New("no such agent has been heard from; run `wakerelay register-hooks`, then start it")
	}
	return fleet.Agent{}, fmt.Errorf("%d agents are running; name one with --agent (`wakerelay status` lists them)", len(living))
}

func (s *smsCLI) status() *cobra.Command {
	command := &cobra.Command{
		Use: "status", Short: "Show the pairing, and the agents that are texted about", Args: cobra.NoArgs,
		Example: "  wakerelay sms status --json",
	}
	asJSON := command.Flags().Bool("json", false, "print one JSON object a line, for each SMS destination")
	command.RunE = func(command *cobra.Command, _ []string) error {
		accounts, err := s.accounts()
		if err != nil {
			return err
		}
		all, err := s.client().Status(command.Context())
		if err != nil {
			return err
		}
		for _, account := range accounts {
			status, err := account.Status(command.Context())
			if err != nil {
				return err
			}
			status.Destination, status.Type = account.setup.Name, account.setup.Type
			status.Agents = account.Switches().List(all.Agents)
			if !*asJSON {
				fmt.Fprint(s.Out, plain.Text(describeSMS(status)))
			} else if err := printJSON(s.Out, status); err != nil {
				return err
			}
		}
		return nil
	}
	return command
}

func describeSMS(status sms.Status) string {
	lines := []string{"not paired; run `wakerelay sms login +NUMBER`"}
	if status.Paired {
		lines[0] = "paired with the number that ends in " + status.PhoneEnding
	}
	if !status.Expires.IsZero() {
		lines[0] += ", until " + status.Expires.Local().Format(time.DateOnly)
	}
	if status.AwaitingCode {
		lines = append(lines, "a code was texted; run `wakerelay sms pair CODE`")
	}
	if status.Paired && status.DailyCap > 0 {
		lines = append(lines, fmt.Sprintf("%d of %d texts in the last 24 hours", status.SentToday, status.DailyCap))
	}
	if status.Problem != "" {
		lines = append(lines, "problem: "+status.Problem)
	}
	for _, agent := range status.Agents {
		position := "off"
		if agent.On && status.Paired {
			position = "on "
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s  %s (%s)  %s", position, agent.Handle, agent.AgentID, agent.Description)))
	}
	return fmt.Sprintf("%s (%s): %s\n", status.Destination, status.Type, strings.Join(lines, "\n  "))
}

// accounts lists the SMS destinations that --destination allows, and fails if there is none.
func (s *smsCLI) accounts() ([]smsAccount, error) {
	config, err := s.config()
	if err != nil {
		return nil, err
	}
	var accounts []smsAccount
	for _, name := range slices.Sorted(maps.Keys(config.Destinations)) {
		setup := delivery.Setup{
			Name: name, Destination: config.Destinations[name], Config: config, Dirs: s.Dirs,
			Log: logfile.Log{Path: s.Dirs.Log(), Source: "sms"},
		}
		if account, ok := delivery.New(setup).(sms.Account); ok && !setup.Off() && cmp.Or(s.destination, name) == name {
			accounts = append(accounts, smsAccount{account, setup})
		}
	}
	switch {
	case len(accounts) > 0:
		return accounts, nil
	case s.destination != "":
		return nil, fmt.Errorf("no enabled twilio or tocsin destination is called %q", s.destination)
	}
	return nil, fmt.Errorf(`there is no SMS destination; add one to %s:

  [destinations.sms]
  type = "twilio"     # or "tocsin", which needs only url or CLAUDE_SMS_SERVER_URL
  account_sid = "AC…"
  auth_token = "file:~/.config/wakerelay/twilio-token"
  from = "+15555550100"`, s.Dirs.ConfigFile())
}

// withOne acts on the one account that is meant, and says done.
func (s *smsCLI) withOne(done string, act func(sms.Account) error) error {
	accounts, err := s.accounts()
	if err != nil {
		return err
	}
	if len(accounts) > 1 {
		return usagef("there are %d SMS destinations; name one, as in --destination %s", len(accounts), accounts[0].setup.Name)
	}
	if err := act(accounts[0]); err != nil {
		return err
	}
	fmt.Fprintln(s.Out, done)
	return nil
}
