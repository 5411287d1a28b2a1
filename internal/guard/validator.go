package guard

import (
	"fmt"
	"slices"
	"sync"

	"github.com/wakerelay/wakerelay/internal/guard/code"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/registry"
)

// validator looks at the steps that its predicate selects, and gives findings of one code.
type validator struct {
	code  string
	when  registry.Predicate
	check func(*run, *step)
	traits
}

type traits uint8

const (
	// waits marks a validator that may start a program, and so runs beside the others.
	// The rest take microseconds, less than starting a thread would.
	waits traits = 1 << iota
	// once marks one that looks at the call as a whole.
	once
)

type commands = []string

var validators = [...]validator{
	{code.TooLarge, registry.Predicate{}, checkSize, once},
	{code.Unchecked, registry.Predicate{}, checkFollowed, once},
	{code.Secret, registry.Predicate{}, checkSecrets, once},
	{code.Gitleaks, registry.Predicate{}, checkGitleaks, once | waits},
	{code.Destroy, registry.Predicate{}, checkDestruction, once},
	{code.DiscardWork, registry.Predicate{}, checkDiscard, once},
	{code.SkipHooks, registry.Predicate{}, checkHooks, 0},
	{code.ForcePush, registry.Predicate{Command: commands{"git push", "gh api", "gh repo sync"}}, checkForcePush, waits},
	{code.DeleteBranch, registry.Predicate{Command: commands{"git push", "git update-ref", "gh api"}}, checkDeletion, 0},
	{code.DeleteBranch, registry.Predicate{}, checkLocalDeletion, once},
	{code.BlockedFile, registry.Predicate{Command: commands{"git add", "git update-index --add"}}, checkAdded, waits},
	{code.Backticks, registry.Predicate{Command: commands{"git", "gh", "glab"}}, checkBackticks, 0},
	{code.BackticksAny, registry.Predicate{}, checkAnyBackticks, once},
	{code.CommitSignoff, registry.Predicate{Command: commands{"git commit"}}, checkSignoff, 0},
	{code.CommitSigning, registry.Predicate{Command: commands{"git commit"}}, checkSigning, waits},
	{code.CommitEmpty, registry.Predicate{Command: commands{"git commit"}}, checkStaged, waits},
	{code.CommitTitle, registry.Predicate{Command: commands{"git commit"}}, checkCommitTitle, 0},
	{code.CommitLength, registry.Predicate{Command: commands{"git commit"}}, checkCommitLength, 0},
	{code.CommitForbidden, registry.Predicate{Command: commands{"git commit"}}, checkCommitForbidden, 0},
	{code.RemoteUnknown, registry.Predicate{Command: commands{"git push", "git fetch", "git pull"}}, checkRemoteExists, waits},
	{code.RemoteNotAllowed, registry.Predicate{Command: commands{"git push", "git fetch", "git pull"}}, checkRemoteAllowed, waits},
	{code.BranchName, registry.Predicate{Command: commands{"git"}}, checkBranchName, 0},
	{code.MergeMethod, registry.Predicate{Command: commands{"gh pr merge"}}, checkMergeMethod, 0},
	{code.MergeAdmin, registry.Predicate{Command: commands{"gh pr merge"}}, checkMergeAdmin, 0},
	{code.MergeMessage, registry.Predicate{Command: commands{"gh pr merge", "git merge"}}, checkMergeMessage, 0},
	{code.PRTitle, registry.Predicate{Command: commands{"gh pr"}}, checkPRTitle, 0},
	{code.PRBody, registry.Predicate{Command: commands{"gh pr"}}, checkPRBody, 0},
	{code.FileMarkdown, registry.Predicate{Extension: []string{"md", "markdown"}}, checkFiles, waits},
	{code.FileShellcheck, registry.Predicate{Path: []string{"*"}}, checkFiles, waits},
	{code.FileTerraform, registry.Predicate{Extension: []string{"tf", "tfvars"}}, checkFiles, waits},
	{code.FileActionlint, registry.Predicate{Path: []string{".github/workflows/*.{yml,yaml}"}}, checkFiles, waits},
	{code.FileGofumpt, registry.Predicate{Extension: []string{"go"}}, checkFiles, waits},
	{code.FileRuff, registry.Predicate{Extension: []string{"py", "pyi"}}, checkFiles, waits},
	{code.FileOxlint, registry.Predicate{Extension: []string{"js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"}}, checkFiles, waits},
	{code.FileRustfmt, registry.Predicate{Extension: []string{"rs"}}, checkFiles, waits},
}

// run is one validator at work on one call.
type run struct {
	*inspection
	validator *validator
	entry     code.Entry
	report    Report
}

func (r *run) found(format string, args ...any) {
	r.report.add(r.entry, r.level(r.entry), fmt.Sprintf(format, args...))
}

// unsure reports a dangerous command whose target is not known.
func (r *run) unsure(format string, args ...any) {
	entry, _ := code.Lookup(code.Unchecked)
	r.report.add(entry, r.level(entry), fmt.Sprintf(format, args...))
}

// skipped tells the person of a check that could not run, which never stops a call.
func (r *run) skipped(err error) { r.report.notice("%s was not checked: %v", r.entry.Code, err) }

func (r *run) over(steps []*step) {
	defer func() {
		if fault := recover(); fault != nil {
			r.skipped(fmt.Errorf("internal error: %v", fault))
		}
	}()
	for _, s := range steps {
		r.validator.check(r, s)
	}
}

func runValidators(call *inspection) Report {
	var runs []*run
	var waiting []func()
	start := func(v *validator, entry code.Entry) {
		steps := call.selected(v, entry)
		if len(steps) == 0 {
			return
		}
		r := &run{inspection: call, validator: v, entry: entry}
		runs = append(runs, r)
		if v.traits&waits == 0 {
			r.over(steps)
		} else {
			waiting = append(waiting, func() { r.over(steps) })
		}
	}
	builtIn := call.Kind == program.CallCommand || call.Kind == program.CallWrite
	for i := 0; builtIn && i < len(validators); i++ {
		entry, _ := code.Lookup(validators[i].code)
		start(&validators[i], entry)
	}
	for i, entry := range call.ruleEntries() {
		if when := call.Rules[i].When; builtIn || slices.ContainsFunc(toolsNamed(&when), call.isTool) {
			start(&validator{entry.Code, when, checkRule, once}, entry)
		}
	}
	together(waiting)

	var report Report
	for _, r := range runs {
		report.Findings = append(report.Findings, r.report.Findings...)
		report.Notices = append(report.Notices, slices.Compact(r.report.Notices)...)
	}
	return report
}

func (c *inspection) selected(v *validator, entry code.Entry) []*step {
	if c.level(entry) == code.Off {
		return nil
	}
	var steps []*step
	for _, s := range c.steps {
		if !selects(&v.when, c, s) {
			continue
		}
		if steps = append(steps, s); v.traits&once != 0 {
			break
		}
	}
	return steps
}

// together runs jobs at once, the first of them on this goroutine.
func together(jobs []func()) {
	if len(jobs) == 0 {
		return
	}
	var group sync.WaitGroup
	for _, job := range jobs[1:] {
		group.Go(job)
	}
	jobs[0]()
	group.Wait()
}

func checkRule(r *run, _ *step) { r.found("%s", r.entry.Finds) }

func checkSize(r *run, _ *step) {
	if r.tooLarge != "" {
		r.found("%s", r.tooLarge)
	}
}

func checkFollowed(r *run, _ *step) {
	if r.unfollowed != "" {
		r.found("%s", r.unfollowed)
	}
}
