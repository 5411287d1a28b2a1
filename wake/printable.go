package wake

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Printable makes a wake's text safe to show. It drops escape sequences, control characters and invisible
// characters. It keeps newlines, tabs, and the joiners and selectors that emoji and some scripts are written with.
func Printable(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	var previous rune
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r >= ' ' && r <= '~', r == '\n', r == '\t':
		case r == '\u2028' || r == '\u2029':
			r = '\n'
		case unicode.IsControl(r):
			text = text[max(size, EscapeLen(text)):]
			continue
		case r == '🏴':
			size = flagLen(text)
			out.WriteString(text[:size])
			text, previous = text[size:], r
			continue
		case invisible(r) && !shapes(previous, r) && !strings.HasPrefix(text, keycap):
			text = text[size:]
			continue
		}
		out.WriteRune(r)
		text, previous = text[size:], r
	}
	return out.String()
}

// SpelledOut is for a request that someone must judge, where dropping a character would hide part of what runs.
// It writes whatever a terminal would obey or hide as its code point, such as <U+202E>. Newlines and tabs stay.
func SpelledOut(text string) string {
	return spell(text, func(r rune) string { return fmt.Sprintf("<U+%04X>", r) })
}

// spelledOutJSON is SpelledOut with JSON's own escapes, so that the result still decodes to the same value.
func spelledOutJSON(text string) string {
	return spell(unescapeJSON(text), func(r rune) (escapes string) {
		if r == '\r' { // JSON allows a bare one only as white space.
			return ""
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escapes += fmt.Sprintf(`\u%04x`, unit)
		}
		return escapes
	})
}

func spell(text string, name func(rune) string) string {
	var out strings.Builder
	var previous rune
	for _, r := range text {
		inEmoji := (r == joiner || r == emojiSelector) && shapes(previous, r) && (previous == emojiSelector || unicode.IsSymbol(previous))
		if unicode.IsPrint(r) && !invisible(r) || inEmoji || r == '\n' || r == '\t' || r == '\u3000' {
			out.WriteRune(r)
			previous = r
		} else {
			out.WriteString(name(r))
			previous = 0
		}
	}
	return out.String()
}

// unescapeJSON writes out the \u escapes that JSON does not need: a reader would not see "&&" in \u0026\u0026.
func unescapeJSON(text string) string {
	const size = len(`\u0000`)
	unit := func(text string) rune {
		if len(text) < size || text[:2] != `\u` {
			return 0
		}
		code, _ := strconv.ParseUint(text[2:size], 16, 16)
		return rune(code)
	}
	var out strings.Builder
	for {
		at := strings.IndexByte(text, '\\')
		if at < 0 || at == len(text)-1 {
			return out.String() + text
		}
		out.WriteString(text[:at])
		text = text[at:]
		r, length := unit(text), size
		if utf16.IsSurrogate(r) {
			r, length = utf16.DecodeRune(r, unit(text[size:])), 2*size
		}
		switch {
		case r < ' ' || r == utf8.RuneError:
			length = 2
			out.WriteString(text[:length])
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
		text = text[length:]
	}
}

const (
	joiner        = '\u200d'
	emojiSelector = '\ufe0f'
	keycap        = "\ufe0f\u20e3"
)

// invisible is true for a character that has no picture of its own, such as a bidirectional override.
func invisible(r rune) bool {
	return r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// shapes is true for an invisible character that changes how the emoji or the non-Latin letter before it is drawn.
func shapes(previous, r rune) bool {
	if invisible(previous) {
		return previous == emojiSelector && r == joiner
	}
	const nonJoiner = '\u200c'
	return previous > unicode.MaxASCII && !unicode.IsSpace(previous) && !unicode.Is(unicode.Latin, previous) &&
		(r == joiner || r == nonJoiner || unicode.Is(unicode.Variation_Selector, r))
}

// flagLen is the length of the black flag that text starts with. It includes the invisible tags
// that make it the flag of England, Scotland or Wales; any other tags could carry a hidden text.
func flagLen(text string) int {
	for _, region := range [...]string{"\U000e0065\U000e006e\U000e0067", "\U000e0073\U000e0063\U000e0074", "\U000e0077\U000e006c\U000e0073"} {
		if flag := "🏴\U000e0067\U000e0062" + region + "\U000e007f"; strings.HasPrefix(text, flag) {
			return len(flag)
		}
	}
	return len("🏴")
}

// EscapeLen is the length in bytes of the terminal escape sequence that text starts with, or 0.
func EscapeLen(text string) int {
	const start = 2 // Both ESC with a letter and its one-character form, such as U+009B, take two bytes.
	var kind byte
	switch {
	case len(text) < start:
		return 0
	case text[0] == '\x1b':
		kind = text[1]
	case text[0] == 0xc2 && text[1] >= 0x80 && text[1] < 0xa0:
		kind = text[1] - 0x40
	default:
		return 0
	}
	// through skips parameters, which are the bytes from space up to firstFinal, and then one final byte.
	through := func(end int, firstFinal byte) int {
		for end < len(text) && text[end] >= ' ' && text[end] < firstFinal {
			end++
		}
		if end < len(text) && text[end] >= firstFinal && text[end] <= '~' {
			end++
		}
		return end
	}
	switch kind {
	case '[':
		return through(start, '@')
	case ']', 'P', 'X', '^', '_':
		// A string that is never closed would swallow the text after it, so only its opening counts.
		end := start + max(strings.IndexFunc(text[start:], unicode.IsControl), 0)
		for _, closer := range [...]string{"\a", "\x1b\\", "\u009c"} {
			if strings.HasPrefix(text[end:], closer) {
				return end + len(closer)
			}
		}
		return start
	}
	if text[0] != '\x1b' {
		return start
	}
	return through(1, '0')
}
