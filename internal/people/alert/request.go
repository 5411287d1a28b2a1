package alert

import (
	"strings"
	"unicode"

	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// request is what a permission asks for, verbatim. whole is true when the line leaves
// nothing out, so that a person who reads it alone knows what Allow would do.
func request(prompt *wake.Prompt) (line string, whole bool) {
	subject, complete := prompt.Subject()
	verbatim := join(": ", prompt.ToolName, subject)
	// A line break stays visible: two commands must not read as one.
	line = Cut(wake.SpelledOut(strings.NewReplacer("\n", " ⏎ ", "\t", " ").Replace(plain.Clip(verbatim, readLimit))), SummaryLimit)
	return line, complete && line == verbatim && !strings.ContainsFunc(line, unclear)
}

// unclear is true for what is not spelled out and yet may not be what it seems, such as a wide space.
func unclear(r rune) bool {
	return !unicode.IsPrint(r) || r == unicode.ReplacementChar
}
