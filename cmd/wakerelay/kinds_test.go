package main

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
		if _, err := kinds().Load(file); err != nil {
			got = strings.ReplaceAll(err.Error(), file, "")
		}
		if !strings.Contains(got, want) || (got == "") != (want == "") || strings.Contains(got, "private") {
			t.Errorf("%q gave %q, want %q", keys, got, want)
		}
	}
}

func TestMistakesInAKindsKeysNameTheLine(t *testing.T) {
	const boss = "[destinations.boss]\ntype = 'Command'\n"
	for text, want := range map[string]string{
		"[destinations.d]\ntype = \"desktop\"\nvolume = 50":                               ":3: destinations.d.volume: must be from 0.0 to 1.0",
		"[destinations.d]\ntype = \"desktop\"\nvolume = nan":                              "must be from 0.0 to 1.0",
		"[destinations.d]\ntype = \"desktop\"\nosc = 7":                                   "must be 9, 99 or 777",
		"[destinations.d]\ntype = \"desktop\"\nsound = \"a\"":                             "expected true or false",
		boss + "command = 'x'":                                                            ":3: destinations.boss.command: expected a list in [brackets], found a TOML string",
		boss:                                                                              ":1: destinations.boss.command: name the program",
		boss + "command = ['x']\ncomand.a = 1":                                            `:4: destinations.boss.comand: unknown key; did you mean "command"?`,
		"[destinations.a]\ntype = 'Slack'":                                                `:2: destinations.a.type: write type = "webhook" and preset = "slack"`,
		"[destinations.a]\ntype = 'webhok'":                                               `did you mean "webhook"?`,
		"[destinations]\n\na = { type = 'pane', target = 1 }":                             ":3: destinations.a.target: expected text in quotes",
		"[destinations.a]\ntype = 'webhook'\n[destinations.a.headers]\nA = 'a'\nB = true": ":5: destinations.a.headers.B: expected text in quotes",
		"[destinations.a]\ntype = 'tocsin'\nheartbeat = 5":                                `:3: destinations.a.heartbeat: "5" is not a duration`,
	} {
		if _, err := kinds().Parse("config.toml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestEveryKeyOfFormat1BelongsToItsKind(t *testing.T) {
	config, err := kinds().Load("../../registry/testdata/v1/config.toml")
	if err != nil || len(config.Warnings) > 0 || len(config.Destinations) != 10 {
		t.Errorf("%v, %v", err, config.Warnings)
	}
}

func TestAKeyOfAnotherKindIsOnlyAWarning(t *testing.T) {
	for _, keys := range []string{
		"type = 'pane'\ntarget = 'a'\nvolume = 50", "type = 'command'\ncommand = ['a']\ndaily_cap = 1",
		"type = 'tocsin'\n\nanswers = false", "type = 'tocsin'\n\nallowed_users = []", "type = 'desktop'\n\nURL = 'a'",
	} {
		config, err := kinds().Parse("config.toml", []byte("[destinations.it]\n"+keys))
		if err != nil || len(config.Warnings) != 1 || config.Warnings[0].Line != 4 {
			t.Errorf("%q: %v, %v", keys, err, config.Warnings)
		}
	}
}
