package secrets

import "strings"

// tokenShape is a fixed prefix, then from least to most (0: any number of) letters, digits and bytes of extra.
type tokenShape struct {
	kind, prefix, extra string
	least, most         int
	fits                func(body string) bool
}

var tokenShapes = [...]tokenShape{
	{"1Password service token", "ops_eyJ", "+/=_-", 100, 0, nil},
	{"age secret key", "AGE-SECRET-KEY-1", "", 58, 58, nil},
	{"Anthropic API key", "sk-ant-", "_-", 32, 0, nil},
	{"Atlassian API token", "ATATT3", "_-=", 100, 0, nil},
	{"AWS access key id", "AKIA", "", 16, 16, upperCase},
	{"AWS access key id", "ASIA", "", 16, 16, upperCaseWithDigit},
	{"Databricks token", "dapi", "", 32, 32, hexadecimal},
	{"DigitalOcean token", "dop_v1_", "", 64, 64, nil},
	{"DigitalOcean token", "doo_v1_", "", 64, 64, nil},
	{"Discord webhook", "discord.com/api/webhooks/", "/_-", 60, 0, nil},
	{"Discord webhook", "discordapp.com/api/webhooks/", "/_-", 60, 0, nil},
	{"Docker Hub token", "dckr_pat_", "_-", 27, 0, nil},
	{"Doppler token", "dp.pt.", "", 40, 0, nil},
	{"GitHub token", "ghp_", "", 36, 0, nil},
	{"GitHub token", "gho_", "", 36, 0, nil},
	{"GitHub token", "ghu_", "", 36, 0, nil},
	{"GitHub token", "ghs_", "", 36, 0, nil},
	{"GitHub token", "ghr_", "", 36, 0, nil},
	{"GitHub token", "github_pat_", "_", 60, 0, nil},
	{"GitLab token", "glpat-", "_-.", 20, 0, nil},
	{"GitLab token", "glrt-", "_-.", 20, 0, nil},
	{"GitLab token", "gldt-", "_-.", 20, 0, nil},
	{"Google API key", "AIza", "_-", 35, 0, nil},
	{"Google OAuth secret", "GOCSPX-", "_-", 28, 0, nil},
	{"Google OAuth token", "ya29.", "_-.", 30, 0, nil},
	{"Grafana token", "glsa_", "_", 41, 0, nil},
	{"Groq API key", "gsk_", "", 48, 0, nil},
	{"Hugging Face token", "hf_", "", 34, 40, nil},
	{"JSON Web Token", "eyJ", "_-.", 30, 0, signedJSON},
	{"Lark webhook", "open-apis/bot/v2/hook/", "-", 36, 0, nil},
	{"Linear API key", "lin_api_", "", 40, 0, nil},
	{"Mailgun API key", "key-", "", 32, 32, hexadecimal},
	{"npm token", "npm_", "", 36, 0, nil},
	{"ntfy token", "tk_", "", 29, 29, nil},
	{"OpenAI API key", "sk-proj-", "_-", 32, 0, nil},
	{"OpenAI API key", "sk-svcacct-", "_-", 32, 0, nil},
	{"OpenAI API key", "sk-admin-", "_-", 32, 0, nil},
	{"OpenAI API key", "sk-", "", 32, 0, nil},
	{"OpenRouter API key", "sk-or-v1-", "", 64, 0, nil},
	{"Postman API key", "PMAK-", "-", 59, 0, nil},
	{"Pulumi token", "pul-", "", 40, 40, hexadecimal},
	{"PyPI token", "pypi-AgE", "_-", 50, 0, nil},
	{"RubyGems API key", "rubygems_", "", 48, 48, hexadecimal},
	{"SendGrid API key", "SG.", "_-.", 66, 0, twoParts},
	{"Shopify token", "shpat_", "", 32, 0, nil},
	{"Shopify token", "shpss_", "", 32, 0, nil},
	{"Slack token", "xoxb-", "-", 20, 0, startsWithDigit},
	{"Slack token", "xoxp-", "-", 20, 0, startsWithDigit},
	{"Slack token", "xoxa-", "-", 20, 0, startsWithDigit},
	{"Slack token", "xoxs-", "-", 20, 0, startsWithDigit},
	{"Slack token", "xapp-", "-", 20, 0, startsWithDigit},
	{"Slack webhook", "hooks.slack.com/services/", "/", 30, 0, nil},
	{"Square token", "sq0atp-", "_-", 22, 0, nil},
	{"Stripe key", "sk_live_", "", 20, 0, nil},
	{"Stripe key", "rk_live_", "", 20, 0, nil},
	{"Stripe key", "sk_test_", "", 20, 0, nil},
	{"Stripe webhook secret", "whsec_", "+/=", 32, 0, nil},
	{"Tailscale key", "tskey-", "-", 30, 0, nil},
	{"Twilio API key", "SK", "", 32, 32, hexadecimal},
	{"Vault token", "hvs.", "_-", 24, 0, mixedCaseWithDigit},
}

func hexadecimal(body string) bool { return strings.Trim(body, "0123456789abcdefABCDEF") == "" }

func upperCase(body string) bool { return body == strings.ToUpper(body) }

func hasDigit(body string) bool { return strings.ContainsAny(body, "0123456789") }

func upperCaseWithDigit(body string) bool { return upperCase(body) && hasDigit(body) }

func mixedCaseWithDigit(body string) bool {
	return hasDigit(body) && !upperCase(body) && body != strings.ToLower(body)
}

func startsWithDigit(body string) bool { return isDigit(body[0]) }

func twoParts(body string) bool { return strings.Count(body, ".") == 1 }

func signedJSON(body string) bool {
	return strings.Count(body, ".") == 2 && strings.Contains(body, ".eyJ")
}

func findTokens(text string) []Match {
	var found []Match
	for i := range tokenShapes {
		shape := &tokenShapes[i]
		for from := 0; ; {
			at := strings.Index(text[from:], shape.prefix)
			if at < 0 {
				break
			}
			start := from + at
			from = start + len(shape.prefix)
			if !startsWord(text, start) {
				continue
			}
			run := text[from : from+runLen(text[from:], shape.extra)]
			if body := strings.TrimRight(run, "."); shape.accepts(body) {
				found = append(found, Match{shape.kind, start, from + len(body), placeholder(body) || madeUp(body)})
			}
			from += len(run)
		}
	}
	return found
}

// madeUp is true for the body of a token that says it is for tests. Letter case is minded, so that chance rarely spells such a word.
func madeUp(body string) bool {
	for _, word := range [...]string{"test", "fake", "mock", "dummy", "sample", "invalid", "not-a-real", "not_a_real"} {
		for _, spelling := range [...]string{word, strings.ToUpper(word)} {
			// A short word counts only at the start or set apart.
			if at := strings.Index(body, spelling); at == 0 || at > 0 && (len(word) > 4 || !isAlnum(body[at-1])) {
				return true
			}
		}
	}
	return false
}

func (s *tokenShape) accepts(body string) bool {
	return len(body) >= s.least && (s.most == 0 || len(body) <= s.most) && (s.fits == nil || s.fits(body))
}

// startsWord also holds after an escape such as \n in JSON or %20 in a URL, and after a colour code.
func startsWord(text string, at int) bool {
	before := text[max(at-12, 0):at]
	n := len(before)
	if n == 0 || !isAlnum(before[n-1]) || n >= 2 && before[n-2] == '\\' || n >= 3 && before[n-3] == '%' {
		return true
	}
	return before[n-1] == 'm' && strings.HasSuffix(strings.TrimRight(before[:n-1], "0123456789;"), "\x1b[")
}
