// Package plain makes text from agents safe to show, type and store.
package plain

import (
	"strings"
	"unicode/utf8"

	"github.com/wakerelay/wakerelay/wake"
)

// Text drops escape sequences, control characters and invisible characters. It keeps newlines and tabs.
func Text(text string) string { return wake.Printable(text) }

// Line is Text on one line, with each run of white space as one space.
func Line(text string) string {
	return strings.Join(strings.Fields(Text(text)), " ")
}

// Row is Text for one row of a screen, without the spaces at its end. A terminal starts no new row at Unicode's own line separators.
func Row(styled string) string {
	return strings.TrimRight(strings.ReplaceAll(Text(styled), "\n", " "), " ")
}

// Rows is each Row of a screen, without the blank ones at its end. There is always a first.
func Rows(styled string) []string {
	rows := strings.Split(styled, "\n")
	for i, row := range rows {
		rows[i] = Row(row)
	}
	for len(rows) > 1 && rows[len(rows)-1] == "" {
		rows = rows[:len(rows)-1]
	}
	return rows
}

// EscapeLen is the length of the escape sequence that text starts with, or 0.
func EscapeLen(text string) int { return wake.EscapeLen(text) }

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
