package top

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

const leastWidth, leastHeight = 40, 10

func (b *board) tooSmall() bool { return b.width < leastWidth || b.height < leastHeight }

// bodyRows is the room for the wake in the detail view, between title, rule and footer.
func (b *board) bodyRows() int { return b.height - 2 - len(b.footer()) }

const helpText = `
 ↑ ↓ j k     move or scroll; also space, b, g, G
 enter       open the agent's prompt or response
 s           send it an instruction
 f           go to its pane
 m, S        mute or unmute it; restart it
 x           mark its wake as dealt with
 r, R        retry this wake's deliveries, or all
 q, esc      go back, or quit

 Once it is open:
 1-9         choose or tick an option; enter confirms ticks
 t           answer in your own words
 ←           the question before
 y, A        allow, or always allow
 d           deny, with a reason
 N           go on to the agent's newer wake`

func (b *board) View() tea.View {
	view := tea.View{AltScreen: true}
	if b.tooSmall() {
		view.Content = strings.Join(wrap(fmt.Sprintf("top needs %dx%d. q quits.", leastWidth, leastHeight), b.width), "\n")
		return view
	}
	lines, footer := []string{b.title()}, b.footer()
	switch {
	case b.help:
		lines = append(lines, strings.Split(helpText, "\n")...)
	case b.detail != nil:
		lines = append(lines, b.excerpt(b.detail.offset, b.bodyRows())...)
	default:
		lines = append(lines, b.list()...)
		lines = append(lines, b.excerpt(0, max(b.height-len(lines)-len(footer)-1, 0))...)
	}
	room := b.height - len(footer)
	lines = append(append(lines, make([]string, room)...)[:room], footer...)
	for i := range lines {
		lines[i] = clip(lines[i], b.width)
	}
	view.Content = strings.Join(lines, "\n")
	if b.editor != nil {
		_, column := b.editor.view(b.width - 1)
		view.Cursor = tea.NewCursor(column+1, b.height-2)
	}
	return view
}

// excerpt is a rule that names the wake on show, and some of its lines.
func (b *board) excerpt(from, count int) []string {
	if b.record == nil {
		return nil
	}
	end := min(from+count, len(b.body))
	name := "── " + bold.Render(plain.Line(b.selected)) + " · " + strings.ReplaceAll(plain.Line(string(b.record.Wake.Status)), "_", " ") + " "
	if end-from < len(b.body) {
		name += fmt.Sprintf("· lines %d-%d of %d ", from+1, end, len(b.body))
	}
	if agent, _ := b.agent(); agent.FolderName() != "" {
		name += "· in " + plain.Line(agent.FolderName()) + " "
	}
	lines := []string{name + faint.Render(strings.Repeat("─", max(b.width-cells(name), 0)))}
	for _, line := range b.body[min(from, end):end] {
		lines = append(lines, " "+line)
	}
	return lines
}

// footer is the note, the editor if one is open, and the keys that work now.
func (b *board) footer() []string {
	const mostNoteRows = 3
	shown, style := b.note, green
	if shown.text == "" {
		shown = b.standingNote()
	}
	if shown.failed {
		style = red
	}
	p := page{width: b.width - 1}
	p.add(style, " ", " ", plain.Line(shown.text))
	lines := p.lines[:min(len(p.lines), mostNoteRows)]
	if b.editor != nil {
		line, _ := b.editor.view(b.width - 1)
		lines = append(lines, " "+line)
	}
	hints := ""
	for _, hint := range b.hints() {
		key, does, _ := strings.Cut(hint, " ")
		hints += " " + bold.Render(key) + " " + faint.Render(does) + " "
	}
	return append(lines, strings.TrimSuffix(hints, " "))
}

// standingNote is what holds until something changes, as against the outcome of a key.
func (b *board) standingNote() note {
	agent, _ := b.agent()
	if b.detail == nil || b.record == nil {
		return note{b.problem(), true}
	}
	switch prompt, open := b.prompt(), slices.Contains(agent.OpenPrompts, b.detail.id); {
	case b.detail.answering:
		return note{text: "Answering…"}
	case prompt != nil && prompt.Kind != wake.PromptQuestion:
		return note{b.whyNotAllow(), true}
	case prompt == nil && open:
		return note{"This can be answered only in its pane: f goes there.", true}
	case !open && b.currentWake() != b.detail.id && b.currentWake() != "":
		return note{text: b.selected + " has moved on: N shows its newer wake."}
	case !open && b.record.Wake.Prompt != nil:
		return note{text: "This prompt is no longer open."}
	}
	return note{b.problem(), true}
}

func (b *board) hints() []string {
	switch {
	case b.editor != nil:
		return []string{"enter submit", "esc cancel"}
	case b.help:
		return []string{"esc back"}
	case b.detail == nil && b.row() >= 0 && b.status.Agents[b.row()].State == wake.StateTerminated:
		return []string{"enter open", "S restart", "x ack", "r retry", "? help", "q quit"}
	case b.detail == nil:
		return []string{"enter open", "s send", "f focus", "m mute", "x ack", "r retry", "? help", "q quit"}
	case !b.steady():
		return []string{"esc back"}
	case b.prompt() == nil:
		return []string{"s send", "f focus", "m mute", "x ack", "r retry", "? help", "esc back"}
	}
	var hints []string
	if question := b.question(); question != nil {
		numbers := fmt.Sprintf("1-%d ", len(question.Options))
		hints = []string{numbers + "choose", "t type"}
		if question.MultiSelect {
			hints = []string{numbers + "tick", "enter confirm", "t type"}
		}
		if len(b.detail.replies) > 0 {
			hints = append(hints, "← previous")
		}
	} else if b.whyNotAllow() == "" {
		hints = []string{"y allow"}
		if b.offers("--always") {
			hints = append(hints, "A always")
		}
	}
	return append(hints, "d deny", "f focus", "esc back")
}
