// Package plain makes text from agents safe to show, type and store.
package plain

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text drops escape sequences and control characters, keeping newlines and tabs.
func Text(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for len(text) > 0 {
		if n := EscapeLen(text); n > 0 {
			text = text[n:]
			continue
		}
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		if r == '\n' || r == '\t' || !unicode.IsControl(r) && !reordersText(r) {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// reordersText is true for the bidirectional overrides, which can make a command read as another.
func reordersText(r rune) bool {
	return r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

// Line is Text on one line, with each run of white space as one space.
func Line(text string) string {
	return strings.Join(strings.Fields(Text(text)), " ")
}

// EscapeLen is the length of the escape sequence that text starts with, or 0.
func EscapeLen(text string) int {
	if len(text) < 2 || text[0] != '\x1b' {
		return 0
	}
	switch text[1] {
	case '[':
		end := 2
		for end < len(text) && text[end] >= 0x20 && text[end] < 0x40 {
			end++
		}
		if end < len(text) && text[end] >= 0x40 && text[end] < 0x7f {
			end++
		}
		return end
	case ']', 'P', '_', '^':
		end := strings.IndexAny(text[2:], "\a\x1b\n")
		switch {
		case end < 0:
			return 2
		case text[2+end] == '\a':
			return end + 3
		case strings.HasPrefix(text[2+end:], "\x1b\\"):
			return end + 4
		}
		return 2
	}
	return 1
}

// Clip cuts text to at most limit bytes, between characters, and marks the cut with an ellipsis.
func Clip(text string, limit int) string {
	const mark = "…"
	if len(text) <= limit {
		return text
	}
	end := max(limit-len(mark), 0)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + mark
}

// Quote makes text one word for a POSIX shell.
func Quote(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@%+,"
	if text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
