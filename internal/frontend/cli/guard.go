package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/wakerelay/wakerelay/internal/guard"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
)

func (a *App) guardCommands() []*cobra.Command {
	command := &cobra.Command{Use: "guard", Short: "Try and explain the checks that stop an agent's bad tool calls"}
	command.AddCommand(a.guardCheckCommand(), a.guardExplainCommand())
	return []*cobra.Command{command}
}

// guardSetup loads the configuration as the hook would for an agent in the working folder.
func (a *App) guardSetup() (setup guard.Setup, cwd string, err error) {
	if cwd, err = os.Getwd(); err != nil {
		return setup, "", err
	}
	setup.Dirs = a.Dirs
	setup.Config, setup.ConfigErr = a.config()
	setup.Project, setup.ProjectErr = registry.LoadProject(cwd)
	return setup, cwd, nil
}

func (a *App) guardCheckCommand() *cobra.Command {
	var asJSON, powerShell bool
	var write string
	command := &cobra.Command{
		Use:   "check COMMAND",
		Short: "Say what the guard would do with a command, without running it",
		Long: `Say what the guard would do with a command in this folder, without running it.
It exits 1 for a denial. It works while the guard is off, and uses up no exception.`,
		Example: `  wakerelay guard check 'git commit -nm wip'
  wakerelay guard check --json 'git push --force origin main'
  wakerelay guard check - < script.sh                # the command is on stdin
  wakerelay guard check --write main.go < draft.go   # a Write call`,
		RunE: func(command *cobra.Command, args []string) error {
			setup, cwd, err := a.guardSetup()
			if err != nil {
				return err
			}
			call, err := a.guardCall(args, write)
			if err != nil {
				return err
			}
			if powerShell {
				call.Shell = program.PowerShell
			}
			call.Cwd, call.Tool = cwd, a.programSetup().ToolFor(call.Kind, call.Shell)
			report := guard.Try(command.Context(), setup, call)
			if err := a.printGuardReport(report, guard.Active(setup), asJSON); err != nil {
				return err
			}
			if report.Denied() {
				return errors.New("the guard would deny this")
			}
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the verdict and findings as JSON")
	command.Flags().BoolVar(&powerShell, "powershell", false, "read the command as PowerShell")
	command.Flags().StringVar(&write, "write", "", "check writing stdin to `FILE`, in place of a command")
	return command
}

func (a *App) guardCall(args []string, write string) (guard.Call, error) {
	const maxInput = 16 << 20
	if write == "" && len(args) != 1 || write != "" && len(args) != 0 {
		return guard.Call{}, usagef("give one command in quotes, or --write FILE")
	}
	text := strings.Join(args, "")
	if write != "" || text == "-" {
		data, err := io.ReadAll(io.LimitReader(a.In, maxInput+1))
		if err != nil || len(data) > maxInput {
			return guard.Call{Call: program.Call{Kind: program.CallWrite, Oversized: true}}, err
		}
		text = string(data)
	}
	if write == "" {
		return guard.Call{Call: program.Call{Kind: program.CallCommand}, Effect: program.Effect{Command: strings.TrimPrefix(text, "\ufeff")}}, nil
	}
	return guard.Call{Call: program.Call{Kind: program.CallWrite}, Effect: program.Effect{Files: []program.File{{Path: write, Content: text}}}}, nil
}

func (a *App) printGuardReport(report guard.Report, enabled, asJSON bool) error {
	verdict := "pass"
	if report.Denied() {
		verdict = "deny"
	} else if len(report.Findings) > 0 {
		verdict = "warn"
	}
	if asJSON {
		return printJSON(a.Out, struct {
			Verdict  string          `json:"verdict"`
			Enabled  bool            `json:"enabled"`
			Findings []guard.Finding `json:"findings"`
			Notices  []string        `json:"notices"`
		}{verdict, enabled, append([]guard.Finding{}, report.Findings...), append([]string{}, report.Notices...)})
	}
	fmt.Fprintln(a.Out, verdict)
	for _, finding := range report.Findings {
		fmt.Fprintln(a.Out, finding)
	}
	for _, notice := range report.Notices {
		fmt.Fprintln(a.Err, "Note:", notice)
	}
	if !enabled {
		fmt.Fprintf(a.Err, "Note: the guard is off. Set enabled = true under [guard] in %s, then run `wakerelay register-hooks`.\n", a.Dirs.ConfigFile())
	}
	return nil
}

func (a *App) guardExplainCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "explain [CODE]",
		Short: "Explain one code, or list them all with their levels",
		Example: `  wakerelay guard explain SKIP_HOOKS
  wakerelay guard explain --json   # every code, one a line`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			setup, _, err := a.guardSetup()
			if err != nil {
				return err
			}
			if err := errors.Join(setup.ConfigErr, setup.ProjectErr); err != nil {
				fmt.Fprintln(a.Err, "Note: the configuration has mistakes:", plain.Text(err.Error()))
			}
			codes := guard.Codes(setup)
			if len(args) == 1 {
				if codes, err = guardCodeNamed(codes, args[0]); err != nil {
					return err
				}
			}
			return a.printGuardCodes(codes, asJSON)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON, one code a line")
	return command
}

func guardCodeNamed(codes []guard.Code, written string) ([]guard.Code, error) {
	var names []string
	for _, each := range codes {
		names = append(names, each.Code)
	}
	at := slices.Index(names, strings.ToUpper(strings.Trim(written, "[] ")))
	if at < 0 {
		return nil, fmt.Errorf("there is no code %q%s", written, registry.Suggest(written, names))
	}
	return codes[at : at+1], nil
}

func (a *App) printGuardCodes(codes []guard.Code, asJSON bool) error {
	table := tabwriter.NewWriter(a.Out, 0, 0, 2, ' ', 0)
	for _, each := range codes {
		switch {
		case asJSON:
			if err := printJSON(a.Out, each); err != nil {
				return err
			}
		case len(codes) > 1:
			fmt.Fprintf(table, "%s\t%s\t%s\n", each.Code, each.Level, plain.Line(each.Finds))
		default:
			exception := "not allowed; codes under [guard.exceptions] lists those that are"
			if each.Exceptable {
				exception = "# EXC:" + each.Code + ":reason"
			}
			fmt.Fprintf(table, "Code:\t%s\nFinds:\t%s\nHint:\t%s\n", each.Code, plain.Line(each.Finds), plain.Line(each.Hint))
			fmt.Fprintf(table, "Level:\t%s (by default %s); set %s to \"off\", \"warn\" or \"deny\" under [guard.codes]\n", each.Level, each.Default, each.Code)
			fmt.Fprintf(table, "Exception:\t%s\n", exception)
		}
	}
	return table.Flush()
}
