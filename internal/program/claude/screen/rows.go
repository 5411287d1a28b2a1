package screen

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wakerelay/wakerelay/internal/text/plain"
)

const (
	cursor = "❯"
	nbsp   = "\u00a0"
)

// row is one line of a capture.
type row struct {
	// text has no escape codes and no trailing spaces.
	text   string
	styled string
	// start is the style that the rows above left on: tmux does not repeat it.
	start style
}

func split(styled string) []row {
	rows := make([]row, 0, strings.Count(styled, "\n")+1)
	var current style
	for line := range strings.Lines(styled) {
		line = strings.TrimSuffix(line, "\n")
		rows = append(rows, row{text: plain.Row(line), styled: line, start: current})
		current = current.walk(line, func(string, style) {})
	}
	return rows
}

func (r row) blank() bool     { return r.trimmed() == "" }
func (r row) trimmed() string { return strings.TrimSpace(r.text) }
func (r row) indent() int     { return len(r.text) - len(strings.TrimLeft(r.text, " ")) }
func (r row) flush() bool     { return r.text != "" && r.text[0] != ' ' }

// edge is true for a rule in the first column, where only the client draws: it indents all conversation text.
// The rules around the input may carry the session's name, and the number of rows that are out of sight.
func (r row) edge() bool {
	return strings.HasPrefix(r.text, "─") && strings.HasSuffix(r.text, "─") || strings.HasPrefix(r.text, "▔▔▔")
}

// titled is true for the rule that carries a session's name. A long name leaves only its last cell.
func (r row) titled() bool { return r.indent() <= 1 && !r.rule() && strings.HasSuffix(r.text, " ─") }

// dashed is true for the rules around a dialog's command, diff or plan.
func (r row) dashed() bool { return !r.blank() && strings.Trim(r.text, " ╌") == "" }

// rule is true for a row of nothing but lines and corners.
func (r row) rule() bool {
	return !r.blank() && strings.Trim(r.text, " ─━═╌▔▁│╭╮╰╯") == ""
}

// spinner is true for the row that animates during a turn, and says afterwards how long that took.
func (r row) spinner() bool {
	glyph, size := utf8.DecodeRuneInString(r.text)
	return strings.ContainsRune("·✢✳✶✻✽*", glyph) && strings.HasPrefix(r.text[size:], " ")
}

// message is the text after the bullet that starts a message of the agent.
func (r row) message() (string, bool) {
	if text, ok := strings.CutPrefix(r.text, "● "); ok {
		return text, true
	}
	return strings.CutPrefix(r.text, "⏺ ")
}

// solid is the row without its dim text, and without the cursor when that is on a hint's first character.
func (r row) solid() string {
	var out strings.Builder
	underCursor := ""
	r.start.walk(r.styled, func(text string, s style) {
		switch {
		case s.dim:
			underCursor = ""
		case s.reverse:
			underCursor += text
		case underCursor != "" && strings.TrimSpace(text) == "":
			underCursor += text // the old client leaves the spaces of a hint plain
		default:
			out.WriteString(underCursor + text)
			underCursor = ""
		}
	})
	return plain.Text(out.String() + underCursor)
}

type style struct{ dim, reverse bool }

// walk visits each run of text with its style, and returns the style at the end.
func (s style) walk(styled string, visit func(string, style)) style {
	for styled != "" {
		end := strings.IndexByte(styled, '\x1b')
		if end < 0 {
			end = len(styled)
		}
		if end > 0 {
			visit(styled[:end], s)
		} else if end = max(plain.EscapeLen(styled), 1); end > 2 && styled[1] == '[' && styled[end-1] == 'm' {
			s = s.apply(styled[2 : end-1])
		}
		styled = styled[end:]
	}
	return s
}

func (s style) apply(parameters string) style {
	inColour, skip := false, 0
	for code := range strings.SplitSeq(parameters, ";") {
		switch {
		case skip > 0:
			skip--
		case inColour && code == "2":
			inColour, skip = false, 3
		case inColour:
			inColour, skip = false, 1
		case code == "38" || code == "48" || code == "58":
			inColour = true
		case code == "" || code == "0":
			s = style{}
		case code == "2" || code == "22":
			s.dim = code == "2"
		case code == "7" || code == "27":
			s.reverse = code == "7"
		}
	}
	return s
}

// only keeps the characters that pass, which makes text comparable however it was wrapped and decorated.
func only(pass func(rune) bool, text string) string {
	return strings.Map(func(r rune) rune {
		if pass(r) {
			return r
		}
		return -1
	}, text)
}

func letters(text string) string { return only(unicode.IsLetter, text) }

func alphanumerics(text string) string {
	return only(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }, text)
}

func join(rows []row) string {
	var out strings.Builder
	for _, r := range rows {
		out.WriteString(r.text + "\n")
	}
	return out.String()
}

// lastIndex is the place of the last row that matches, or -1.
func lastIndex(rows []row, match func(row) bool) int {
	for i := len(rows) - 1; i >= 0; i-- {
		if match(rows[i]) {
			return i
		}
	}
	return -1
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
