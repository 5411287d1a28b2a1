package guard

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/checker"
	"github.com/wakerelay/wakerelay/internal/guard/code"
	"github.com/wakerelay/wakerelay/internal/guard/shell"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/secrets"
)

func checkSecrets(r *run, _ *step) {
	line, counted := 1, 0
	judged := map[string]bool{}
	for _, match := range secrets.Find(r.text) {
		value := r.text[match.Start:match.End]
		if match.Doubtful || judged[value] || len(r.report.Findings) == maxFindingsPerCode {
			continue
		}
		judged[value] = true
		line, counted = line+strings.Count(r.text[counted:match.Start], "\n"), match.Start
		if !r.allowsSecret(value) {
			r.found("Line %d of %s holds a secret: %s.", line, r.textName(), match.Kind)
		}
	}
}

func checkGitleaks(r *run, _ *step) {
	ctx, cancel := r.limited()
	defer cancel()
	leaks, err := checker.Leaks(ctx, r.Cwd, r.text)
	if err != nil {
		r.skipped(err)
	}
	for _, leak := range leaks {
		if !r.allowsSecret(leak.Secret) {
			r.found("gitleaks finds a secret in %s: %s.", r.textName(), leak.RuleID)
		}
	}
}

func (c *inspection) textName() string {
	if c.Kind == program.CallCommand {
		return "the command"
	}
	return "the new text"
}

// allowsSecret is true for a value on the allow-list, and for one that goes only to allowed files or to files that have it already.
func (c *inspection) allowsSecret(value string) bool {
	if _, allowed := firstMatch(c.Secrets.Allow, value); allowed {
		return true
	}
	harmless := 0
	for _, s := range c.steps {
		for _, f := range s.files {
			count := strings.Count(f.Content, value)
			if count > 0 && !c.lists(c.Secrets.AllowPaths, f.Path) && !holdsAlready(f.Path, value) {
				return false
			}
			harmless += count
		}
	}
	return harmless > 0 && harmless >= strings.Count(c.text, value)
}

func holdsAlready(path, text string) bool {
	content, _ := readFile(path)
	return strings.Contains(content, text)
}

// checkFiles gives each file, as it will be, to the tool behind the validator's code.
func checkFiles(r *run, s *step) {
	for _, f := range s.files {
		if !(subject{r.inspection, s, f}).holds(&r.validator.when) {
			continue
		}
		content, known := f.after()
		if !known || r.entry.Code == code.FileShellcheck && !isShellScript(f.Path, content) {
			continue
		}
		ctx, cancel := r.limited()
		problems, err := checker.Check(ctx, r.entry.Code, f.Path, content)
		cancel()
		if err != nil {
			r.skipped(err)
		} else if problems != "" {
			r.found("%s", problems)
		}
	}
}

func isShellScript(path, content string) bool {
	if strings.HasPrefix(content, "#!") {
		return shell.IsScript(content)
	}
	return slices.ContainsFunc([]string{".sh", ".bash"}, func(extension string) bool { return strings.HasSuffix(path, extension) })
}
