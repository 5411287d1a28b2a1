// Package guard checks a tool call before it runs. It denies, warns or stays silent; it never grants a permission.
// The hook links it, so it does no work at start-up, and starts a program only when a call leaves a question open.
package guard

import (
	"context"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/guard/settings"

	"github.com/wakerelay/wakerelay/internal/guard/code"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/logfile"
	"github.com/wakerelay/wakerelay/internal/system/paths"
	"github.com/wakerelay/wakerelay/registry"
)

// Call is one tool call that an agent is about to make.
type Call struct {
	program.Call
	program.Effect
	Cwd, SessionID string
}

// Setup is the configuration as it was loaded, mistakes included.
type Setup struct {
	Config     *registry.Config
	ConfigErr  error
	Project    *registry.Project
	ProjectErr error
	Dirs       paths.Dirs
	Log        logfile.Log
}

// Verdict is what the guard says about a call. No field holds a secret.
type Verdict struct {
	Deny bool
	// Reason has every finding of a denied call, with its code, message and hint.
	Reason string
	// Context has the warnings for a call that goes ahead.
	Context string
	// Notice is for the person: a broken config, or a check that could not run.
	Notice string
	// Codes are those denied or, with Excepted, let through.
	Codes    []string
	Excepted bool
}

// Active says whether calls are to be checked. A broken config that seems to ask for the guard gets it.
func Active(s Setup) bool {
	if s.Config != nil && s.Config.Guard.Enabled {
		return true
	}
	return s.ConfigErr != nil && asksForGuard(s.Dirs.ConfigFile())
}

// Check judges one call, and counts the exceptions that it grants.
func Check(ctx context.Context, s Setup, c Call) Verdict {
	report := judge(ctx, s, c, true)
	for _, notice := range report.Notices {
		s.Log.Printf("guard: %s", notice)
	}
	verdict := report.verdict()
	for _, finding := range report.Findings {
		if finding.Exception != "" {
			s.Log.Printf("guard: exception for %s in session %s: %s", finding.Code, c.SessionID, finding.Exception)
		}
	}
	return verdict
}

// Try is Check with no trace: it logs nothing and uses up no exception.
func Try(ctx context.Context, s Setup, c Call) Report { return judge(ctx, s, c, false) }

func judge(ctx context.Context, s Setup, c Call, spend bool) (report Report) {
	defer func() {
		if fault := recover(); fault != nil {
			report.notice("the call was not fully checked: internal error: %v", fault)
		}
	}()
	policy := newPolicy(s, c.Cwd)
	call := inspect(ctx, c, policy)
	report = runValidators(call)
	if report.Denied() {
		applyExceptions(&report, call, ledger{s.Dirs, policy.Exceptions, time.Now()}, spend)
	}
	for _, err := range []error{s.ConfigErr, s.ProjectErr} {
		if err != nil {
			report.notice("the configuration has mistakes, so the defaults and the settings that could be read apply: %v", err)
		}
	}
	return report
}

// RuleTools lists the names and globs of tools that the user's rules ask for.
// The guard has to be shown calls of these, besides every call that runs a command or writes a file.
func RuleTools(g settings.Guard) []string {
	var tools []string
	for _, rule := range g.Rules {
		tools = append(tools, toolsNamed(&rule.When)...)
	}
	return tools
}

// Code is a built-in code or a rule's, with its level under a configuration.
type Code struct {
	code.Entry
	Level      code.Level `json:"level"`
	Exceptable bool       `json:"exceptable"`
}

// Codes lists the built-in codes, then those of the user's and the project's rules.
func Codes(s Setup) []Code {
	policy := newPolicy(s, "")
	var codes []Code
	for _, entry := range slices.Concat(code.Catalogue[:], policy.ruleEntries()) {
		codes = append(codes, Code{entry, policy.level(entry), policy.exceptable(entry.Code)})
	}
	return codes
}
