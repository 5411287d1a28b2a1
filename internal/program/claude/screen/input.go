package screen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/pane"
)

const queuedHint = "Press up to edit queued messages"

// inputBox is the places of the two rules around the input.
type inputBox struct{ top, bottom int }

func findInput(rows []row) (inputBox, bool) {
	bottom := lastIndex(rows, row.edge)
	top := lastIndex(rows[:max(bottom, 0)], func(r row) bool { return r.edge() || r.titled() && !hasAnyPrefix(r.text, cursor, "!") })
	if top < 0 || bottom-top < 2 || !strings.HasPrefix(rows[bottom].text, "─") {
		return inputBox{}, false
	}
	// An earlier prompt has an ordinary space after its mark. zellij trims either kind.
	first := rows[top+1].text
	marked := hasAnyPrefix(first, cursor+nbsp, "!"+nbsp) || first == cursor || first == "!" ||
		rows[top].hiddenRows() > 0 && !rows[top+1].flush()
	return inputBox{top, bottom}, marked && !slices.ContainsFunc(rows[top+2:bottom], row.flush)
}

// hiddenRows reads a rule such as "─── ↑ 2 more ───".
func (r row) hiddenRows() int {
	words := strings.Fields(r.text)
	if len(words) < 4 || words[1] != "↑" && words[1] != "↓" {
		return 0
	}
	count, _ := strconv.Atoi(words[2])
	return count
}

func (b inputBox) draft(rows []row) string {
	first := rows[b.top+1]
	var lines []string
	for _, r := range rows[b.top+1 : b.bottom] {
		lines = append(lines, strings.TrimRight(strings.TrimPrefix(r.solid(), "  "), " "+nbsp))
	}
	draft := strings.TrimSpace(strings.Join(lines, "\n"))
	if rows[b.bottom].hiddenRows() > 0 {
		draft += program.Elision
	}
	if rows[b.top].hiddenRows() > 0 {
		// The mark of shell mode has scrolled away too.
		if footer := join(rows[b.bottom+1:]); strings.Contains(footer, "! for shell mode") && !strings.Contains(footer, "/ for commands") {
			return "!" + program.Elision + draft
		}
		return program.Elision + draft
	}
	mark := cursor
	if strings.HasPrefix(first.text, "!") {
		mark = "!"
	}
	draft = strings.TrimSpace(strings.TrimPrefix(draft, mark))
	if first.styled == first.text && isStockHint(draft) {
		draft = ""
	}
	if mark == "!" {
		return mark + draft
	}
	return strings.TrimSpace(b.attachments(rows) + withoutArgumentHint(draft))
}

// attachments are the images that the old client lists above the box. The current one has them in the draft.
func (b inputBox) attachments(rows []row) string {
	if b.top == 0 || !strings.HasPrefix(rows[b.top-1].text, " "+imageMark) {
		return ""
	}
	images, _, _ := strings.Cut(rows[b.top-1].text, "(")
	return images
}

// withoutArgumentHint cuts the hint at a command's arguments, which is grey and not dim. It follows the closing spaces and the cursor's cell.
func withoutArgumentHint(draft string) string {
	if name, rest, _ := strings.Cut(draft, " "); strings.HasPrefix(name, "/") && hasAnyPrefix(rest, "  ", nbsp+" ") {
		return name
	}
	return draft
}

// obstacle refuses text that would push the box out of a tiny pane, where it could be neither checked nor taken back.
func (b inputBox) obstacle(rows []row, text string) string {
	const fewestRows, fewestColumns, margin = 12, 20, 4
	columns := utf8.RuneCountInString(rows[b.bottom].text)
	// A capture may leave out the blank rows below a client that has yet to fill its pane.
	short := len(rows) < fewestRows && b.bottom >= len(rows)-3
	if oneRow := len(text) <= columns-margin && !strings.ContainsAny(text, "\n\t"); oneRow || !short && columns >= fewestColumns {
		return ""
	}
	return fmt.Sprintf("the pane is too small to show more than one row of text; make it at least %d columns by %d rows", fewestColumns, fewestRows)
}

// isStockHint knows the client's own hints, for a capture that has no styles to tell them by.
func isStockHint(text string) bool {
	return text == queuedHint ||
		strings.HasPrefix(text, `Try "`) && strings.HasSuffix(text, `"`) && strings.Count(text, `"`) == 2
}

// Habits are those of every version that was tried.
func (Terminal) Habits() program.Habits {
	// Backspace joins lines and leaves shell mode.
	return program.Habits{
		CommandPrefix: "/", Clear: "/clear", ShellKey: pane.Bang, EraseRow: []pane.Key{pane.EraseLine, pane.Backspace},
		InsertKey: "A", Bindings: readBindings,
	}
}

// Padded ends the text with a space. Without it, the old client's dialogs take a lone digit as a choice,
// Enter completes a closing @name instead of submitting, and after a backslash it makes a new line.
func (Terminal) Padded(text string) string {
	if strings.HasPrefix(text, "/") && !strings.Contains(text, " ") {
		// Enter would run the best completion, such as /clear for /cl. This passes for an argument, and is then trimmed.
		return text + " " + nbsp
	}
	if strings.HasPrefix(text, "@") {
		text = " " + text // At the very start, a teammate's name would send the text to that teammate.
	}
	return text + " "
}
