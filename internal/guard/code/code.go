// Package code is the catalogue of the guard's findings. Codes are stable: configs and exception tokens name them.
package code

import (
	"path"
	"strings"
)

// Level is what a finding does.
type Level string

// The levels, from loosest to strictest.
const (
	Off  Level = "off"
	Warn Level = "warn"
	Deny Level = "deny"
)

// ParseLevel reads a level in any letter case.
func ParseLevel(written Level) (Level, bool) {
	level := Level(strings.ToLower(strings.TrimSpace(string(written))))
	return level, level == Off || level == Warn || level == Deny
}

// Stricter is the stricter of two levels.
func Stricter(a, b Level) Level {
	if a == Deny || b == Off {
		return a
	}
	return b
}

// The built-in codes.
const (
	Secret           = "SECRET"
	Destroy          = "DESTROY"
	DiscardWork      = "DISCARD_WORK"
	SkipHooks        = "SKIP_HOOKS"
	ForcePush        = "FORCE_PUSH"
	DeleteBranch     = "DELETE_BRANCH"
	BlockedFile      = "BLOCKED_FILE"
	Backticks        = "BACKTICKS"
	TooLarge         = "TOO_LARGE"
	Unchecked        = "UNCHECKED"
	BackticksAny     = "BACKTICKS_ANY"
	Gitleaks         = "GITLEAKS"
	CommitSignoff    = "COMMIT_SIGNOFF"
	CommitSigning    = "COMMIT_SIGNING"
	CommitEmpty      = "COMMIT_EMPTY"
	CommitTitle      = "COMMIT_TITLE"
	CommitLength     = "COMMIT_LENGTH"
	CommitForbidden  = "COMMIT_FORBIDDEN"
	RemoteUnknown    = "REMOTE_UNKNOWN"
	RemoteNotAllowed = "REMOTE_NOT_ALLOWED"
	BranchName       = "BRANCH_NAME"
	MergeMethod      = "MERGE_METHOD"
	MergeAdmin       = "MERGE_ADMIN"
	MergeMessage     = "MERGE_MESSAGE"
	PRTitle          = "PR_TITLE"
	PRBody           = "PR_BODY"
	FileMarkdown     = "FILE_MARKDOWN"
	FileShellcheck   = "FILE_SHELLCHECK"
	FileTerraform    = "FILE_TERRAFORM"
	FileActionlint   = "FILE_ACTIONLINT"
	FileGofumpt      = "FILE_GOFUMPT"
	FileRuff         = "FILE_RUFF"
	FileOxlint       = "FILE_OXLINT"
	FileRustfmt      = "FILE_RUSTFMT"
)

// Entry explains one code.
type Entry struct {
	Code    string `json:"code"`
	Default Level  `json:"default"`
	// Finds says what the code is given for.
	Finds string `json:"finds"`
	Hint  string `json:"hint"`
}

const (
	hintSecret = "Take it out, and read it from an environment variable or a secret store when the program runs."
	hintTitle  = "Write the title as type(scope): summary, such as \"fix(parser): accept empty input\"."
	hintFix    = "Fix what the tool reports, then write the file again."
	hintFormat = "Write the file as the formatter would."
)

