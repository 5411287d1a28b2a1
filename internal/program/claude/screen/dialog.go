package screen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/wake"
)

// dialog is a question, a permission request or a plan that waits for an answer.
type dialog struct {
	Kind wake.PromptKind
	// Title is the first row, such as "Bash command"; empty when the dialog is taller than the pane.
	Title string
	// Amendable is true when Tab opens a text field in the selected option.
	Amendable bool
	// Editing is true when the selected option is a text field, which takes digits as text.
	Editing bool
	// body is what stands between the title and the options.
	body []row
}

// Text is all that the dialog says above its options.
func (d *dialog) Text() string { return d.Title + "\n" + join(d.body) }

// readPanel reads what the client draws in place of the input box.
func readPanel(s *program.Screen, rows []row) {
	rows = withoutClosingRule(slices.DeleteFunc(rows, row.blank))
	first, options := len(rows), []program.Option(nil)
	if at := lastIndex(rows, func(r row) bool { return strings.HasPrefix(r.trimmed(), cursor) }); at >= 0 {
		first, options = findOptions(rows, at, rows[at].indent())
	}
	d := readDialog(rows[:first], options)
	switch {
	case d == nil:
	case d.Kind != "":
		d.readHints(strings.ToLower(join(rows[first:][max(len(rows)-first-2, 0):])), options)
		s.Dialog, s.Options = d.neutral(options), explained(options)
	case d.Title != "" && (len(options) > 0 || isKeyHint(rows[len(rows)-1])):
		s.Menu, s.Options = true, explained(options)
	}
}

// withoutClosingRule drops the rule that carries a session's name below a panel.
func withoutClosingRule(rows []row) []row {
	if last := lastIndex(rows, func(r row) bool { return !r.blank() }); last >= 0 && rows[last].titled() {
		return rows[:last]
	}
	return rows
}

// readHeldDialog reads the dialog, with no cursor, that the current client shows above a draft.
func readHeldDialog(s *program.Screen, above []row) {
	above = slices.DeleteFunc(slices.Clone(above), row.blank)
	held := lastIndex(above, func(r row) bool {
		return hasAnyPrefix(r.trimmed(), "Send or clear your message to answer", "You can answer in a moment")
	})
	if held < 0 || slices.ContainsFunc(above[held+1:], func(r row) bool { return !isNotice(r) }) {
		return
	}
	above = above[:held]
	at := lastIndex(above, func(r row) bool { return strings.HasPrefix(r.trimmed(), "1. ") })
	if at < 0 {
		return
	}
	first, options := findOptions(above, at, above[at].indent()-2)
	if d := readDialog(above[:first], options); d != nil && d.Kind != "" {
		s.Dialog, s.Options = d.neutral(options), explained(options)
	}
}

// readDialog reads upwards from the options. The Kind is empty for a panel that is no dialog.
func readDialog(rows []row, options []program.Option) *dialog {
	top := lastIndex(rows, row.edge)
	body := rows[top+1:]
	if len(body) == 0 || slices.ContainsFunc(body, isConversation) {
		return nil
	}
	d := &dialog{body: body}
	if top >= 0 {
		d.Title, d.body = body[0].trimmed(), body[1:]
	} else if body[len(body)-1].indent() > 1 {
		return nil // as deep as conversation text, and with no rule above to tell it from that
	}
	d.Kind = classify(d.Title, body, options)
	return d
}

func (d *dialog) readHints(hints string, options []program.Option) {
	at := slices.IndexFunc(options, func(o program.Option) bool { return o.Selected })
	switch {
	case at < 0:
	case d.Kind == wake.PromptQuestion:
		d.Editing = strings.Contains(hints, "ctrl+g to edit") || strings.Contains(options[at].Label, "Type something")
	case d.Kind == wake.PromptPlan:
		d.Editing = !hasAnyPrefix(options[at].Label, "Yes", "No")
	default:
		d.Amendable = strings.Contains(hints, "tab to amend")
		d.Editing = !d.Amendable && strings.Contains(hints, "esc to cancel") && !strings.Contains(hints, "enter to confirm") &&
			(at == 0 || at == len(options)-1) && hasAnyPrefix(options[at].Label, "Yes,", "No,")
	}
}

func isConversation(r row) bool {
	_, isMessage := r.message()
	return isMessage || strings.HasPrefix(r.text, cursor)
}

// classify takes any unknown choice that starts with "Yes" for a permission, which is the hardest to answer by mistake.
func classify(title string, body []row, options []program.Option) wake.PromptKind {
	asks := body[len(body)-1].trimmed()
	switch {
	case len(options) == 0:
		return ""
	case hasAnyPrefix(title, "Ask · ", "Ask  ", "☐ ", "☒ ", "←  ") || title == "Ask":
		return wake.PromptQuestion
	case title == "" && slices.ContainsFunc(options, func(o program.Option) bool { return strings.Contains(o.Label, "Type something") }):
		return wake.PromptQuestion
	case hasAnyPrefix(title, "Ready to code?", "Exit plan mode?") || title == "" && strings.HasSuffix(asks, "like to proceed?"):
		return wake.PromptPlan
	case hasAnyPrefix(options[0].Label, "Yes", "Allow") || strings.HasPrefix(asks, "Do you want to"):
		return wake.PromptPermission
	}
	return ""
}

// findOptions reads the list around rows[at], and says where it starts: at the end of rows if there is none.
func findOptions(rows []row, at, column int) (first int, options []program.Option) {
	first = len(rows)
	for i := at; i >= 0; i-- {
		option, ok := parseOption(rows[i], column)
		if ok {
			first = i
		}
		// The old client draws a rule above a question's last option.
		if option.Number == 1 || rows[i].edge() && (first != i+1 || column > 0) {
			break
		}
	}
	for i := first; i < len(rows); i++ {
		option, ok := parseOption(rows[i], column)
		switch {
		case ok && (options == nil || option.Number == options[len(options)-1].Number+1):
			options = append(options, option)
		case rows[i].edge() && i+1 < len(rows) && strings.HasSuffix(rows[i+1].text, "Chat about this"):
		case rows[i].edge() || isConversation(rows[i]) && i != at:
			return len(rows), nil // the list is part of the conversation
		case rows[i].indent() > column+2:
			options[len(options)-1].Label += "\n" + rows[i].trimmed()
		}
	}
	return first, options
}

// parseOption reads "❯ 2. Label" or "  2. Label", where the cursor's place is column.
func parseOption(r row, column int) (program.Option, bool) {
	text, marked := r.trimmed(), false
	for _, mark := range []string{cursor, "↑", "↓"} {
		if rest, ok := strings.CutPrefix(text, mark); ok {
			text, marked = strings.TrimSpace(rest), true
		}
	}
	digits, label, _ := strings.Cut(text, ".")
	number, err := strconv.Atoi(digits)
	// In a narrow pane, the old client squeezes a wrapped option one column to the left.
	aligned := marked && r.indent() == column || !marked && (r.indent() == column+2 || r.indent() == column+1)
	if err != nil || number < 1 || !aligned {
		return program.Option{}, false
	}
	return program.Option{Number: number, Label: strings.TrimSpace(label), Selected: strings.HasPrefix(r.trimmed(), cursor)}, true
}
