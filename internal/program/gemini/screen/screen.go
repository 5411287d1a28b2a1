// Package screen reads what Gemini CLI shows in a pane.
package screen

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
)

// Terminal implements program.Terminal.
type Terminal struct{}

// row is one row of a capture.
type row struct {
	text string
	// cursor is the number of characters before the text cursor, which the program draws in inverse video. It is -1 without one.
	cursor int
}

func split(capture pane.Capture) (rows []row) {
	for line := range strings.Lines(capture.Styled) {
		r := row{text: plain.Row(line), cursor: -1}
		if before, _, found := strings.Cut(line, "\x1b[7m"); found {
			r.cursor = len([]rune(plain.Text(before)))
		}
		rows = append(rows, r)
	}
	for len(rows) > 0 && rows[len(rows)-1].text == "" {
		rows = rows[:len(rows)-1]
	}
	return rows
}

// drawnWith is true for a row that consists of these characters. What the agent writes is always indented, so it never does.
func (r row) drawnWith(characters string) bool {
	return r.text != "" && strings.Trim(r.text, characters) == ""
}

func (r row) opensBox() bool  { return strings.HasPrefix(r.text, "╭") }
func (r row) closesBox() bool { return strings.HasPrefix(r.text, "╰") }

func lastIndex(rows []row, fits func(row) bool) int {
	for i, r := range slices.Backward(rows) {
		if fits(r) {
			return i
		}
	}
	return -1
}

func anyHas(rows []row, text string) bool {
	return slices.ContainsFunc(rows, func(r row) bool { return strings.Contains(r.text, text) })
}

// Read finds the input, or else the dialog that has taken its place.
func (Terminal) Read(capture pane.Capture) program.Screen {
	const rowsBelowDialog = 2
	rows, screen := split(capture), program.Screen{ContextPercent: -1}
	if top, bottom, found := findInput(rows); found {
		readInput(&screen, rows[:top], rows[top+1:bottom])
	} else if end := lastIndex(rows, row.closesBox); end >= 0 && end >= len(rows)-1-rowsBelowDialog {
		readBox(&screen, rows[lastIndex(rows[:end], row.opensBox)+1:end])
	}
	return screen
}

// rowsToRule is how far above the input its rule can be.
const rowsToRule = 3

func (r row) isRule() bool { return r.drawnWith("─") }

func (r row) beginsInput() bool {
	return slices.ContainsFunc([]string{" >", " *", " !", " (r:)"}, func(mark string) bool { return strings.HasPrefix(r.text, mark) })
}

// findInput finds the edges of the input. An earlier prompt looks the same, but has neither the cursor nor a rule above it.
func findInput(rows []row) (top, bottom int, found bool) {
	if top, bottom, found = findDrawnEdges(rows); !found {
		top, bottom, found = findBlankEdges(rows)
	}
	return top, bottom, found && !slices.ContainsFunc(rows[bottom:], row.closesBox)
}

func findDrawnEdges(rows []row) (top, bottom int, found bool) {
	bottom = lastIndex(rows, func(r row) bool { return r.drawnWith("▀") || r.isRule() })
	top = lastIndex(rows[:max(bottom, 0)], func(r row) bool { return r.drawnWith("▄") || r.isRule() })
	if top < 0 || bottom-top < 2 {
		return 0, 0, false
	}
	ruled := slices.ContainsFunc(rows[max(top-rowsToRule, 0):top], row.isRule)
	return top, bottom, rows[top+1].beginsInput() && (ruled || slices.ContainsFunc(rows[top:bottom], func(r row) bool { return r.cursor >= 0 }))
}

// findBlankEdges is for a terminal without true colour, where the edges are blank rows. The further rows of a draft
// are indented by three spaces, and what follows the input by one.
func findBlankEdges(rows []row) (top, bottom int, found bool) {
	rule := lastIndex(rows, row.isRule)
	below := slices.IndexFunc(rows[rule+1:], row.beginsInput)
	if top = rule + below; rule < 0 || below < 1 || below > rowsToRule || rows[top].text != "" {
		return 0, 0, false
	}
	after := slices.IndexFunc(rows[top+2:], func(r row) bool { return r.text != "" && !strings.HasPrefix(r.text, "   ") })
	if after < 0 {
		return top, len(rows), true // The footer is switched off.
	}
	bottom = top + after + 1
	return top, bottom, rows[bottom].text == ""
}

