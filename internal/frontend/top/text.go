package top

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/rivo/uniseg"

	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// Colours are the terminal's own, and only repeat what the words say.
var (
	normal  = lipgloss.NewStyle()
	bold    = normal.Bold(true)
	faint   = normal.Faint(true)
	reverse = normal.Reverse(true)
	red     = normal.Foreground(lipgloss.Red)
	green   = normal.Foreground(lipgloss.Green)
	yellow  = normal.Foreground(lipgloss.Yellow)
	cyan    = normal.Foreground(lipgloss.Cyan)
)

func cells(text string) int { return ansi.StringWidthWc(text) }

func clip(text string, width int) string {
	if cells(text) <= width {
		return text
	}
	// Unpadded, TruncateWc would keep a line that fits only where joined emoji count as one.
	return ansi.TruncateWc(text+strings.Repeat(" ", width), width, "…")
}

// cell is text from anywhere, made to fill exactly width cells of one line.
func cell(text string, width int) string {
	text = clip(plain.Line(text), width)
	return text + strings.Repeat(" ", max(width-cells(text), 0))
}

func characters(text string) (all []string) {
	for each := uniseg.NewGraphemes(text); each.Next(); {
		all = append(all, each.Str())
	}
	return all
}

// wrap breaks one line, after a space where it can, and drops nothing.
// Terminals disagree about emoji, so each character counts at its widest: none may fall off the edge.
func wrap(line string, width int) (rows []string) {
	start, end, used, afterSpace, usedAtSpace := 0, 0, 0, 0, 0
	for _, character := range characters(line) {
		size := max(cells(character), ansi.StringWidth(character))
		for used+size > width && end > start {
			if afterSpace <= start {
				afterSpace, usedAtSpace = end, used
			}
			rows, start, used = append(rows, line[start:afterSpace]), afterSpace, used-usedAtSpace
		}
		if end, used = end+len(character), used+size; character == " " {
			afterSpace, usedAtSpace = end, used
		}
	}
	return append(rows, line[start:])
}
