package screen

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// bar is the left edge of the input, of dialogs and of earlier prompts.
const bar = "┃"

// rows is a capture without escape codes, the sidebar and trailing spaces.
type rows []string

func split(styled string) rows {
	all := plain.Rows(styled)
	// A wide pane has a sidebar, whose last row names the program.
	before, _, hasSidebar := strings.Cut(all[len(all)-1], "  • OpenCode ")
	edge := 0
	for _, c := range before {
		edge += cells(c)
	}
	for i, row := range all {
		if hasSidebar {
			row = leftOf(row, edge)
		}
		all[i] = strings.TrimRight(row, " ")
	}
	return all
}

func cells(c rune) int {
	switch kind := width.LookupRune(c).Kind(); {
	case unicode.In(c, unicode.Mn, unicode.Cf):
		return 0
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

func leftOf(row string, column int) string {
	for at, c := range row {
		if column -= cells(c); column < 0 {
			return row[:at]
		}
	}
	return row
}

// box is a run of rows that begin with the bar.
type box struct {
	// top is the place of its first row.
	top int
	// text is each row without the bar and the padding after it.
	text []string
}

// lastBox is the lowest box, and all that follows it.
func (r rows) lastBox() (b box, footer string) {
	for i, row := range slices.Backward(r) {
		text, inBox := strings.CutPrefix(strings.TrimLeft(row, " "), bar)
		// The list of completions sits on top of the input, and has a bar on either side.
		if inBox && (len(b.text) == 0 || !strings.HasSuffix(text, " "+bar)) {
			b.top, b.text = i, slices.Insert(b.text, 0, strings.TrimPrefix(text, "  "))
		} else if len(b.text) > 0 {
			break
		}
	}
	return b, strings.Join(r[b.top+len(b.text):], "\n")
}

// isInput is true for a box whose last row names the mode and the model. Every other box ends in an empty row.
func (b box) isInput() bool {
	n := len(b.text)
	return n >= 4 && b.text[0] == "" && b.text[n-2] == "" && b.text[n-1] != ""
}

func (b box) draft() string {
	n := len(b.text)
	text := strings.TrimSpace(strings.Join(b.text[1:n-2], "\n"))
	if strings.HasSuffix(text, `"`) && (strings.HasPrefix(text, `Ask anything… "`) || strings.HasPrefix(text, `Run a command… "`)) {
		text = ""
	}
	if b.text[n-1] == "Shell" {
		return "!" + text
	}
	return text
}
