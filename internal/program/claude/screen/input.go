package screen

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/pane"
)

const queuedHint = "Press up to edit queued messages"

// inputBox is the places of the two rules around the input.
type inputBox struct{ top, bottom int }

func findInput(rows []row) (inputBox, bool) {
	bottom := lastIndex(rows, row.edge)
	top := lastIndex(rows[:max(bottom, 0)], row.edge)
	if top < 0 || bottom-top < 2 || !strings.HasPrefix(rows[bottom].text, "─") {
		return inputBox{}, false
	}
	// An earlier prompt has an ordinary space after its mark. zellij trims either kind.
	first := rows[top+1].text
	marked := hasAnyPrefix(first, cursor+nbsp, "!"+nbsp) || first == cursor || first == "!"
	return inputBox{top, bottom}, marked && !slices.ContainsFunc(rows[top+2:bottom], row.flush)
}

func (b inputBox) draft(rows []row) string {
	first := rows[b.top+1]
	var lines []string
	for _, r := range rows[b.top+1 : b.bottom] {
		lines = append(lines, strings.TrimRight(strings.TrimPrefix(r.solid(), "  "), " "+nbsp))
	}
	draft := strings.TrimSpace(strings.Join(lines, "\n"))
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
	// The hint at a command's arguments is grey, not dim. It follows the closing spaces and the cursor's cell.
	if name, rest, _ := strings.Cut(draft, " "); strings.HasPrefix(name, "/") && hasAnyPrefix(rest, "  ", nbsp+" ") {
		return name
	}
	return draft
}

// isStockHint knows the client's own hints, for a capture that has no styles to tell them by.
func isStockHint(text string) bool {
	return text == queuedHint ||
		strings.HasPrefix(text, `Try "`) && strings.HasSuffix(text, `"`) && strings.Count(text, `"`) == 2
}

// Habits are those of every version that was tried.
func (Terminal) Habits() program.Habits {
	// Backspace joins lines and leaves shell mode.
	return program.Habits{CommandPrefix: "/", Clear: "/clear", ShellKey: pane.Bang, EraseRow: []pane.Key{pane.EraseLine, pane.Backspace}}
}

// Padded ends the text with a space. Without it, the old client's dialogs take a lone digit as a choice,
// Enter completes a closing @name instead of submitting, and after a backslash it makes a new line.
func (Terminal) Padded(text string) string {
	if strings.HasPrefix(text, "/") && !strings.Contains(text, " ") {
		// Enter would run the best completion, such as /clear for /cl. This passes for an argument, and is then trimmed.
		return text + " " + nbsp
	}
	return text + " "
}

// DraftIs is true when the input holds this pasted text and nothing else. A long paste shows as a placeholder.
func (Terminal) DraftIs(s program.Screen, text string) bool {
	if !s.Input {
		return false
	}
	if s.DraftSpells(text) {
		return true
	}
	draft := s.Draft
	if strings.HasPrefix(text, "!") {
		draft = strings.TrimPrefix(draft, "!")
	}
	const shortestFolded = 400
	folds := strings.Contains(text, "\n") || len(text) >= shortestFolded
	return folds && strings.HasPrefix(draft, "[Pasted text #") && strings.IndexByte(draft, ']') == len(draft)-1
}

// DraftWasSent is true when the draft is a prompt that the client took back out of the conversation,
// given the Lines from before that. A long one is folded again, or shows only its end.
func (t Terminal) DraftWasSent(s program.Screen, earlier []string) bool {
	if s.Draft == "" || t.DraftIs(s, "\n") {
		return s.Draft != ""
	}
	start := 0
	for i, line := range earlier {
		if strings.HasPrefix(line, cursor+" ") {
			start = i
		}
	}
	// The conversation renders Markdown, and the input does not.
	sent, draft := alphanumerics(strings.Join(earlier[start:], "")), alphanumerics(s.Draft)
	return draft != "" && strings.HasSuffix(sent, draft)
}
