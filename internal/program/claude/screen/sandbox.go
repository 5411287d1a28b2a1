package screen

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// sandboxTool is the name under which the client's permission rules know the sandbox's network access.
const sandboxTool = "SandboxNetworkAccess"

// readSandboxQuestion finds the question that follows a turn in which the sandbox blocked a host. rows end with the input's top rule.
//
//	╭ Allow example.com in the sandbox?
//	╰ ctrl+x y always · ctrl+x o this session · ctrl+x d deny
func readSandboxQuestion(s *program.Screen, rows []row) {
	// The client colours the corner apart from the words, which tells its question from a quotation of one.
	coloured := rows[len(rows)-1].styled != rows[len(rows)-1].text
	start := lastIndex(rows, func(r row) bool {
		return strings.HasPrefix(r.trimmed(), "╭ Allow ") && (!coloured || !strings.Contains(r.styled, "╭ Allow "))
	})
	if start < 0 {
		return
	}
	var words []string
	for _, r := range rows[start:] {
		if !hasAnyPrefix(r.trimmed(), "╭", "│", "╰") {
			break
		}
		words = append(words, strings.TrimLeft(r.trimmed(), "╭│╰"))
	}
	question, _, hasKeys := strings.Cut(plain.Line(strings.Join(words, " ")), " ctrl+x ")
	if !hasKeys || !strings.Contains(question, "sandbox?") {
		return
	}
	quoted, _ := json.Marshal(question)
	asked := wake.Prompt{
		Kind: wake.PromptPermission, ToolName: sandboxTool, ToolInput: slices.Concat([]byte(`{"question":`), quoted, []byte("}")),
		SubjectKey: "question", SubjectSaysAll: true,
	}
	s.Dialog = &program.Dialog{Kind: asked.Kind, Text: question, Inline: &asked, Leader: "C-x", Fits: func(p wake.Prompt) bool {
		subject, _ := p.Subject()
		return p.Kind == asked.Kind && (p.ToolName == "" || p.ToolName == sandboxTool && subject == question)
	}}
	// A narrow pane leaves out the last key, which works all the same.
	s.Options = []program.Option{
		{Number: 1, Label: "this session", Key: "o", Meaning: program.AllowsOnce},
		{Number: 2, Label: "deny", Key: "d", Meaning: program.Refuses},
	}
	if strings.Contains(strings.Join(words, " "), " y always") {
		s.Options = append(s.Options, program.Option{Number: 3, Label: "always", Key: "y", Meaning: program.AllowsAlways})
		asked.Always = []wake.Grant{{Rule: sandboxRule(question), Scope: wake.ScopeProject}}
	}
}

// sandboxRule is what "always" adds. Where the question names no host, its own words stand in for one.
func sandboxRule(question string) string {
	for word := range strings.FieldsSeq(question) {
		if strings.ContainsAny(word, ".:") {
			return sandboxTool + "(domain:" + word + ")"
		}
	}
	return sandboxTool + " for " + strings.TrimSuffix(strings.TrimPrefix(question, "Allow "), " in the sandbox?")
}
