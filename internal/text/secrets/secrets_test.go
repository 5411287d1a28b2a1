package secrets

import (
	"slices"
	"strings"
	"testing"
)

func fill(alphabet string, n int) string { return strings.Repeat(alphabet, n)[:n] }

func mixed(n int) string { return fill("k3J9sLq0Zr7TbV2m", n) }

func hex(n int) string { return fill("3fa91c07be", n) }

const dashes = "-----"

func pem(label, body string) string {
	return dashes + "BEGIN " + label + dashes + body + dashes + "END " + label + dashes
}

// sample is a secret of its service's real length, between text that stays.
type sample struct{ kind, before, secret, after string }

var samples = []sample{
	{"1Password service token", "", "ops_" + "eyJ" + mixed(250), ""},
	{"age secret key", "", "AGE-SECRET-" + "KEY-1" + fill("QPZRY9X8GF2", 58), ""},
	{"Anthropic API key", "", "sk-" + "ant-api03-" + mixed(40) + "_-" + mixed(53), ""},
	{"Atlassian API token", "", "ATA" + "TT3" + mixed(177) + "=" + hex(8), ""},
	{"AWS access key id", "", "AK" + "IA" + fill("Q7ZR2M", 16), ""},
	{"AWS access key id", "", "AS" + "IA" + fill("Q7ZR2M", 16), ""},
	{"AWS secret access key", "aws_secret_access_key = ", mixed(20) + "/+" + mixed(18), ""},
	{"AWS secret access key", `{"SecretAccessKey": "`, mixed(40), `"}`},
	{"Azure storage key", "AccountName=a;AccountKey=", mixed(86) + "==", ";Endpoint=b"},
	{"Databricks token", "", "da" + "pi" + hex(32), ""},
	{"DigitalOcean token", "", "dop_" + "v1_" + hex(64), ""},
	{"Discord webhook", "https://", "discord.com/api/" + "webhooks/123456789012345678/" + mixed(68), ""},
	{"Docker Hub token", "", "dckr_" + "pat_" + mixed(27), ""},
	{"Doppler token", "", "dp." + "pt." + mixed(43), ""},
	{"GitHub token", "", "gh" + "p_" + mixed(36), ""},
	{"GitHub token", "TOKEN=", "github_" + "pat_" + mixed(22) + "_" + mixed(59), ""},
	{"GitHub token", `"one\n`, "gh" + "s_" + mixed(36), `"`},
	{"GitHub token", "\x1b[1;32m", "gh" + "o_" + mixed(36), "\x1b[0m"},
	{"GitLab token", "It is ", "gl" + "pat-" + mixed(20), "."},
	{"Google API key", "?key=", "AI" + "za" + mixed(35), "&q=1"},
	{"Google OAuth secret", "", "GOC" + "SPX-" + mixed(28), ""},
	{"Google OAuth token", "", "ya" + "29." + mixed(120), ""},
	{"Grafana token", "", "gl" + "sa_" + mixed(32) + "_" + hex(8), ""},
	{"Groq API key", "", "gs" + "k_" + mixed(52), ""},
	{"Hugging Face token", "", "h" + "f_" + mixed(34), ""},
	{"JSON Web Token", "Bearer%20", "ey" + "J" + mixed(20) + ".ey" + "J" + mixed(40) + "." + mixed(43), ""},
	{"Lark webhook", "https://lark.test/", "open-apis/bot/" + "v2/hook/" + hex(8) + "-3fa9-3fa9-3fa9-" + hex(12), ""},
	{"Linear API key", "", "lin_" + "api_" + mixed(40), ""},
	{"Mailgun API key", "", "ke" + "y-" + hex(32), ""},
	{"npm token", "", "np" + "m_" + mixed(36), ""},
	{"ntfy token", "", "t" + "k_" + mixed(29), ""},
	{"OpenAI API key", "", "s" + "k-" + mixed(48), ""},
	{"OpenAI API key", "", "sk-" + "proj-" + mixed(74) + "_" + mixed(81), ""},
	{"OpenRouter API key", "", "sk-" + "or-v1-" + hex(64), ""},
	{"password in a URL", "postgres://app:", "s3cr@t" + "pw", "@db.test:5432/a?u=b@c"},
	{"password in a URL", "redis://:", "%40" + mixed(9), "@cache.test"},
	{"Postman API key", "", "PM" + "AK-" + hex(24) + "-" + hex(34), ""},
	{"private key", "", pem("OPENSSH PRIVATE KEY", "\r\n"+mixed(70)+"\r\nab==\r\n"), "\nnext"},
	{"private key", `{"key":"`, pem("PRIVATE KEY", `\n`+mixed(64)+`\n`), `\n"}`},
	{"private key", "", dashes + "BEGIN RSA PRIVATE KEY" + dashes + "\nProc-Type: 4,ENCRYPTED\n\n" + mixed(64) + "\n" + mixed(7), ""},
	{"Pulumi token", "", "pu" + "l-" + hex(40), ""},
	{"PyPI token", "", "pypi-" + "AgEIcHlwaS5vcmc" + mixed(150), ""},
	{"RubyGems API key", "", "ruby" + "gems_" + hex(48), ""},
	{"SendGrid API key", "", "S" + "G." + mixed(22) + "." + mixed(43), ""},
	{"Shopify token", "", "shp" + "at_" + hex(32), ""},
	{"Slack token", "", "xo" + "xb-123456789012-123456789012-" + mixed(24), ""},
	{"Slack webhook", "https://", "hooks.slack.com/" + "services/T12AB34CD/B12AB34CD/" + mixed(24), ""},
	{"Square token", "", "sq0" + "atp-" + mixed(22), ""},
	{"Stripe key", "", "sk_" + "live_" + mixed(24), ""},
	{"Stripe webhook secret", "", "wh" + "sec_" + mixed(32), ""},
	{"Tailscale key", "", "ts" + "key-auth-" + mixed(12) + "-" + mixed(32), ""},
	{"Telegram bot token", "https://telegram.test/bot", "123456789:" + "AA" + mixed(33), "/getMe"},
	{"Twilio API key", "", "S" + "K" + hex(32), ""},
	{"Twilio auth token", "TWILIO_AUTH_TOKEN='", hex(32), "'"},
	{"Vault token", "", "hv" + "s." + mixed(90), ""},
}

