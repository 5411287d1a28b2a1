package screen

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// withoutBanner drops the logo, version and welcome that the client starts with, even where their top has scrolled away.
func withoutBanner(rows []row) []row {
	inBanner := true
	return slices.DeleteFunc(rows, func(r row) bool {
		if r.blank() {
			return false
		}
		glyph, _ := utf8.DecodeRuneInString(r.trimmed())
		logo := r.indent() < 2 && glyph >= '▀' && glyph <= '▟' && !r.edge()
		drawn := logo || hasAnyPrefix(r.text, "╭─", "│", "╰─", "  ▘▘ ▝▝", "  /model to try ")
		inBanner = drawn && (inBanner || strings.Contains(r.text, " Claude Code "))
		return inBanner
	})
}
