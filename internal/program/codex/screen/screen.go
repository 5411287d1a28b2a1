// Package screen reads Codex's terminal screen. Nothing else knows how that looks.
package screen

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
)

const (
	cursor      = "›"
	placeholder = "Ask Codex to do anything"
)

// commands are those that Codex runs by itself. Any other text that starts with a slash is for the model.
const commands = ` agents approve archive cd clear compact config copy daemon delete diff exit experimental export fast feedback fork goal hooks
	ide import init keymap logout mcp memories mention model new permissions pets plan plugins presets ps pwd quit raw rc recap rename resume
	review side skills status statusline stop subagents theme title tui vim voice warnings worktree `

// Terminal implements program.Terminal.
type Terminal struct{}

// rows is a capture without escape codes, trailing spaces and blank rows at its end.
type rows []string

func split(styled string) rows { return plain.Rows(styled) }

// last is the place of the last row that matches, or -1.
func (r rows) last(match func(string) bool) int {
	for i, row := range slices.Backward(r) {
		if match(row) {
			return i
		}
	}
	return -1
}

func isFlush(row string) bool { return row != "" && row[0] != ' ' }

func isRule(row string) bool {
	return strings.Contains(row, "───") && strings.Trim(row, " ─") == ""
}

// isStatus is true for the row that counts the seconds of a turn.
func isStatus(row string) bool {
	return isFlush(row) && !strings.HasPrefix(row, cursor) && strings.Contains(row, " to interrupt)")
}

// input finds the rules around the input box. Only the footer may follow it.
func (r rows) input() (top, bottom int, found bool) {
	bottom = r.last(isFlush)
	if bottom < 0 || !isRule(r[bottom]) {
		return 0, 0, false
	}
	first := r[:bottom].last(isFlush)
	found = first > 0 && isRule(r[first-1]) && (strings.HasPrefix(r[first], cursor) || r[first][0] == '!')
	return first - 1, bottom, found
}

// Read interprets a capture.
func (Terminal) Read(capture pane.Capture) program.Screen {
	r, s := split(capture.Styled), program.Screen{ContextPercent: -1}
	top, bottom, found := r.input()
	if !found {
		readDialog(&s, r)
		return s
	}
	switch footer := strings.Join(r[bottom+1:], "\n"); {
	case strings.Contains(footer, "reverse-i-search"):
		s.Menu = true
		return s
	case footer == "  ? for shortcuts" && r[:top].last(isFlush) < 0:
		s.Busy = true // A conversation that is still loading shows its box, but drops Enter.
		return s
	}
	s.Input, s.Draft = true, draft(r[top+1:bottom], strings.Split(capture.Styled, "\n")[top+1])
	// The status and the queue are the last things above the box.
	above := r[:top]
	at := above.last(isFlush)
	for ; at >= 0 && isQueue(above[at]); at = above[:at].last(isFlush) {
		s.Queued = s.Queued || strings.Contains(strings.Join(above[at:], ""), "↳")
	}
	if at >= 0 {
		s.Busy = isStatus(above[at]) || s.Queued
		if rest, unknown := strings.CutPrefix(above[at], "• Unrecognized command '/"); unknown {
			s.UnknownCommand, _, _ = strings.Cut(rest, "'")
		}
	}
	return s
}

func isQueue(row string) bool {
	return strings.HasPrefix(row, "• Messages to be submitted") || strings.HasPrefix(row, "• Queued follow-up inputs")
}

// draft takes the box's first row with its styles too, because a hint is dim.
func draft(box rows, styled string) string {
	var lines []string
	for _, row := range box {
		lines = append(lines, strings.TrimPrefix(row, "  "))
	}
	if command, inShell := strings.CutPrefix(strings.Join(lines, "\n"), "!"); inShell {
		if startsDim(styled, "!") {
			command = ""
		}
		return "!" + strings.TrimSpace(command)
	}
	text := strings.TrimSpace(strings.TrimPrefix(strings.Join(lines, "\n"), cursor))
	if startsDim(styled, cursor) || text == placeholder && styled == plain.Text(styled) {
		return ""
	}
	return text
}

// startsDim is true when the first text after the mark is dim.
func startsDim(styled, mark string) bool {
	_, rest, _ := strings.Cut(styled, mark)
	for rest != "" && (rest[0] == ' ' || rest[0] == '\x1b') {
		if strings.HasPrefix(rest, "\x1b[2m") || strings.HasPrefix(rest, "\x1b[0;2m") {
			return true
		}
		rest = rest[max(plain.EscapeLen(rest), 1):]
	}
	return false
}

// Lines is what a wake quotes of a capture.
func (t Terminal) Lines(capture pane.Capture) []string {
	r := split(capture.Styled)
	if top, _, found := r.input(); found {
		r = r[:top]
		if text := t.Read(capture).Draft; text != "" {
			r = append(r, strings.Split(cursor+" "+strings.ReplaceAll(text, "\n", "\n  "), "\n")...)
		}
	} else if isKeyHint(r[len(r)-1]) {
		r = r[:len(r)-1]
	}
	return slices.DeleteFunc(r, func(row string) bool {
		text := strings.TrimSpace(row)
		isLogo := strings.TrimFunc(text, func(c rune) bool { return c == ' ' || c >= '⠀' && c <= '⣿' }) == ""
		return isLogo || isRule(row) || isStatus(row) || strings.HasPrefix(text, "└ Tip:") || strings.HasPrefix(strings.TrimPrefix(text, "▸ "), "Worked for ")
	})
}

// Habits are those of the version that was tried.
func (Terminal) Habits() program.Habits {
	return program.Habits{
		CommandPrefix: "/", Clear: "/clear", ClearsSilently: true, KeysAnswerAll: true,
		ShellKey: pane.Bang, EraseRow: []pane.Key{pane.EraseLine, pane.Backspace},
	}
}

// Padded puts a space on either side, which Codex trims. The first keeps a leading "!" or "/" from being run,
// and the last keeps Enter from completing a closing @word or $word.
func (Terminal) Padded(text string) string {
	if IsCommand(text) {
		return text + " "
	}
	return " " + text + " "
}

// IsCommand is true for text that Codex runs by itself when it is typed.
func IsCommand(text string) bool {
	word, _, _ := strings.Cut(text, " ")
	name, marked := strings.CutPrefix(word, "/")
	return marked && slices.Contains(strings.Fields(commands), name)
}

// DraftIs allows for a long paste, which shows as its length, and for a tall one, of which only the end shows.
func (t Terminal) DraftIs(s program.Screen, text string) bool {
	const tall = 8
	shown := s.Draft
	if command, inShell := strings.CutPrefix(text, "!"); inShell {
		shown, text = strings.TrimPrefix(shown, "!"), command
	}
	whole, part := program.Visible(text), program.Visible(shown)
	return s.Input && s.Draft != "" && (whole == part ||
		shown == fmt.Sprintf("[Pasted Content %d chars]", utf8.RuneCountInString(t.Padded(text))) ||
		strings.Count(shown, "\n") >= tall && strings.HasSuffix(whole, part))
}

// DraftWasSent is false, because Codex leaves an interrupted prompt in the conversation.
func (Terminal) DraftWasSent(program.Screen, []string) bool { return false }
