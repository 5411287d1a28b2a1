package screen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/wake"
)

// neutral is the dialog as the relay sees it.
func (d *dialog) neutral(options []program.Option) *program.Dialog {
	shown := &program.Dialog{
		Kind: d.Kind, Text: strings.ReplaceAll(d.Text(), "╌", ""), Editing: d.Editing,
		Fits: func(p wake.Prompt) bool { return d.shows(p, options) },
	}
	if d.Amendable {
		shown.ReasonKey = pane.Tab
	}
	switch {
	case d.Kind != wake.PromptQuestion:
	case isMultiSelect(options):
		shown.SubmitKey = pane.Right
	case isReview(options):
		shown.SubmitKey, shown.Reviewing = "1", true
	}
	return shown
}

// explained gives each option its key and its meaning.
func explained(options []program.Option) []program.Option {
	const lastDigit = 9
	for i := range options {
		option := &options[i]
		if option.Number <= lastDigit {
			option.Key = pane.Key(strconv.Itoa(option.Number))
		}
		option.Meaning = meaningOf(strings.ReplaceAll(plain.Line(option.Label), "’", "'"))
	}
	return options
}

// meaningOf gives none to the option that switches to auto mode, which allows far more than calls like this one.
func meaningOf(label string) program.Meaning {
	switch {
	case label == "Yes":
		return program.AllowsOnce
	case hasAnyPrefix(label, "Yes, and don't ask again", "Yes, and always allow", "Yes, allow ", "Yes, and switch to accept edits"):
		return program.AllowsAlways
	case label == "No" || strings.HasPrefix(label, "No, "):
		return program.Refuses
	}
	return 0
}

// isMultiSelect is true for options that are ticked one by one.
func isMultiSelect(options []program.Option) bool {
	return !slices.ContainsFunc(options[:min(len(options), 2)], func(o program.Option) bool {
		return !hasAnyPrefix(o.Label, "[ ]", "[✔]", "[✓]", "[x]")
	})
}

// isReview is true at the last step of a question dialog, whose first option sends the answers.
func isReview(options []program.Option) bool { return options[0].Label == "Submit answers" }
