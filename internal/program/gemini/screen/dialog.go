package screen

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/pane"
)

// box is the dialog or menu at the bottom of the screen.
type box struct {
	// body is the rows above the options, and hint is the rows below them, which name the keys.
	body, hint []row
	options    []program.Option
	// cursors has the text cursor's place in each option's label. It is negative where there is none.
	cursors []int
}

func joined(rows []row) string {
	texts := make([]string, len(rows))
	for i, r := range rows {
		texts[i] = r.text
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}

func readBox(screen *program.Screen, framed []row) {
	b := newBox(framed)
	text, keys := joined(b.body), program.Visible(joined(b.hint))
	first, _, _ := strings.Cut(text, "\n")
	switch {
	case strings.HasPrefix(first, "Ready to start implementation?"), strings.Contains(keys, "toeditplan"):
		screen.Dialog = b.plan()
	case strings.HasPrefix(first, "Answer Questions"):
		screen.Dialog = b.questions()
	case len(b.options) > 0 && b.options[0].Label == "Allow once":
		screen.Dialog = b.permission()
	case len(b.options) > 0 || strings.Contains(strings.ToLower(keys), "esctoclose"):
		screen.Menu, screen.Halt = true, halt(text)
		if at := slices.IndexFunc(b.options, func(o program.Option) bool { return o.Label == "Stop" }); at >= 0 && screen.Halt != nil {
			screen.Halt.Stop = b.options[at].Key
		}
	}
	if screen.Options = b.options; screen.Dialog != nil {
		screen.Dialog.Text = text
	}
}

// newBox takes the options to be the last paragraph that has the mark of the selected one.
func newBox(framed []row) *box {
	const frame = 2
	rows := make([]row, len(framed))
	for i, r := range framed {
		rows[i] = row{unframed(r.text), r.cursor - frame}
	}
	blank := func(r row) bool { return r.text == "" }
	selected := lastIndex(rows, func(r row) bool { return strings.HasPrefix(r.text, "● ") })
	if selected < 0 {
		hint := lastIndex(rows[:max(lastIndex(rows, func(r row) bool { return !blank(r) }), 0)], blank) + 1
		return &box{body: rows[:hint], hint: rows[hint:]}
	}
	first, end := lastIndex(rows[:selected], blank)+1, len(rows)
	if length := slices.IndexFunc(rows[selected:], blank); length >= 0 {
		end = selected + length
	}
	b := &box{body: rows[:first], hint: rows[end:]}
	for _, r := range rows[first:end] {
		b.addRow(r)
	}
	return b
}

// addRow begins an option, or adds a further row to the last one.
func (b *box) addRow(r row) {
	const deepestNumber = 3
	rest, selected := strings.CutPrefix(r.text, "● ")
	rest = strings.TrimLeft(rest, " ")
	digits, label, _ := strings.Cut(rest, ".")
	number, err := strconv.Atoi(digits)
	option := program.Option{Selected: selected}
	switch {
	case rest == "▲" || rest == "▼":
		return
	case err == nil && (selected || len(r.text)-len(rest) <= deepestNumber):
		option.Number, option.Label = number, strings.TrimLeft(label, " ")
		if len(digits) == 1 {
			option.Key = pane.Key(digits)
		}
	case strings.TrimPrefix(r.text, "● ") == " Done", r.text == "   Done":
		const afterAll = 100 // It shows no number, and the rows before it may have scrolled away.
		option.Number, option.Label, option.Meaning = afterAll, rest, program.Finishes
	case len(b.options) > 0:
		b.options[len(b.options)-1].Label += "\n" + rest
		return
	default:
		b.body = append(slices.Clip(b.body), r)
		return
	}
	for _, checkbox := range []string{"[ ]", "[x]"} {
		if label, found := strings.CutPrefix(option.Label, checkbox); found && anyHas(b.body, "(Select all that apply)") {
			option.Label, option.Checked = strings.TrimSpace(label), checkbox == "[x]"
		}
	}
	b.options, b.cursors = append(b.options, option), append(b.cursors, cursorIn(r, option.Label))
}

// cursorIn is the place of the text cursor in the label with which a row ends.
func cursorIn(r row, label string) int { return r.cursor - len([]rune(r.text)) + len([]rune(label)) }

// letters is what stays of a text however it is wrapped, and whether or not its Markdown is rendered.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// Startup reads a dialog that the program shows before it takes input.
func Startup(capture pane.Capture) (program.StartupDialog, bool) {
	rows := split(capture)
	if _, _, found := findInput(rows); found {
		return program.StartupDialog{}, false
	}
	// These boxes are indented.
	for i, r := range rows {
		rows[i].text = strings.TrimLeft(r.text, " ")
	}
	end := max(lastIndex(rows, row.closesBox), 0)
	b := newBox(rows[min(lastIndex(rows[:end], row.opensBox)+1, end):end])
	for _, known := range [...][2]string{
		{"Do you trust the files in this folder", "Trust this folder?"},
		{"How would you like to authenticate", "Log in."},
		{"Enter Gemini API Key", "Log in."},
		{"Waiting for auth", "Log in."},
		{"Select Theme", "Choose a theme."},
		{"Do you want to connect", "Connect to the editor?"},
	} {
		if strings.Contains(letters(joined(b.body)+joined(b.hint)), letters(known[0])) {
			return program.StartupDialog{Title: known[1], Options: b.options}, true
		}
	}
	return program.StartupDialog{}, false
}