// Catalogue has every built-in code.
var Catalogue = [...]Entry{
	{Secret, Deny, "A key, token, private key or URL password in a command or in written content.", hintSecret},
	{
		Destroy, Deny, "Removing or overwriting the whole of the root, the home folder, a system folder, a disk, the project, its .git or another worktree.",
		"Name only what has to go. Write ${NAME:?} for a variable that may be empty, put && after cd, and remove a worktree with git worktree remove. If all of it has to go, ask the user.",
	},
	{
		DiscardWork, Deny, "A git command that would throw away work that is not committed.",
		"Keep the work first: commit it, or run git stash push --include-untracked. Apply a stash entry before you drop it. If the work has to go, ask the user.",
	},
	{SkipHooks, Deny, "Skipping or disabling git hooks.", "Run it with the hooks on. If a hook fails, fix what it reports."},
	{ForcePush, Deny, "A forced push to a protected branch.", "Push to another branch and open a pull request, or undo with git revert."},
	{DeleteBranch, Deny, "Deleting a protected branch, here or on a remote.", "Leave the branch in place, and ask its owner if it has to go."},
	{BlockedFile, Deny, "Adding a blocked file, such as .env, to git.", "Put the file in .gitignore, or add the other files by name."},
	{
		Backticks, Deny, "Backticks that the shell would run in the text of a commit, tag, pull request, issue or release.",
		"Put the text in single quotes or in a heredoc opened with <<'EOF'. To run a command on purpose, write $(command).",
	},
	{TooLarge, Deny, "A call too large to check.", "Split it into smaller calls."},
	{Unchecked, Warn, "A command that could not be followed, or a dangerous one whose branch, folder or files are not known.", "Write it plainly, with names in place of variables."},
	{BackticksAny, Off, "Backticks that the shell would run, in any command.", "Write $(command) to run a command, and put literal backticks in single quotes."},
	{Gitleaks, Off, "Whatever gitleaks finds in a command or in written content.", hintSecret},
	{CommitSignoff, Off, "A commit without a sign-off.", "Add -s to git commit."},
	{CommitSigning, Off, "A commit that would not be signed.", "Add -S to git commit."},
	{CommitEmpty, Off, "A commit with nothing staged.", "Stage the changes with git add first."},
	{CommitTitle, Off, "A commit title that is not a conventional one.", hintTitle},
	{CommitLength, Off, "A commit title or body line that is too long, or no blank line between them.", "Shorten the title, leave a blank line, and wrap the body."},
	{CommitForbidden, Off, "A commit message that matches a forbidden pattern.", "Take that text out of the message."},
	{RemoteUnknown, Off, "A push, fetch or pull with a remote that does not exist.", "Use a remote that git remote -v lists."},
	{RemoteNotAllowed, Off, "A push, fetch or pull with a remote that is not allowed.", "Use one of the allowed remotes."},
	{BranchName, Off, "A new branch whose name does not fit the pattern.", "Choose a name that fits the pattern."},
	{MergeMethod, Off, "Merging a pull request by a method that is not allowed.", "Name an allowed method, as in gh pr merge --squash."},
	{MergeAdmin, Off, "Merging a pull request with --admin, past its required checks.", "Wait for the checks and reviews, or use --auto."},
	{MergeMessage, Off, "A merge message that breaks the commit title, length or pattern settings.", "Write the merge message as you would a commit's."},
	{PRTitle, Off, "A pull request title that is not a conventional one, or is too long.", hintTitle},
	{PRBody, Off, "A pull request body that is empty, lacks a required section or matches a forbidden pattern.", "Describe the change, under the required headings."},
	{FileMarkdown, Off, "What markdownlint reports in a Markdown file.", hintFix},
	{FileShellcheck, Off, "What shellcheck reports in a shell script.", hintFix},
	{FileTerraform, Off, "A Terraform file that tofu fmt or terraform fmt would change.", hintFormat},
	{FileActionlint, Off, "What actionlint reports in a GitHub workflow.", hintFix},
	{FileGofumpt, Off, "A Go file that gofumpt would change.", hintFormat},
	{FileRuff, Off, "What ruff reports in a Python file.", hintFix},
	{FileOxlint, Off, "What oxlint reports in a JavaScript or TypeScript file.", hintFix},
	{FileRustfmt, Off, "A Rust file that rustfmt would change.", hintFormat},
}

// Lookup finds a built-in code.
func Lookup(code string) (Entry, bool) {
	for i := range Catalogue {
		if Catalogue[i].Code == code {
			return Catalogue[i], true
		}
	}
	return Entry{}, false
}

// Fits is true when pattern, a code or a glob in any letter case, names the code.
func Fits(pattern, name string) bool {
	fits, _ := path.Match(strings.ToUpper(pattern), name)
	return fits
}
