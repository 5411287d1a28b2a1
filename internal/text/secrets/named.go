package secrets

import "strings"

// namedShape is a secret with no prefix of its own: a value of one length under a telling name.
type namedShape struct {
	kind, nameEnd string
	length        int
}

var namedShapes = [...]namedShape{
	{"AWS secret access key", "secretaccesskey", 40},
	{"AWS secret access key", "awssecretkey", 40},
	{"Azure storage key", "accountkey", 88},
	{"Twilio auth token", "twilioauthtoken", 32},
}

// findNamed looks at each `name = value` and `name: value`.
func findNamed(text string) []Match {
	var found []Match
	for at := 0; at < len(text); at++ {
		if text[at] != '=' && text[at] != ':' {
			continue
		}
		name := nameBefore(text, at)
		if !tellingName(name) {
			continue
		}
		start, end := valueAfter(text, at, name == "authorization")
		if match, ok := judge(name, text[start:end]); ok {
			match.Start, match.End = start, end
			found = append(found, match)
		}
		at = max(at, end-1)
	}
	return found
}

// nameBefore is the end of the name before a separator, in lower case, without "_" and "-".
func nameBefore(text string, separator int) string {
	before := strings.TrimRight(text[max(separator-32, 0):separator], " \t\"'\\")
	var name [32]byte
	start := len(name)
	for i := len(before) - 1; i >= 0; i-- {
		if c := before[i]; isAlnum(c) {
			start--
			name[start] = c | 0x20
		} else if c != '_' && c != '-' {
			break
		}
	}
	return string(name[start:])
}

func tellingName(name string) bool {
	for _, end := range [...]string{
		"password", "passwd", "secret", "token", "apikey", "accesskey", "secretkey", "privatekey", "accountkey", "authorization",
	} {
		if strings.HasSuffix(name, end) {
			return true
		}
	}
	return false
}

func valueAfter(text string, separator int, hasScheme bool) (start, end int) {
	rest := strings.TrimLeft(text[separator+1:], " \t\"'\\")
	if hasScheme {
		if n := runLen(rest, ""); n <= len("bearer") && strings.HasPrefix(rest[n:], " ") {
			rest = rest[n+1:]
		}
	}
	start = len(text) - len(rest)
	return start, start + runLen(rest, "+/=_-.~!@#$%^*")
}

func judge(name, value string) (Match, bool) {
	for _, shape := range namedShapes {
		if len(value) == shape.length && strings.HasSuffix(name, shape.nameEnd) && runLen(value, "+/=") == len(value) {
			return Match{Kind: shape.kind, Doubtful: placeholder(value)}, true
		}
	}
	// Prose and code put words and identifiers here; a secret has a digit, or is a long header value.
	random := hasDigit(value) && strings.Trim(value, "0123456789.") != "" || name == "authorization" && len(value) >= 16
	return Match{Kind: "named secret", Doubtful: true}, len(value) >= 6 && random && !reference(value)
}
