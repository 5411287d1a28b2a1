package screen

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/wake"
)

func (b *box) plan() *program.Dialog {
	dialog := &program.Dialog{Kind: wake.PromptPlan, Fits: func(p wake.Prompt) bool { return p.Kind == wake.PromptPlan }}
	const feedback = 3
	for i, option := range b.options {
		if strings.HasPrefix(option.Label, "Yes, manually") && option.Number < feedback {
			b.options[i].Meaning = program.AllowsOnce
		} else if option.Number == feedback {
			b.markField(dialog, i, program.Refuses)
		}
	}
	return dialog
}

func (b *box) questions() *program.Dialog {
	dialog := &program.Dialog{Kind: wake.PromptQuestion, ReasonFollows: true}
	// The title and the row of tabs are no part of the question.
	asked := slices.DeleteFunc(slices.Clone(b.body), func(r row) bool {
		return r.text == "" || strings.HasPrefix(r.text, "Answer Questions") || strings.HasPrefix(r.text, "← ")
	})
	dialog.Reviewing = len(b.options) == 0 && len(asked) > 0 && asked[0].text == "Review your answers:"
	if at := lastIndex(asked, func(r row) bool { return strings.HasPrefix(r.text, ">") }); at >= 0 && len(b.options) == 0 && !dialog.Reviewing {
		label := strings.TrimSpace(strings.TrimPrefix(joined(asked[at:]), ">"))
		b.options, b.cursors = []program.Option{{Number: 1, Label: label, Selected: true}}, []int{asked[at].cursor - len("> ")}
		b.markField(dialog, 0, program.TakesText)
		asked = asked[:at]
	} else if at := b.ownWords(); at >= 0 {
		b.markField(dialog, at, program.TakesText)
	}
	cut := anyHas(asked, " hidden")
	shown := letters(strings.ReplaceAll(joined(asked), "(Select all that apply)", ""))
	dialog.Asks = func(q wake.Question) bool {
		// Rendered Markdown may gain or lose letters, such as the address of a link.
		inexact := cut || strings.ContainsAny(q.Question, "[<`\n…")
		return !dialog.Reviewing && (shown == letters(q.Question) || inexact && startsIn(shown, q.Question[:strings.IndexAny(q.Question+"[", "[<\n")])) && b.offers(q)
	}
	dialog.Fits = func(p wake.Prompt) bool {
		unlisted := func(q wake.Question) bool { return !strings.Contains(shown, letters(q.Header)) }
		return p.Kind == wake.PromptQuestion && (slices.ContainsFunc(p.Questions, dialog.Asks) || dialog.Reviewing && !slices.ContainsFunc(p.Questions, unlisted))
	}
	return dialog
}

// offers is true if every option that is shown is the question's own, or one that the program adds.
func (b *box) offers(q wake.Question) bool {
	return !slices.ContainsFunc(b.options, func(o program.Option) bool {
		return o.Meaning == 0 && o.Number >= 1 && o.Number <= len(q.Options) && !startsIn(letters(o.Label), q.Options[o.Number-1].Label)
	})
}

// ownWords finds the option that takes text. It is the last with a number, and the model may have chosen its placeholder.
func (b *box) ownWords() int {
	for i, option := range slices.Backward(b.options) {
		if option.Meaning == program.Finishes {
			continue
		}
		typing := option.Selected && (b.cursors[i] >= 0 || strings.HasPrefix(joined(b.hint), "Enter to submit") && option.Number > 1)
		if typing || option.Label == "Enter a custom value" {
			return i
		}
		break
	}
	return -1
}

// markField makes a text field of an option. While the cursor is in it, a digit would be typed, so no option has a key.
func (b *box) markField(dialog *program.Dialog, at int, meaning program.Meaning) {
	field := &b.options[at]
	field.Meaning, field.Field = meaning, true
	if !field.Selected {
		return
	}
	// In an empty field, the cursor is on the placeholder's first letter.
	dialog.Editing = b.cursors[at] != 0 && !slices.Contains([]string{"Enter a custom value", "Enter your response", "Type your feedback..."}, field.Label)
	for i := range b.options {
		b.options[i].Key = ""
	}
}
