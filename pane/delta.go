package pane

import (
	"time"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// diffTime bounds the diff, which then calls more lines new than it had to.
const diffTime = 50 * time.Millisecond

// Delta is the lines of current that previous lacks, in screen order, with lines from the bottom added up to minContext.
func Delta(previous, current []string, minContext int) []string {
	keep, kept := make([]bool, len(current)), 0
	differ := diffmatchpatch.New()
	differ.DiffTimeout = diffTime
	symbols := map[string]rune{}
	at := 0
	for _, diff := range differ.DiffMainRunes(encode(previous, symbols), encode(current, symbols), false) {
		if diff.Type == diffmatchpatch.DiffDelete {
			continue
		}
		for end := at + utf8.RuneCountInString(diff.Text); at < end; at++ {
			if diff.Type == diffmatchpatch.DiffInsert {
				keep[at] = true
				kept++
			}
		}
	}
	for row := len(current) - 1; row >= 0 && kept < minContext; row-- {
		if !keep[row] {
			keep[row] = true
			kept++
		}
	}
	delta := make([]string, 0, kept)
	for row, line := range current {
		if keep[row] {
			delta = append(delta, line)
		}
	}
	return delta
}

// encode gives each distinct line one character, above the surrogates, which a string cannot hold.
func encode(lines []string, symbols map[string]rune) []rune {
	const first = 0x10000
	encoded := make([]rune, len(lines))
	for i, line := range lines {
		if symbols[line] == 0 {
			symbols[line] = first + rune(len(symbols))
		}
		encoded[i] = symbols[line]
	}
	return encoded
}
