package registry

import (
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/wakerelay/wakerelay/internal/guard/code"
	guard "github.com/wakerelay/wakerelay/internal/guard/settings"
)

func checkGuard(report *Report, g *guard.Guard) {
	warnOfSlips(report, g.Lists())
	known := checkRules(report, g.Rules)
	checkLevels(report.In("codes"), g.Codes, known)
	for _, pattern := range g.Exceptions.Codes {
		checkCode(report, "exceptions.codes", pattern, known)
	}
	checkGlobs(report, "protected_branches", g.ProtectedBranches)
	checkGlobs(report, "blocked_files", g.BlockedFiles)
	checkGlobs(report, "allowed_remotes", g.AllowedRemotes)
	checkGlobs(report, "secrets.allow_paths", g.Secrets.AllowPaths)
	checkExpressions(report, "secrets.allow", g.Secrets.Allow...)
	checkExpressions(report, "commit.forbidden", g.Commit.Forbidden...)
	defaults := guard.Defaults()
	if g.BranchPattern != defaults.BranchPattern {
		checkExpressions(report, "branch_pattern", g.BranchPattern)
	}
	words(report, "merge_methods", g.MergeMethods, []string{"merge", "squash", "rebase"})
	for _, number := range []struct {
		key      string
		value    *int
		fallback int
	}{
		{"commit.title_max", &g.Commit.TitleMax, defaults.Commit.TitleMax},
		{"commit.body_line_max", &g.Commit.BodyLineMax, defaults.Commit.BodyLineMax},
		{"pull_request.title_max", &g.PullRequest.TitleMax, defaults.PullRequest.TitleMax},
		{"exceptions.min_reason", &g.Exceptions.MinReason, defaults.Exceptions.MinReason},
		{"exceptions.per_hour", &g.Exceptions.PerHour, 0},
		{"exceptions.per_day", &g.Exceptions.PerDay, 0},
	} {
		if *number.value < 1 {
			report.Add(number.key, "must be 1 or more")
			*number.value = number.fallback
		}
	}
}

func checkProjectGuard(report *Report, g *guard.Project) {
	warnOfSlips(report, g.Lists())
	if g.Enabled != nil {
		report.Add("enabled", "only the user's config turns the guard on or off")
	}
	checkLevels(report.In("codes"), g.Codes, checkRules(report, g.Rules))
	for pattern, level := range g.Codes {
		if level == code.Off {
			report.Add("codes."+pattern, "a project file may only make a code stricter")
		}
	}
	checkGlobs(report, "protected_branches", g.ProtectedBranches)
	checkGlobs(report, "blocked_files", g.BlockedFiles)
}

// checkRules returns every code that there is, the built-in ones included.
func checkRules(report *Report, rules []guard.Rule) []string {
	known := make([]string, 0, len(code.Catalogue)+len(rules))
	for i := range code.Catalogue {
		known = append(known, code.Catalogue[i].Code)
	}
	for i := range rules {
		rule, in := &rules[i], report.In("rules."+strconv.Itoa(i))
		rule.Code = strings.ToUpper(rule.Code)
		switch {
		case rule.Code == "" || strings.Trim(rule.Code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "":
			in.Add("code", `every rule needs one, of letters, digits and "_", such as "NO_DEPLOY"`)
		case slices.Contains(known, rule.Code):
			in.Add("code", "%s is taken", rule.Code)
		}
		known = append(known, rule.Code)
		if rule.Message == "" {
			in.Add("message", "every rule needs one")
		}
		in.Word("level", (*string)(&rule.Level), "off", "warn", "deny")
		checkPredicate(in, "when", &rule.When)
	}
	return known
}

func checkPredicate(report *Report, key string, p *guard.Predicate) {
	if len(p.Event)+len(p.Tool)+len(p.Command)+len(p.Extension)+len(p.Path)+len(p.Content)+len(p.And)+len(p.Or) == 0 && p.Not == nil {
		report.Add(key, "needs one of event, tool, command, extension, path, content, and, or, not")
	}
	in := report.In(key)
	words(in, "event", p.Event, []string{guard.Event})
	checkGlobs(in, "tool", p.Tool)
	checkGlobs(in, "command", p.Command)
	checkGlobs(in, "path", p.Path)
	checkExpressions(in, "content", p.Content...)
	for i := range p.And {
		checkPredicate(in, "and."+strconv.Itoa(i), &p.And[i])
	}
	for i := range p.Or {
		checkPredicate(in, "or."+strconv.Itoa(i), &p.Or[i])
	}
	if p.Not != nil {
		checkPredicate(in, "not", p.Not)
	}
}

func checkLevels(report *Report, levels map[string]code.Level, known []string) {
	for pattern, written := range levels {
		checkCode(report, pattern, pattern, known)
		if level, err := oneOf(written, []code.Level{code.Off, code.Warn, code.Deny}); err != nil {
			report.Add(pattern, "%v", err)
		} else {
			levels[pattern] = level
		}
	}
}

func checkCode(report *Report, key, pattern string, known []string) {
	if !slices.ContainsFunc(known, func(name string) bool { return code.Fits(pattern, name) }) {
		report.Add(key, "%q is not a code%s", pattern, Suggest(pattern, known))
	}
}

func checkGlobs(report *Report, key string, patterns []string) {
	for _, pattern := range patterns {
		if strings.TrimSpace(pattern) == "" || !doublestar.ValidatePattern(pattern) {
			report.Add(key, "%q is not a valid pattern", pattern)
		}
	}
}

// checkExpressions names a bad expression by its place, since an allow-list may hold a secret.
func checkExpressions(report *Report, key string, expressions ...string) {
	for i, expression := range expressions {
		if _, err := syntax.Parse(expression, syntax.Perl); err != nil || expression == "" {
			report.Add(key, "entry %d is not a valid regular expression", i+1)
		}
	}
}

// warnOfSlips names the entries that the guard reads otherwise than they are written, and those that can fit nothing.
func warnOfSlips(report *Report, lists []guard.List) {
	for _, list := range lists {
		for _, entry := range *list.Entries {
			switch meant := list.Meant(entry); {
			case strings.HasSuffix(list.Key, ".tool") && strings.Contains(entry, "(") && !strings.Contains(entry, "|"):
				report.Warn(list.Key, "%q fits no tool; write only its name here, and the rest under command or path", entry)
			case meant != nil:
				report.Warn(list.Key, "%q is taken to mean %s; write that", entry, quoteAll(meant))
			case list.Key == "protected_branches" && (strings.HasPrefix(entry, "!") || strings.ContainsAny(entry, `~:()\`)):
				report.Warn(list.Key, `%q fits no branch; write a name, or a glob such as "release/*"`, entry)
			}
		}
	}
}
