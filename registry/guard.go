package registry

import (
	"path"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/wakerelay/wakerelay/internal/guard/code"
)

// Guard is the [guard] table.
type Guard struct {
	Enabled bool `toml:"enabled"`
	// Timeout bounds the programs that the checks of one call start.
	Timeout Duration `toml:"timeout"`
	// Codes sets the level of a code, or of all that fit a glob such as "COMMIT_*".
	Codes             map[string]code.Level `toml:"codes"`
	ProtectedBranches []string              `toml:"protected_branches"`
	BlockedFiles      []string              `toml:"blocked_files"`
	AllowedRemotes    []string              `toml:"allowed_remotes"`
	BranchPattern     string                `toml:"branch_pattern"`
	MergeMethods      []string              `toml:"merge_methods"`
	Secrets           GuardSecrets          `toml:"secrets"`
	Commit            GuardCommit           `toml:"commit"`
	PullRequest       GuardPullRequest      `toml:"pull_request"`
	Exceptions        GuardExceptions       `toml:"exceptions"`
	Rules             []GuardRule           `toml:"rules"`
}

// GuardSecrets is the allow-list: regular expressions for values, and globs for files.
type GuardSecrets struct {
	Allow      []string `toml:"allow"`
	AllowPaths []string `toml:"allow_paths"`
}

// GuardCommit holds the conventions for commit messages.
type GuardCommit struct {
	Types       []string `toml:"types"`
	TitleMax    int      `toml:"title_max"`
	BodyLineMax int      `toml:"body_line_max"`
	Forbidden   []string `toml:"forbidden"`
}

// GuardPullRequest holds the conventions for pull requests.
type GuardPullRequest struct {
	TitleMax int      `toml:"title_max"`
	Sections []string `toml:"sections"`
}

// GuardExceptions says which denials an exception token may turn into warnings, and how often.
type GuardExceptions struct {
	Codes     []string `toml:"codes"`
	MinReason int      `toml:"min_reason"`
	PerHour   int      `toml:"per_hour"`
	PerDay    int      `toml:"per_day"`
}

// GuardRule is a user's own validator.
type GuardRule struct {
	Code    string     `toml:"code"`
	Level   code.Level `toml:"level"`
	Message string     `toml:"message"`
	Hint    string     `toml:"hint"`
	When    Predicate  `toml:"when"`
}

// Predicate holds when every key that it has does; a list holds when one of its entries does.
type Predicate struct {
	Event     []string    `toml:"event"`
	Tool      []string    `toml:"tool"`
	Command   []string    `toml:"command"`
	Extension []string    `toml:"extension"`
	Path      []string    `toml:"path"`
	Content   []string    `toml:"content"`
	And       []Predicate `toml:"and"`
	Or        []Predicate `toml:"or"`
	Not       *Predicate  `toml:"not"`
}

// ProjectGuard is what a project file may say under [guard]. All of it adds to the user's settings.
type ProjectGuard struct {
	// Enabled is read only to say that it has no effect.
	Enabled           *bool                 `toml:"enabled"`
	Codes             map[string]code.Level `toml:"codes"`
	ProtectedBranches []string              `toml:"protected_branches"`
	BlockedFiles      []string              `toml:"blocked_files"`
	Rules             []GuardRule           `toml:"rules"`
}

// GuardEvent is the one event that the guard is asked about.
const GuardEvent = "PreToolUse"

func defaultGuard() Guard {
	return Guard{
		Timeout:           Duration{3 * time.Second},
		ProtectedBranches: []string{"main", "master"},
		BlockedFiles: []string{
			".env", ".env.*", "!*.{example,sample,template,tmpl,tpl,dist,schema,defaults}", "!.env.{example,sample,schema}.*", "!.env.d.ts",
			"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.key", "*.pem", "*.p12", "*.pfx", "*.ppk",
			".netrc", ".pgpass", ".pypirc", ".git-credentials", "*.tfstate", "*.tfstate.*",
		},
		AllowedRemotes: []string{"origin", "upstream"},
		BranchPattern:  `^[a-z]+/[a-z0-9][a-z0-9._/-]*$`,
		MergeMethods:   []string{"squash"},
		Commit: GuardCommit{
			Types:    []string{"build", "chore", "ci", "docs", "feat", "fix", "perf", "refactor", "revert", "style", "test"},
			TitleMax: 72, BodyLineMax: 72,
		},
		PullRequest: GuardPullRequest{TitleMax: 72},
		Exceptions:  GuardExceptions{MinReason: 10, PerHour: 3, PerDay: 10},
	}
}

func (g *Guard) check(report *Report) {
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
	defaults := defaultGuard()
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

func (g *ProjectGuard) check(report *Report) {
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
func checkRules(report *Report, rules []GuardRule) []string {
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
		rule.When.check(in, "when")
	}
	return known
}

func (p *Predicate) check(report *Report, key string) {
	if len(p.Event)+len(p.Tool)+len(p.Command)+len(p.Extension)+len(p.Path)+len(p.Content)+len(p.And)+len(p.Or) == 0 && p.Not == nil {
		report.Add(key, "needs one of event, tool, command, extension, path, content, and, or, not")
	}
	in := report.In(key)
	words(in, "event", p.Event, []string{GuardEvent})
	checkGlobs(in, "tool", p.Tool)
	checkGlobs(in, "command", p.Command)
	checkGlobs(in, "path", p.Path)
	checkExpressions(in, "content", p.Content...)
	for i := range p.And {
		p.And[i].check(in, "and."+strconv.Itoa(i))
	}
	for i := range p.Or {
		p.Or[i].check(in, "or."+strconv.Itoa(i))
	}
	if p.Not != nil {
		p.Not.check(in, "not")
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
	if !slices.ContainsFunc(known, func(name string) bool { return CodeFits(pattern, name) }) {
		report.Add(key, "%q is not a code%s", pattern, Suggest(pattern, known))
	}
}

// CodeFits is true when pattern, a code or a glob in any letter case, names the code.
func CodeFits(pattern, name string) bool {
	fits, _ := path.Match(strings.ToUpper(pattern), name)
	return fits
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