func TestEveryKindIsFoundAndMasked(t *testing.T) {
	var kinds []string
	for _, s := range samples {
		text := s.before + s.secret + s.after
		if got, want := Find(text), (Match{s.kind, len(s.before), len(s.before + s.secret), false}); !slices.Equal(got, []Match{want}) {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
		if got, want := Mask("é "+text+"\n"+text), "é "+s.before+Masked+s.after+"\n"+s.before+Masked+s.after; got != want && s.kind != kindPrivateKey {
			t.Errorf("got %q, want %q", got, want)
		}
		kinds = append(kinds, s.kind)
	}
	slices.Sort(kinds)
	if kinds = slices.Compact(kinds); !slices.Equal(kinds, Kinds()) || len(kinds) < 25 {
		t.Errorf("samples of %q, kinds %q", kinds, Kinds())
	}
}

func TestDoubtfulValuesAreMaskedToo(t *testing.T) {
	for _, s := range []sample{
		{"", "", "AK" + "IAIOSFODNN7EXAMPLE", ""},
		{"", "", "gh" + "p_" + fill("x", 36), ""},
		{"", "postgres://app:", "password", "@localhost"},
		{"", "https://me:", "${TOKEN}", "@git.test"},
		{"", "DB_PASSWORD=", "hunter" + "22", " make"},
		{"", `"api-key": "`, mixed(20), `",`},
		{"", "Authorization: Basic ", "dXNlcjpw" + "YXNzd29yZA==", ""},
		{"", "", pem("PRIVATE KEY", "\n...\n"), ""},
	} {
		text := s.before + s.secret + s.after
		if found := Find(text); len(found) != 1 || !found[0].Doubtful || Mask(text) != s.before+Masked+s.after {
			t.Errorf("%q: %+v", text, found)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"", "task-" + hex(32), "commit " + hex(40), "sk-learn and ghp_ and npm_config_registry", "ASIAPACIFICREGIONKEY",
		"https://a.test:8443/users/a@b", "http://a.test:80?mail=a@b", "ssh://git@a.test:22/a", "git@a.test:a/b.git",
		"password: required", "token = lexer.Next()", "max_token: 100000", "token=$TOKEN_1", "Authorization: Bearer $TOKEN",
		pem("CERTIFICATE", "\n"+mixed(64)+"\n"), `if strings.HasPrefix(s, "` + dashes + `BEGIN PRIVATE KEY` + dashes + `") {`,
		"hf_hub_download", "12:30:AA",
	} {
		if got := Mask(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, s := range samples {
		f.Add(s.before + s.secret + s.after)
	}
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, match := range Find(text) {
			if match.Start < end || match.End <= match.Start || match.End > len(text) {
				t.Fatalf("%+v after %d", match, end)
			}
			end = match.End
		}
	})
}

func BenchmarkFind(b *testing.B) {
	for _, piece := range []string{"func add(a, b int) int { sum := a + b; return sum }\n", "ghp_", "://", ":AA", "1:AA", "token=", "= ", dashes + "BEGIN PRIVATE KEY" + dashes} {
		text := strings.Repeat(piece, 1<<20/len(piece))
		b.Run(piece[:min(len(piece), 8)], func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Find(text)
			}
		})
	}
}
