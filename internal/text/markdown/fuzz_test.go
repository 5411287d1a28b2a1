package markdown

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzReadingOnlyTakesAway(f *testing.F) {
	f.Add("# Done #\n\n> - [x] **bold** `a*b` [link](./a.go \"t\") <https://a.example> ~~no~~ __init__\n\n| a | b |\n|---|---|\n```go\ncode\n```\n    more\n1. 끝**굵게**요")
	f.Add(strings.Repeat("*한 ", 150) + "`")
	f.Fuzz(func(t *testing.T, text string) {
		rest := text
		for _, block := range Blocks(text) {
			shown := block.Text()
			if utf8.ValidString(text) && !utf8.ValidString(shown) {
				t.Fatalf("%q cuts a character", shown)
			}
			for _, b := range []byte(shown) {
				at := strings.IndexByte(rest, b)
				if at < 0 {
					t.Fatalf("%q is not from %q, or not in order", shown, text)
				}
				rest = rest[at+1:]
			}
		}
	})
}
