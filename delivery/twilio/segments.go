package twilio

import (
	"strings"
	"unicode/utf16"
)

const (
	gsmBeyondASCII = "\n\r¡£¤¥§¿ÄÅÆÇÉÑÖØÜßàäåæèéìñòöøùüΓΔΘΛΞΠΣΦΨΩ"
	gsmDouble      = "[\\]^{|}~€\f"
)

// simplify swaps typography for GSM-7, because one other character more than halves what a segment holds.
var simplify = strings.NewReplacer(
	"·", "-", "–", "-", "—", "-", "•", "-", "…", "...", "→", "->", "⏎", "\n", "\t", " ", "\u00a0", " ",
	"‘", "'", "’", "'", "`", "'", "“", `"`, "”", `"`,
).Replace

// fitsSegments uses the smaller parts of toll-free numbers, less one unit for a pair that would straddle two.
func fitsSegments(text string, segments int) bool {
	size, alone, part := 0, 160, 152
	for _, r := range text {
		if strings.ContainsRune(gsmDouble, r) {
			size += 2
		} else if r >= ' ' && r <= '~' && r != '`' || strings.ContainsRune(gsmBeyondASCII, r) {
			size++
		} else {
			size, alone, part = len(utf16.Encode([]rune(text))), 70, 66
			break
		}
	}
	return size <= alone || size < segments*part
}
