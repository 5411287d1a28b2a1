package alert

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// request is what a permission asks for, verbatim. whole is true when the line leaves
// nothing out, so that a person who reads it alone knows what Allow would do.
func request(prompt *wake.Prompt) (line string, whole bool) {
	subject, complete := subjectOf(prompt.ToolName, prompt.ToolInput)
	verbatim := join(": ", prompt.ToolName, subject)
	// A line break stays visible: two commands must not read as one.
	line = Cut(plain.Text(strings.NewReplacer("\n", " ⏎ ", "\t", " ").Replace(plain.Clip(verbatim, readLimit))), SummaryLimit)
	return line, complete && !prompt.Truncated && line == verbatim && !strings.ContainsFunc(line, invisible)
}

func invisible(r rune) bool {
	return !unicode.IsPrint(r) || r == unicode.ReplacementChar || unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)
}

// subjectOf picks the field that says most. complete is false when another one changes what the call does.
// A tool that is not known here is shown with all of its input.
func subjectOf(tool string, input json.RawMessage) (subject string, complete bool) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(input, &fields) != nil {
		return "", false
	}
	main, incidental := fieldsOf(tool)
	if main == "" || json.Unmarshal(fields[main], &subject) != nil || subject == "" {
		var compact bytes.Buffer
		err := json.Compact(&compact, input)
		return compact.String(), err == nil
	}
	for name, value := range fields {
		if name != main && !slices.Contains(incidental, name) && string(value) != "false" {
			return subject, false
		}
	}
	return subject, true
}

func fieldsOf(tool string) (main string, incidental []string) {
	switch tool {
	case "Bash", "PowerShell":
		return "command", []string{"description", "timeout", "run_in_background"}
	case "Read":
		return "file_path", []string{"offset", "limit", "pages"}
	case "Write", "Edit", "MultiEdit":
		return "file_path", nil
	case "NotebookEdit":
		return "notebook_path", nil
	case "WebFetch":
		return "url", []string{"prompt"}
	case "WebSearch":
		return "query", []string{"allowed_domains", "blocked_domains"}
	}
	return "", nil
}
