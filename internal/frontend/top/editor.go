package top

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// editor is one line of input. It stays bound to what it was opened for.
type editor struct {
	label string
	// before and after are the characters on each side of the cursor.
	before, after []string
	optional      bool
	submit        func(text string) tea.Cmd
}

func (b *board) startEditor(label string, submit func(string) tea.Cmd) {
	b.editor = &editor{label: label, submit: submit}
	b.editor.insert(b.unsent[label])
}

func (e *editor) text() string { return strings.Join(slices.Concat(e.before, e.after), "") }

func (e *editor) insert(text string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	// A new character can join the one before it, as an accent does.
	last := max(len(e.before)-1, 0)
	e.before = append(e.before[:last], characters(plain.Text(strings.Join(e.before[last:], "")+text))...)
}

func (e *editor) moveTo(at int) {
	all := slices.Concat(e.before, e.after)
	at = min(max(at, 0), len(all))
	e.before, e.after = slices.Clip(all[:at]), all[at:]
}

func (b *board) edit(msg tea.KeyPressMsg) tea.Cmd {
	switch e := b.editor; msg.String() {
	case "enter":
		return b.submit()
	case "esc":
		delete(b.unsent, e.label)
		b.editor = nil
	case "left", "ctrl+b":
		e.moveTo(len(e.before) - 1)
	case "right", "ctrl+f":
		e.moveTo(len(e.before) + 1)
	case "home", "ctrl+a":
		e.moveTo(0)
	case "end", "ctrl+e":
		e.moveTo(len(e.before) + len(e.after))
	case "backspace", "ctrl+h":
		e.before = e.before[:max(len(e.before)-1, 0)]
	case "delete", "ctrl+d":
		e.after = e.after[min(len(e.after), 1):]
	case "ctrl+u":
		e.before = nil
	case "ctrl+w":
		words := strings.TrimRightFunc(strings.Join(e.before, ""), unicode.IsSpace)
		e.before = characters(strings.TrimRightFunc(words, func(r rune) bool { return !unicode.IsSpace(r) }))
	default:
		e.insert(msg.Text)
	}
	return nil
}

func (b *board) submit() tea.Cmd {
	e := b.editor
	text := strings.TrimSpace(e.text())
	if len(text) > fleet.MaxTyped {
		b.note = note{fmt.Sprintf("That is %d bytes, and the limit is %d.", len(text), fleet.MaxTyped), true}
		return nil
	}
	// Text for an agent goes to the handle in the label, whatever the screen does meanwhile.
	if text == "" && !e.optional || b.detail != nil && !b.meant() {
		return nil
	}
	b.unsent[e.label] = text
	defer func() { b.editor = nil }()
	return e.submit(text)
}

// view is the line, scrolled to the cursor, and the cursor's column.
func (e *editor) view(width int) (line string, column int) {
	onOneLine := strings.NewReplacer("\n", "⏎", "\t", " ")
	label := clip(e.label, width/2) + ": "
	room := width - cells(label) - 2
	before := onOneLine.Replace(strings.Join(e.before[max(len(e.before)-width, 0):], ""))
	if over := cells(before) - room; over > 0 {
		before = ansi.TruncateLeftWc(before, over+1, "…")
	}
	after := onOneLine.Replace(strings.Join(e.after[:min(len(e.after), width)], ""))
	return bold.Render(label) + before + after, cells(label + before)
}