// inputRows is the most that the input shows of a draft.
const inputRows = 10

func readInput(screen *program.Screen, above, input []row) {
	const statusRows, queueRows = 6, 12
	// The rows about the running turn stand below the last message.
	above = above[lastIndex(above, func(r row) bool { return r.drawnWith("▀") || r.closesBox() || strings.HasPrefix(r.text, "✦") })+1:]
	status := above[max(len(above)-statusRows, 0):]
	screen.Busy = slices.ContainsFunc(status, row.spins)
	screen.HooksRun = anyHas(status, "Executing Hook")
	screen.Queued = anyHas(above[max(len(above)-queueRows, 0):], "Queued (press ↑")
	switch first := input[0].text; {
	case strings.HasPrefix(first, " !"):
		screen.Aside = &program.Aside{Name: "shell mode", Back: pane.Escape}
		return
	case strings.HasPrefix(first, " (r:)"):
		screen.Aside = &program.Aside{Name: "the search of earlier prompts", Back: pane.Escape}
		return
	case strings.HasPrefix(first[2:], "   Press 'Esc' for NORMAL"):
		screen.Inserting = true
	case strings.HasPrefix(first[2:], "   Type your message"), strings.HasPrefix(first[2:], "   Press 'i' for INSERT"):
	default:
		lines := []string{first[2:]}
		for _, r := range input[1:] {
			lines = append(lines, r.text)
		}
		for i, line := range lines {
			lines[i] = strings.TrimSpace(line)
		}
		screen.Draft = strings.TrimSpace(strings.Join(lines, "\n"))
	}
	screen.Input = true
	if len(input) >= inputRows {
		screen.HiddenRows = 1 // The program does not show how many.
	}
}

// spins is true for the row with the spinner, which is a Braille pattern.
func (r row) spins() bool {
	text := strings.TrimSpace(r.text)
	return text >= "\u2801" && text < "\u2900" || strings.Contains(text, "(esc to cancel, ")
}

// Lines leaves out frames, and the rows around the input.
func (Terminal) Lines(capture pane.Capture) []string {
	rows, lines := split(capture), []string{}
	if _, bottom, found := findInput(rows); found {
		rows = rows[:bottom]
	}
	for _, r := range rows {
		text := unframed(unframed(r.text))
		if strings.Trim(text, " ▄▀─╭╮╰╯") != "" && !r.spins() && !slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(text, hint) }) {
			lines = append(lines, text)
		}
	}
	return lines
}

var hints = []string{"? for shortcuts", "Executing Hook", "Shift+Tab to accept edits", "  Type your message"}

// unframed is a row without the sides of the box that it stands in.
func unframed(text string) string {
	if inner, framed := strings.CutPrefix(text, "│"); framed {
		return strings.TrimRight(strings.TrimSuffix(strings.TrimPrefix(inner, " "), "│"), " ")
	}
	return text
}

// Habits has no key for shell mode, because a pasted "!" is plain text.
func (Terminal) Habits() program.Habits {
	return program.Habits{
		CommandPrefix: "/", Clear: "/clear", CommandsNeedRest: true, DropsSubmit: true, KeysAnswerAll: true, HaltsOnScreen: true,
		EraseRow: []pane.Key{pane.EraseLine, pane.Backspace},
	}
}

// Padded ends text with a space. Otherwise Enter would complete a last @path, or take a last backslash for a line break.
func (Terminal) Padded(text string) string { return text + " " }

// DraftIs knows the placeholder for a long paste, which counts its lines or else its UTF-16 units, with or without the padding.
func (Terminal) DraftIs(screen program.Screen, text string) bool {
	const mostLines = 5
	lines, units := strings.Count(text, "\n")+1, len(utf16.Encode([]rune(text)))
	is := func(count int, unit string) bool {
		rest, found := strings.CutPrefix(screen.Draft, fmt.Sprintf("[Pasted Text: %d %s", count, unit))
		return found && strings.Trim(rest, " #0123456789") == "]"
	}
	return screen.DraftSpells(text) || lines > mostLines && is(lines, "lines") || is(units, "chars") || is(units+1, "chars") ||
		screen.HiddenRows > 0 && screen.Draft != "" && strings.HasSuffix(program.Visible(text), program.Visible(screen.Draft))
}

// DraftWasSent is false, because Esc puts no prompt back.
func (Terminal) DraftWasSent(program.Screen, []string) bool { return false }
