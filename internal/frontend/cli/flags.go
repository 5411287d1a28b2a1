package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wakerelay/wakerelay/internal/frontend/client"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	agentFlagHelp   = "only this `AGENT`: its handle, name, label, window, folder, branch or pane id, or a glob"
	allFlagHelp     = "every agent, except the one that runs this command"
	triggerFlagHelp = "only these `TRIGGERS`, with commas between them; !NAME leaves one out"
	sinceFlagHelp   = "since this `TIME`: 8h, 22:00 or 2026-03-01"
)

// byCLI is how the journal names these commands.
const byCLI = "cli"

// switchValue hides from pflag that a flag is a boolean, so that help reads --json and not --json[=true|false].
type switchValue struct{ pflag.Value }

func withPlainSwitches(command *cobra.Command) *cobra.Command {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Value.Type() == "bool" {
			flag.Value = switchValue{flag.Value}
		}
	})
	return command
}

// withAll puts the glob for every agent in front of the arguments, if --all was given.
func withAll(all bool, args []string) []string {
	if all {
		return append([]string{client.Everyone}, args...)
	}
	return args
}

// durationFlag takes what the config takes, such as 30d.
type durationFlag struct{ registry.Duration }

func (d *durationFlag) Set(text string) error { return d.UnmarshalText([]byte(text)) }
func (d *durationFlag) Type() string          { return "duration" }
func (d *durationFlag) String() string {
	if d.Duration.Duration == 0 {
		return ""
	}
	return d.Duration.String()
}

// sinceFlag is a time in the past.
type sinceFlag struct{ at time.Time }

func (s *sinceFlag) Type() string   { return "time" }
func (s *sinceFlag) String() string { return "" }
func (s *sinceFlag) Set(text string) (err error) {
	s.at, err = client.ParseSince(text, time.Now())
	return err
}

// actorFlags say who acts, and why.
type actorFlags struct{ name, note string }

func (f *actorFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.name, "as", "", "the `NAME` that the journal gives you; WAKERELAY_ACTOR by default")
	command.Flags().StringVar(&f.note, "note", "", "`TEXT` for the journal, which the agent does not see")
}

func (f *actorFlags) credit() (by, note string, err error) {
	if by, note, err = client.Credit(byCLI, cmp.Or(f.name, os.Getenv(client.ActorVariable)), f.note); err != nil {
		err = usageError{err}
	}
	return by, note, err
}

// awaitFlags are those of a command that blocks for a wake and prints it.
type awaitFlags struct {
	json, brief bool
	timeout     durationFlag
	flags       *pflag.FlagSet
}

func (f *awaitFlags) addTo(command *cobra.Command) {
	f.flags = command.Flags()
	f.flags.BoolVar(&f.json, "json", false, "as JSON")
	f.flags.BoolVar(&f.brief, "brief", false, "each wake in one line")
	f.flags.Var(&f.timeout, "timeout", "stop waiting after this long, such as 90s or 10m")
	command.MarkFlagsMutuallyExclusive("json", "brief")
}

// within gives await the time that --timeout allows.
func (f *awaitFlags) within(ctx context.Context, await func(context.Context) error) error {
	if f.flags.Changed("timeout") {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout.Duration.Duration)
		defer cancel()
	}
	err := await(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: no wake within %s", errTimedOut, cmp.Or(f.timeout.String(), "0s"))
	}
	return err
}

// render is a wake in the form that the flags ask for, with a final newline.
func (a *App) render(f *awaitFlags, w wake.Wake) (string, error) {
	switch {
	case f.brief:
		return w.Brief() + "\n", nil
	case f.json:
		var text strings.Builder
		err := printJSON(&text, w)
		return text.String(), err
	}
	return w.Text(a.textOptions(w)), nil
}
