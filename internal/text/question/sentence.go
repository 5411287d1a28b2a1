package question

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wakerelay/wakerelay/internal/text/markdown"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

type sentence struct {
	source string
	// own is the source with its code and quotations blanked out, and without the emphasis around it.
	own string
	// words is own in lower case, with one space for any punctuation, between the marks ^ and $.
	words string
}

// closers may stand after a sentence's last mark.
const closers = "*_)）\"”"

func sentences(source string) (all []sentence) {
	own := blankOutQuotations(source)
	for start := 0; start < len(own); {
		end := start + firstSentenceLen(own[start:])
		words := strings.FieldsFunc(strings.ToLower(strings.ReplaceAll(own[start:end], "’", "'")), func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '\''
		})
		if len(words) > 0 {
			all = append(all, sentence{source[start:end], strings.Trim(own[start:end], "*_ \n"), "^ " + strings.Join(words, " ") + " $"})
		}
		start = end
	}
	return all
}

func firstSentenceLen(text string) int {
	for at, r := range text {
		if !strings.ContainsRune(".?!。？！\n", r) {
			continue
		}
		rest := strings.TrimLeft(text[at+utf8.RuneLen(r):], closers+"?!？！")
		next, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, " "))
		var ends bool
		switch r {
		case '\n':
			ends = !unicode.IsLower(next)
		case '.':
			ends = strings.HasPrefix(rest, " ") && !isAbbreviation(text[:at])
		case '?', '!':
			ends = !strings.HasSuffix(text[:at], " ") && (strings.HasPrefix(rest, " ") && !unicode.IsLower(next) || next > unicode.MaxASCII)
		default:
			ends = true
		}
		if ends {
			return len(text) - len(strings.TrimLeft(rest, " \n"))
		}
	}
	return len(text)
}

func isAbbreviation(before string) bool {
	switch before[strings.LastIndexAny(before, " (")+1:] {
	case "e.g", "i.e", "vs", "etc", "cf":
		return true
	}
	return false
}

// blankOutQuotations overwrites code and quoted words with as many bytes of X, so that positions stay the same.
func blankOutQuotations(text string) string {
	own := []byte(text)
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		length := 0
		if r == '`' {
			_, length = markdown.CodeSpan(text[at:])
		} else if closer := closingQuote(r); closer != "" {
			if inner, _, closed := strings.Cut(text[at+size:], closer); closed {
				length = size + len(inner) + len(closer)
			}
		}
		for i := range length {
			own[at+i] = 'X'
		}
		// A full stop inside the closing quote ends the sentence around it too.
		if length > 2 && strings.HasSuffix(text[:at+length], `."`) {
			copy(own[at+length-2:], `."`)
		}
		at += max(length, size)
	}
	return string(own)
}

func closingQuote(opening rune) string {
	switch opening {
	case '"':
		return `"`
	case '“':
		return "”"
	case '「':
		return "」"
	case '『':
		return "』"
	}
	return ""
}

func (s sentence) text() string {
	text := plain.Line(markdown.Inline(s.source))
	// Bold that spans several sentences leaves one of its marks on this one.
	if strings.Count(text, "**") == 1 {
		text = strings.TrimSuffix(strings.TrimPrefix(text, "**"), "**")
	}
	return text
}

// says is true when the sentence has one of the phrases, which | separates.
func (s sentence) says(phrases string) bool {
	for phrase := range strings.SplitSeq(phrases, "|") {
		if strings.Contains(s.words, phrase) {
			return true
		}
	}
	return false
}

// hasMark is true for a sentence with a question mark, or with an ending that does its job.
func (s sentence) hasMark() bool {
	own := strings.TrimRight(s.own, "!！")
	if s.aside() {
		own = strings.TrimRight(own, ")）")
	}
	return strings.HasSuffix(own, "?") && !strings.HasSuffix(own, " ?") || strings.HasSuffix(own, "？") || s.says(questionEndings)
}

func (s sentence) aside() bool {
	return strings.HasPrefix(s.own, "(") || strings.HasPrefix(s.own, "（")
}

// asks is true when the sentence wants an answer. A question that more text follows may be
// one that the agent answers itself, so it must also be aimed at the reader.
func (s sentence) asks(followed bool) bool {
	switch {
	case s.says(reportsWords):
		return false
	case s.hasMark():
		return !followed || s.says(offers) || s.says(aimedAtReader) && !s.says(rhetorical)
	}
	return s.says(demands) || s.says(requests) && (s.says(choices) || !s.says(conditions))
}

// courtesy is true for a closing phrase that expects no answer. "Drop it, or something else?" is none.
func (s sentence) courtesy() bool {
	return s.says(courtesies) && !s.says(alternatives)
}
