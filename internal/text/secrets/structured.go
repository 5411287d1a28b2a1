package secrets

import "strings"

const (
	kindPrivateKey  = "private key"
	kindURLPassword = "password in a URL"
	kindTelegram    = "Telegram bot token"
)

// findPrivateKeys takes a PEM block to its END line or, when that was cut off, to the end of its body.
func findPrivateKeys(text string) []Match {
	const begin, dashes = "-----BEGIN ", "-----"
	var found []Match
	for from := 0; ; {
		at := strings.Index(text[from:], begin)
		if at < 0 {
			return found
		}
		start := from + at
		from = start + len(begin)
		label, _, ok := strings.Cut(text[from:min(from+60, len(text))], dashes)
		if !ok || !strings.Contains(label, "PRIVATE KEY") {
			continue
		}
		from += len(label) + len(dashes)
		rest, _, _ := strings.Cut(text[from:], begin)
		body, tail, ended := strings.Cut(rest, "-----END ")
		end := from + len(body)
		if ended {
			end = from + len(rest) - len(tail) + runLen(tail, " ")
			end += len(text[end:]) - len(strings.TrimPrefix(text[end:], dashes))
		}
		material := keyMaterialEnd(body)
		if !ended {
			end = from + material
		}
		if ended || material > 0 {
			found = append(found, Match{kindPrivateKey, start, end, material == 0})
		}
	}
}

// keyMaterialEnd is where the lines of base64 near the start of body stop, or 0 when there are none.
func keyMaterialEnd(body string) int {
	const shortestLine, longestGap = 20, 120 // the gap allows for an encrypted key's headers
	end := 0
	for at := 0; at < len(body) && at-end <= longestGap; {
		n := runLen(body[at:], "+/=")
		lastLine := end > 0 && n > 0 && at-end <= 2 && (at+n == len(body) || body[at+n-1] == '=')
		if n >= shortestLine || lastLine {
			end = at + n
		}
		at += n + 1
	}
	return end
}

func findURLPasswords(text string) []Match {
	var found []Match
	for from := 0; ; {
		at := strings.Index(text[from:], "://")
		if at < 0 {
			return found
		}
		from += at + len("://")
		authority := text[from:]
		if end := strings.IndexAny(authority, "/ \t\r\n\"'`"); end >= 0 {
			authority = authority[:end]
		}
		credentials := authority[:max(strings.LastIndexByte(authority, '@'), 0)]
		user, password, _ := strings.Cut(credentials, ":")
		afterPort := strings.TrimLeft(password, "0123456789")
		isQuery := afterPort != password && strings.HasPrefix(afterPort, "?")
		if password == "" || isQuery || strings.ContainsAny(user, "?#") || password == Masked {
			continue
		}
		// "%40" starts an encoded password, "%s" a format.
		encoded := len(password) > 2 && password[0] == '%' && hexadecimal(password[1:3])
		doubtful := reference(password) && !encoded || placeholder(password) || password == user || stockPassword(password) ||
			forDevelopment(authority[len(credentials)+1:], password)
		found = append(found, Match{kindURLPassword, from + len(user) + 1, from + len(credentials), doubtful})
	}
}

// forDevelopment is true for the password of a service on this machine. A host without a dot is most often a container
// beside the program, so it counts too, unless its name or a password that was plainly generated says otherwise.
func forDevelopment(address, password string) bool {
	host := strings.ToLower(address[:runLen(address, ".-_")])
	isLoopback := strings.HasPrefix(host, "127.") && strings.Trim(host, "0123456789.") == "" || strings.HasPrefix(address, "[::1]")
	if isLoopback || host == "localhost" || host == "0.0.0.0" || host == "host.docker.internal" || strings.HasSuffix(host, ".localhost") {
		return true
	}
	generated := len(password) >= 12 && mixedCaseWithDigit(password) || len(password) >= 24
	return host != "" && !strings.Contains(host, ".") && !strings.Contains(host, "prod") && !generated
}

func stockPassword(password string) bool {
	switch strings.TrimPrefix(strings.ToLower(password), "my") {
	case "password", "passwd", "pass", "pwd", "pw", "secret", "token", "test", "postgres", "root", "admin", "guest", "dev", "bar", "x-oauth-basic":
		return true
	}
	return len(password) < 4
}

// findTelegramTokens looks for a bot's number, a colon and 35 characters that start with AA.
func findTelegramTokens(text string) []Match {
	var found []Match
	for from := 0; ; {
		at := strings.Index(text[from:], ":AA")
		if at < 0 {
			return found
		}
		colon := from + at
		start := len(strings.TrimRight(text[:colon], "0123456789"))
		from = colon + 1 + runLen(text[colon+1:], "_-")
		if colon-start >= 6 && from-colon > 32 {
			found = append(found, Match{kindTelegram, start, from, placeholder(text[colon:from])})
		}
	}
}
