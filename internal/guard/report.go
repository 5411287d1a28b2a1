package guard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/guard/code"
	"github.com/wakerelay/wakerelay/internal/guard/shell"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/internal/text/secrets"
)

// Finding is one thing wrong with a call.
type Finding struct {
	Code    string     `json:"code"`
	Level   code.Level `json:"level"`
	Message string     `json:"message"`
	Hint    string     `json:"hint,omitempty"`
	// Exception is the reason of the token that made this denial a warning.
	Exception string `json:"exception,omitempty"`
}

// Report is all that the validators found. No field holds a secret.
type Report struct {
	Findings []Finding
	// Notices are for the person.
	Notices []string
}

// These keep a report from flooding the model's context.
const (
	maxMessage         = 2000
	maxFindingsPerCode = 5
)

// safe masks before it cuts, so that no half of a secret is left.
func safe(text string) string {
	return plain.Clip(secrets.Mask(plain.Text(shell.Show(text))), maxMessage)
}

func (r *Report) add(entry code.Entry, level code.Level, message string) {
	count := 0
	for _, finding := range r.Findings {
		if finding.Code == entry.Code {
			count++
		}
	}
	if level == code.Off || count >= maxFindingsPerCode {
		return
	}
	finding := Finding{Code: entry.Code, Level: level, Message: safe(message), Hint: safe(entry.Hint)}
	if !slices.Contains(r.Findings, finding) {
		r.Findings = append(r.Findings, finding)
	}
}

func (r *Report) notice(format string, args ...any) {
	r.Notices = append(r.Notices, safe(fmt.Sprintf(format, args...)))
}

// Denied is true when a finding stops the call.
func (r Report) Denied() bool {
	return slices.ContainsFunc(r.Findings, func(finding Finding) bool { return finding.Level == code.Deny })
}

// String is the finding as the model reads it.
func (f Finding) String() string {
	text := "[" + f.Code + "] "
	switch {
	case f.Exception != "":
		text += "Let through by exception (" + f.Exception + "): "
	case f.Level == code.Warn:
		text += "Warning: "
	}
	text += f.Message
	if f.Hint != "" {
		text += "\nHint: " + f.Hint
	}
	return text
}

func (r Report) verdict() Verdict {
	verdict := Verdict{Deny: r.Denied()}
	if len(r.Notices) > 0 {
		verdict.Notice = "wakerelay guard: " + strings.Join(r.Notices, "\n")
	}
	text := ""
	for _, finding := range r.Findings {
		text += "\n" + finding.String()
		verdict.Excepted = verdict.Excepted || finding.Exception != ""
		if (finding.Level == code.Deny || finding.Exception != "") && !slices.Contains(verdict.Codes, finding.Code) {
			verdict.Codes = append(verdict.Codes, finding.Code)
		}
	}
	if verdict.Deny {
		verdict.Reason = "The wakerelay guard denied this call; none of it ran." + text
	} else if text != "" {
		verdict.Context = "The wakerelay guard has warnings about this call." + text
	}
	return verdict
}
