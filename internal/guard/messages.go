package guard

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wakerelay/wakerelay/internal/guard/shell"
)

// gitMessage is the message that a git command is given, or "".
func gitMessage(s *step) string {
	if s.git.Has("file") {
		return strings.TrimSpace(s.contentOf(s.git.Repo.Dir, s.git.Value("file")))
	}
	return strings.TrimSpace(strings.Join(s.git.Values("message"), "\n\n"))
}

func checkBackticks(r *run, s *step) {
	if !r.script.HasBackticks {
		return
	}
	if s.git != nil {
		if strings.Contains(gitMessage(s), shell.Backticks) {
			r.found("The shell would run the text between backticks in this git %s message.", s.git.Sub)
		}
		return
	}
	forge := parseForge(s)
	text := forge.title + forge.body + forge.Value("comment")
	if slices.Contains([]string{"pr", "mr", "issue", "release"}, forge.noun) && strings.Contains(text, shell.Backticks) {
		r.found("The shell would run the text between backticks in this %s %s text.", s.Name, forge.noun)
	}
}

func checkAnyBackticks(r *run, _ *step) {
	if r.script.HasBackticks {
		r.found("The shell would run the text between backticks.")
	}
}

// reusesMessage is true for a commit whose message comes from another.
func reusesMessage(s *step) bool {
	return !s.git.Has("message", "file") && s.git.Has("amend", "reuse-message", "reedit-message")
}

func checkSignoff(r *run, s *step) {
	text := strings.ToLower(gitMessage(s) + "\n" + strings.Join(s.git.Values("trailer"), "\n"))
	if !s.git.Has("signoff", "dry-run") && !reusesMessage(s) && !strings.Contains(text, "\nsigned-off-by") {
		r.found("The commit has no Signed-off-by line.")
	}
}

func checkSigning(r *run, s *step) {
	if s.git.Has("gpg-sign", "dry-run") {
		return
	}
	config, err := r.gitConfig(s)
	if err != nil {
		r.skipped(err)
	} else if s.git.Has("no-gpg-sign") || !config.True("commit.gpgSign") {
		r.found("The commit would not be signed.")
	}
}

func checkStaged(r *run, s *step) {
	if len(s.git.Operands) > 0 || s.git.Has("all", "amend", "allow-empty", "dry-run", "patch", "interactive", "pathspec-from-file", "fixup") {
		return
	}
	// Whatever else runs first may stage something.
	for _, before := range s.earlier {
		if !slices.ContainsFunc(commands{"cd", "cat", "echo", "env", "sudo", "git {status,diff,log}"}, before.runs) {
			return
		}
	}
	ctx, cancel := r.limited()
	defer cancel()
	if nothing, err := s.git.Repo.NothingStaged(ctx); err != nil {
		r.skipped(err)
	} else if nothing {
		r.found("Nothing is staged.")
	}
}

func checkCommitTitle(r *run, s *step) {
	if !s.git.Has("fixup", "squash") {
		r.conventionalTitle(gitMessage(s))
	}
}

func checkCommitLength(r *run, s *step) { r.lengths(gitMessage(s), r.Commit.TitleMax) }

func checkCommitForbidden(r *run, s *step) {
	r.forbidden(gitMessage(s) + "\n" + strings.Join(s.git.Values("trailer"), "\n"))
}

func (r *run) conventionalTitle(message string) {
	title, _, _ := strings.Cut(message, "\n")
	head, summary, _ := strings.Cut(title, ": ")
	byGit := slices.ContainsFunc([]string{"Merge ", `Revert "`, "fixup! ", "squash! ", "amend! "}, func(start string) bool {
		return strings.HasPrefix(title, start)
	})
	if title == "" || !shell.Known(head) || byGit {
		return
	}
	kind, scope, scoped := strings.Cut(strings.TrimSuffix(head, "!"), "(")
	switch {
	case strings.TrimSpace(summary) == "" || scoped && (len(scope) < 2 || strings.IndexAny(scope, "()") != len(scope)-1):
		r.found("The title is not of the form type(scope): summary.")
	case !slices.Contains(r.Commit.Types, kind):
		r.found("The title's type is not one of %s.", strings.Join(r.Commit.Types, ", "))
	}
}

func (r *run) lengths(message string, titleMax int) {
	for i, line := range strings.Split(message, "\n") {
		line = strings.TrimSuffix(line, "\r")
		length, place, most := utf8.RuneCountInString(line), fmt.Sprintf("Line %d", i+1), r.Commit.BodyLineMax
		switch {
		case i == 0:
			place, most = "The title", titleMax
		case i == 1 && line != "":
			r.found("No blank line follows the title.")
		case strings.Contains(line, "://") || !strings.Contains(line, " ") || strings.Contains(line, "-by: "):
			continue // these cannot be wrapped
		}
		if length > most {
			r.found("%s has %d characters; the limit is %d.", place, length, most)
		}
	}
}

func (r *run) forbidden(text string) {
	if expression, found := firstMatch(r.Commit.Forbidden, strings.TrimSpace(text)); found {
		r.found("The text matches the forbidden pattern %s", expression)
	}
}
