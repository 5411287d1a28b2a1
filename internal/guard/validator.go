package guard

import (
	"fmt"
	"slices"
	"sync"

	"github.com/wakerelay/wakerelay/internal/guard/settings"

	"github.com/wakerelay/wakerelay/internal/guard/code"
	"github.com/wakerelay/wakerelay/internal/program"
)

// validator looks at the steps that its predicate selects, and gives findings of one code.
type validator struct {
	code  string
	when  settings.Predicate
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
	{code.TooLarge, settings.Predicate{}, checkSize, once},
	{code.Unchecked, settings.Predicate{}, checkFollowed, once},
	{code.Secret, settings.Predicate{}, checkSecrets, once},
	{code.Gitleaks, settings.Predicate{}, checkGitleaks, once | waits},
	{code.Destroy, settings.Predicate{}, checkDestruction, once},
	{code.DiscardWork, settings.Predicate{}, checkDiscard, once},
	{code.SkipHooks, settings.Predicate{}, checkHooks, 0},
	{code.ForcePush, settings.Predicate{Command: commands{"git push", "gh api", "gh repo sync"}}, checkForcePush, waits},
	{code.DeleteBranch, settings.Predicate{Command: commands{"git push", "git update-ref", "gh api"}}, checkDeletion, 0},
	{code.DeleteBranch, settings.Predicate{}, checkLocalDeletion, once},
	{code.BlockedFile, settings.Predicate{Command: commands{"git add", "git update-index --add"}}, checkAdded, waits},
	{code.Backticks, settings.Predicate{Command: commands{"git", "gh", "glab"}}, checkBackticks, 0},
	{code.BackticksAny, settings.Predicate{}, checkAnyBackticks, once},
	{code.CommitSignoff, settings.Predicate{Command: commands{"git commit"}}, checkSignoff, 0},
	{code.CommitSigning, settings.Predicate{Command: commands{"git commit"}}, checkSigning, waits},
	{code.CommitEmpty, settings.Predicate{Command: commands{"git commit"}}, checkStaged, waits},
	{code.CommitTitle, settings.Predicate{Command: commands{"git commit"}}, checkCommitTitle, 0},
	{code.CommitLength, settings.Predicate{Command: commands{"git commit"}}, checkCommitLength, 0},
	{code.CommitForbidden, settings.Predicate{Command: commands{"git commit"}}, checkCommitForbidden, 0},
	{code.RemoteUnknown, settings.Predicate{Command: commands{"git push", "git fetch", "git pull"}}, checkRemoteExists, waits},
	{code.RemoteNotAllowed, settings.Predicate{Command: commands{"git push", "git fetch", "git pull"}}, checkRemoteAllowed, waits},
	{code.BranchName, settings.Predicate{Command: commands{"git"}}, checkBranchName, 0},
	{code.MergeMethod, settings.Predicate{Command: commands{"gh pr merge"}}, checkMergeMethod, 0},
	{code.MergeAdmin, settings.Predicate{Command: commands{"gh pr merge"}}, checkMergeAdmin, 0},
	{code.MergeMessage, settings.Predicate{Command: commands{"gh pr merge", "git merge"}}, checkMergeMessage, 0},
	{code.PRTitle, settings.Predicate{Command: commands{"gh pr"}}, checkPRTitle, 0},
	{code.PRBody, settings.Predicate{Command: commands{"gh pr"}}, checkPRBody, 0},
	{code.FileMarkdown, settings.Predicate{Extension: []string{"md", "markdown"}}, checkFiles, waits},
	{code.FileShellcheck, settings.Predicate{Path: []string{"*"}}, checkFiles, waits},
	{code.FileTerraform, settings.Predicate{Extension: []string{"tf", "tfvars"}}, checkFiles, waits},
	{code.FileActionlint, settings.Predicate{Path: []string{".github/workflows/*.{yml,yaml}"}}, checkFiles, waits},
	{code.FileGofumpt, settings.Predicate{Extension: []string{"go"}}, checkFiles, waits},
	{code.FileRuff, settings.Predicate{Extension: []string{"py", "pyi"}}, checkFiles, waits},
	{code.FileOxlint, settings.Predicate{Extension: []string{"js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"}}, checkFiles, waits},
	{code.FileRustfmt, settings.Predicate{Extension: []string{"rs"}}, checkFiles, waits},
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
	for i, at := 0, 0; builtIn && i < len(validators); i++ {
		// The two lists are in nearly the same order, so each search goes on where the last one ended.
		for code.Catalogue[at].Code != validators[i].code {
			at = (at + 1) % len(code.Catalogue)
		}
		start(&validators[i], code.Catalogue[at])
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
