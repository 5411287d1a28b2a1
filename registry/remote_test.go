package registry

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRemoteKeysAreChecked(t *testing.T) {
	const hook, twilio = "type = 'webhook'\nurl = 'env:URL'\n", "type = 'twilio'\naccount_sid = 'a'\nauth_token = 'b'\nfrom = 'c'\n"
	for keys, want := range map[string]string{
		hook:                                      "",
		twilio + "url = 'http://[::1]:9'":         "",
		"type = 'tocsin'":                         "",
		"type = 'webhook'":                        "url: custom needs",
		"type = 'webhook'\nurl = 'private/url'":   "url: must be an address",
		hook + "preset = 'slak'":                  `did you mean "slack"`,
		hook + "preset = 'Slack'\nanswers = true": "only telegram, ntfy and twilio",
		hook + "preset = 'slack'\nsigning_secret = 'private'":     "only lark and custom",
		hook + "preset = 'ntfy'\nallowed_users = [1]":             "only telegram knows",
		hook + "preset = 'telegram'":                              "chat_id",
		hook + "preset = 'telegram'\nchat_id = 1\nanswers = true": "allowed_users",
		hook + "preset = 'openclaw'":                              "hooks.token",
		hook + "headers = { 'a b' = 'private' }":                  "not the name of a header",
		hook + "detail = 'none'":                                  "full, minimal",
		hook + "daily_cap = 1":                                    "only twilio",
		"type = 'twilio'":                                         "auth_token",
		twilio + "max_segments = 3":                               "1 or 2",
		twilio + "daily_cap = -1":                                 "no cap",
		twilio + "cooldown = '2d'":                                "24h",
		"type = 'tocsin'\nurl = 'http://private.example'":         "https://",
	} {
		file := filepath.Join(t.TempDir(), "config.toml")
		if err := os.WriteFile(file, []byte("[destinations.it]\n"+keys), 0o600); err != nil {
			t.Fatal(err)
		}
		var got string
		if _, err := Load(file); err != nil {
			got = strings.ReplaceAll(err.Error(), file, "")
		}
		if !strings.Contains(got, want) || (got == "") != (want == "") || strings.Contains(got, "private") {
			t.Errorf("%q gave %q, want %q", keys, got, want)
		}
	}
}
