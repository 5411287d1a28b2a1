package screen

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// Selected is the option under the cursor; its Number is 0 if there is none.
func (s Screen) Selected() Option {
	if at := slices.IndexFunc(s.Options, func(o Option) bool { return o.Selected }); at >= 0 {
		return s.Options[at]
	}
	return Option{}
}

// Once finds the option of a permission dialog that allows this call alone.
func (s Screen) Once() (Option, bool) {
	return s.find(func(label string) bool { return label == "Yes" })
}

// Always finds the option that also allows calls like this one. Switching to auto mode is far more than that.
func (s Screen) Always() (Option, bool) {
	return s.find(func(label string) bool {
		return hasAnyPrefix(strings.ReplaceAll(label, "’", "'"),
			"Yes, and don't ask again", "Yes, and always allow", "Yes, allow ", "Yes, and switch to accept edits")
	})
}

// Refusal finds the option that denies the call.
func (s Screen) Refusal() (Option, bool) {
	return s.find(func(label string) bool { return label == "No" || strings.HasPrefix(label, "No, ") })
}

func (s Screen) find(match func(label string) bool) (Option, bool) {
	for _, option := range s.Options {
		if match(plain.Line(option.Label)) {
			return option, true
		}
	}
	return Option{}, false
}

// MultiSelect is true at a question whose options are ticked one by one.
func (s Screen) MultiSelect() bool {
	return s.asksQuestion() && !slices.ContainsFunc(s.Options[:min(len(s.Options), 2)], func(o Option) bool {
		return !hasAnyPrefix(o.Label, "[ ]", "[✔]", "[✓]", "[x]")
	})
}

// Reviewing is true at the last step of a question dialog, whose first option sends the answers.
func (s Screen) Reviewing() bool { return s.asksQuestion() && isReview(s.Options) }

func (s Screen) asksQuestion() bool { return s.Dialog != nil && s.Dialog.Kind == wake.PromptQuestion }

func isReview(options []Option) bool { return options[0].Label == "Submit answers" }
