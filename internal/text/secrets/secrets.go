// Package secrets finds keys, tokens, private keys and passwords in text.
// Masking and the guard share it. The hook links it, so it uses no regular expressions.
package secrets

import (
	"slices"
	"strings"
)

// Masked is what Mask leaves in a secret's place.
const Masked = "[secret]"

// Match is one secret, at text[Start:End].
type Match struct {
	Kind       string
	Start, End int
	// Doubtful marks a likely placeholder, or a value known only by its name:
	// worth masking, but no reason to stop an agent.
	Doubtful bool
}

// Find lists the secrets in text, in order and without overlaps, in time linear in its length.
func Find(text string) []Match {
	found := slices.Concat(findTokens(text), findPrivateKeys(text), findURLPasswords(text), findTelegramTokens(text), findNamed(text))
	slices.SortStableFunc(found, func(a, b Match) int { return a.Start - b.Start })
	merged := found[:0]
	for _, match := range found {
		if len(merged) == 0 || match.Start >= merged[len(merged)-1].End {
			merged = append(merged, match)
			continue
		}
		last := &merged[len(merged)-1]
		last.End = max(last.End, match.End)
		if last.Doubtful && !match.Doubtful {
			last.Kind, last.Doubtful = match.Kind, false
		}
	}
	return merged
}

// Mask replaces each secret in text with Masked.
func Mask(text string) string {
	found := Find(text)
	if len(found) == 0 {
		return text
	}
	var out strings.Builder
	end := 0
	for _, match := range found {
		out.WriteString(text[end:match.Start])
		out.WriteString(Masked)
		end = match.End
	}
	out.WriteString(text[end:])
	return out.String()
}

// Kinds names every kind that Find can be sure of.
func Kinds() []string {
	kinds := []string{kindPrivateKey, kindURLPassword, kindTelegram}
	for _, shape := range tokenShapes {
		kinds = append(kinds, shape.kind)
	}
	for _, shape := range namedShapes {
		kinds = append(kinds, shape.kind)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// placeholder is true for what documentation writes in a secret's place.
func placeholder(value string) bool {
	value = strings.ToLower(value)
	for _, sign := range [...]string{"example", "xxxxx", "your-", "your_", "placeholder", "redacted", "changeme", "00000000", "***", "..."} {
		if strings.Contains(value, sign) {
			return true
		}
	}
	return false
}

// reference is true for a value that names a variable or a template field.
func reference(value string) bool {
	return value == Masked || strings.ContainsAny(value[:1], "$<{%") || strings.Contains(value, "${") || strings.Contains(value, "#{")
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlnum(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }

// runLen counts the letters, digits and bytes of extra that text starts with.
func runLen(text, extra string) int {
	for i := range len(text) {
		if !isAlnum(text[i]) && strings.IndexByte(extra, text[i]) < 0 {
			return i
		}
	}
	return len(text)
}
