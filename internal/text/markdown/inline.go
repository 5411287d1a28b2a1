package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestSpan is how many bytes are searched for a closing mark. It keeps the cost linear.
const longestSpan = 600

// Inline removes the marks of code, links and emphasis. Backslashes, entities and HTML stay as they are.
func Inline(text string) string {
	var out strings.Builder
	for at := 0; ; {
		next := strings.IndexAny(text[at:], "`[!<*_~")
		if next < 0 {
			return out.String() + text[at:]
		}
		out.WriteString(text[at : at+next])
		at += next
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		rest := text[at:min(at+longestSpan, len(text))]
		var inner string
		var length int
		switch {
		case isWord(before) || before == '\\': // The mark is part of a name, a path or a formula.
		case rest[0] == '`':
			inner, length = CodeSpan(rest)
		case rest[0] == '<':
			inner, length = autolink(rest)
		case rest[0] == '[' || rest[0] == '!':
			inner, length = link(before, rest)
		default:
			inner, length = emphasis(before, rest)
		}
		if length == 0 {
			inner = run(text[at:])
			length = len(inner)
		}
		out.WriteString(inner)
		at += length
	}
}

// CodeSpan reads the code between backticks that text starts with. Its length, backticks included, is 0 if it is not closed.
func CodeSpan(text string) (code string, length int) {
	text = text[:min(len(text), longestSpan)]
	mark := run(text)
	for at := len(mark); ; {
		next := strings.Index(text[at:], mark)
		if next < 0 {
			return "", 0
		}
		closer := run(text[at+next:])
		if at += next + len(closer); closer == mark {
			return strings.TrimSpace(text[len(mark) : at-len(mark)]), at
		}
	}
}

func autolink(text string) (address string, length int) {
	address, _, closed := strings.Cut(text[1:], ">")
	if !closed || !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") || strings.Contains(address, " ") {
		return "", 0
	}
	return address, len(address) + len("<>")
}

// link wants a target that looks like an address or a file, which the x of [0](x) does not.
func link(before rune, text string) (label string, length int) {
	rest, opened := strings.CutPrefix(strings.TrimPrefix(text, "!"), "[")
	label, rest, _ = strings.Cut(rest, "](")
	target, after, closed := strings.Cut(rest, ")")
	if strings.Contains(target, "(") {
		_, after, closed = strings.Cut(after, ")")
	}
	address, _, _ := strings.Cut(target, ` "`)
	if !opened || !closed || before == ']' || before == ')' || label == "" || strings.ContainsAny(label, "[]") ||
		!strings.ContainsAny(address, "/.#") || strings.Contains(address, " ") {
		return "", 0
	}
	return Inline(label), len(text) - len(after)
}

// emphasis wants marks that stand around whole words.
func emphasis(before rune, text string) (inner string, length int) {
	mark := run(text)
	// Chinese, Japanese and Korean put no space around bold words. A single star between their letters is a product.
	apart := func(r rune) bool {
		return len(mark) > 1 && r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}
	if len(mark) > 3 || mark[0] == '~' && len(mark) != 2 || !apart(before) || strings.ContainsRune("/.)]=$", before) {
		return "", 0
	}
	for end := len(mark) + 1; end < len(text); end++ {
		after, closes := strings.CutPrefix(text[end:], mark)
		if !closes {
			continue
		}
		// A name goes on after its dot or hyphen, as in *test*.go.
		next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(after, "."))
		if !apart(next) || strings.ContainsRune("*_/(`", next) {
			continue
		}
		if inner = text[len(mark):end]; !emphasised(mark, inner) {
			break
		}
		return Inline(inner), end + len(mark)
	}
	return "", 0
}

// emphasised tells words from the inside of a glob, a formula or a name.
func emphasised(mark, inner string) bool {
	if strings.TrimSpace(inner) != inner || inner[0] == '/' || inner[len(inner)-1] == '/' {
		return false
	}
	if len(mark) > 1 && mark[0] != '_' {
		return true
	}
	first, _ := utf8.DecodeRuneInString(inner)
	words := (unicode.IsLetter(first) || unicode.IsDigit(first) || first == '`' || first == '"') && !strings.ContainsAny(inner, `_=+/\`)
	// One word between double underscores is a name, such as __init__.
	return words && (len(mark) == 1 || strings.Contains(inner, " "))
}

func isWord(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_')
}
