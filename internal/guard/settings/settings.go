// Package settings is the [guard] table of the user's config and of a project file. The registry loads and checks it.
package settings

import (
	"time"

	"github.com/wakerelay/wakerelay/internal/guard/code"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// Guard is the [guard] table.
type Guard struct {
	Enabled bool `toml:"enabled"`
	// Timeout bounds the programs that the checks of one call start.
	Timeout Timeout `toml:"timeout"`
	// Codes sets the level of a code, or of all that fit a glob such as "COMMIT_*".
	Codes             map[string]code.Level `toml:"codes"`
	ProtectedBranches []string              `toml:"protected_branches"`
	BlockedFiles      []string              `toml:"blocked_files"`
	AllowedRemotes    []string              `toml:"allowed_remotes"`
	BranchPattern     string                `toml:"branch_pattern"`
	MergeMethods      []string              `toml:"merge_methods"`
	Secrets           Secrets               `toml:"secrets"`
	Commit            Commit                `toml:"commit"`
	PullRequest       PullRequest           `toml:"pull_request"`
	Exceptions        Exceptions            `toml:"exceptions"`
	Rules             []Rule                `toml:"rules"`
}

// Secrets is the allow-list: regular expressions for values, and globs for files.
type Secrets struct {
	Allow      []string `toml:"allow"`
	AllowPaths []string `toml:"allow_paths"`
}

// Commit holds the conventions for commit messages.
type Commit struct {
	Types       []string `toml:"types"`
	TitleMax    int      `toml:"title_max"`
	BodyLineMax int      `toml:"body_line_max"`
	Forbidden   []string `toml:"forbidden"`
}

// PullRequest holds the conventions for pull requests.
type PullRequest struct {
	TitleMax int      `toml:"title_max"`
	Sections []string `toml:"sections"`
}

// Exceptions says which denials an exception token may turn into warnings, and how often.
type Exceptions struct {
	Codes     []string `toml:"codes"`
	MinReason int      `toml:"min_reason"`
	PerHour   int      `toml:"per_hour"`
	PerDay    int      `toml:"per_day"`
}

// Rule is a user's own validator.
type Rule struct {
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

// Project is what a project file may say under [guard]. All of it adds to the user's settings.
type Project struct {
	// Enabled is read only to say that it has no effect.
	Enabled           *bool                 `toml:"enabled"`
	Codes             map[string]code.Level `toml:"codes"`
	ProtectedBranches []string              `toml:"protected_branches"`
	BlockedFiles      []string              `toml:"blocked_files"`
	Rules             []Rule                `toml:"rules"`
}

// Event is the one event that the guard is asked about.
const Event = "PreToolUse"

// Defaults are the settings of a config that says nothing about the guard.
func Defaults() Guard {
	return Guard{
		Timeout:           Timeout{3 * time.Second},
		ProtectedBranches: []string{"main", "master"},
		BlockedFiles: []string{
			".env", ".env.*", "!*.{example,sample,template,tmpl,tpl,dist,schema,defaults}", "!.env.{example,sample,schema}.*", "!.env.d.ts",
			"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "*.key", "*.pem", "*.p12", "*.pfx", "*.ppk",
			".netrc", ".pgpass", ".pypirc", ".git-credentials", "*.tfstate", "*.tfstate.*",
		},
		AllowedRemotes: []string{"origin", "upstream"},
		BranchPattern:  `^[a-z]+/[a-z0-9][a-z0-9._/-]*$`,
		MergeMethods:   []string{"squash"},
		Commit: Commit{
			Types:    []string{"build", "chore", "ci", "docs", "feat", "fix", "perf", "refactor", "revert", "style", "test"},
			TitleMax: 72, BodyLineMax: 72,
		},
		PullRequest: PullRequest{TitleMax: 72},
		Exceptions:  Exceptions{MinReason: 10, PerHour: 3, PerDay: 10},
	}
}

// Timeout is written like "3s". It is a struct so that a bare number is refused.
type Timeout struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Timeout) UnmarshalText(text []byte) error {
	value, err := plain.ParseDuration(string(text))
	if err == nil {
		t.Duration = value
	}
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (t Timeout) MarshalText() ([]byte, error) { return []byte(t.String()), nil }
