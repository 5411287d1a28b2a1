package registry

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// The presets of a webhook.
const (
	PresetSlack    = "slack"
	PresetDiscord  = "discord"
	PresetTelegram = "telegram"
	PresetLark     = "lark"
	PresetNtfy     = "ntfy"
	PresetOpenClaw = "openclaw"
	PresetCustom   = "custom"
)

// The values of detail.
const (
	DetailFull    = "full"
	DetailMinimal = "minimal"
)

// Remote holds the keys of webhook, twilio and tocsin destinations.
type Remote struct {
	// Preset is custom when it is not set.
	Preset string `toml:"preset"`
	// URL is the webhook, or the address of the service's API.
	URL Secret `toml:"url"`
	// Detail = "minimal" sends only the status and the label.
	Detail string `toml:"detail"`
	// Answers lets people settle prompts from a phone.
	Answers bool `toml:"answers"`

	// Token is a Telegram bot's; for other presets it is sent as a bearer token.
	Token         Secret            `toml:"token"`
	SigningSecret Secret            `toml:"signing_secret"`
	Headers       map[string]Secret `toml:"headers"`

	ChatID       Scalar  `toml:"chat_id"`
	ThreadID     int64   `toml:"thread_id"`
	AllowedUsers []int64 `toml:"allowed_users"`

	// ReplyTopic is where ntfy's buttons post, with ReplyToken, which every subscriber can read.
	ReplyTopic Secret `toml:"reply_topic"`
	ReplyToken Secret `toml:"reply_token"`

	OpenClawAgent      string `toml:"openclaw_agent"`
	OpenClawSessionKey string `toml:"openclaw_session_key"`

	AccountSID Secret `toml:"account_sid"`
	AuthToken  Secret `toml:"auth_token"`
	// From is a Twilio number, or the SID of a messaging service.
	From        Secret    `toml:"from"`
	Cooldown    *Duration `toml:"cooldown"`
	DailyCap    *int      `toml:"daily_cap"`
	MaxSegments int       `toml:"max_segments"`
	// PollInterval is the time between looks for Twilio replies.
	PollInterval Duration `toml:"poll_interval"`

	// AutoStart = false texts only about agents for which `sms start` was run.
	AutoStart *bool    `toml:"auto_start"`
	Heartbeat Duration `toml:"heartbeat"`
}

// ParseAddress reads the url of a destination. Its errors never repeat it.
func ParseAddress(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("must be an address that starts with https:// or http://")
	}
	return address, nil
}

// ParseSecureAddress is ParseAddress for a service that must not be reached in the clear.
func ParseSecureAddress(text string) (*url.URL, error) {
	address, err := ParseAddress(text)
	if err != nil || address.Scheme == "https" || strings.EqualFold(address.Hostname(), "localhost") {
		return address, err
	}
	if ip, _ := netip.ParseAddr(address.Hostname()); !ip.IsLoopback() {
		return nil, errors.New("must start with https://, unless the server is on loopback")
	}
	return address, nil
}

func (d *Destination) checkRemote(report *Report) {
	report.Word("detail", &d.Detail, DetailFull, DetailMinimal)
	service, parse := d.Type, ParseSecureAddress
	if d.Type == TypeWebhook {
		report.Word("preset", &d.Preset, PresetSlack, PresetDiscord, PresetTelegram, PresetLark, PresetNtfy, PresetOpenClaw, PresetCustom)
		if d.Preset == "" {
			d.Preset = PresetCustom
		}
		service, parse = d.Preset, ParseAddress
	}
	if d.URL != "" && !d.URL.Indirect() {
		if _, err := parse(string(d.URL)); err != nil {
			report.Add("url", "%v", err)
		}
	}
	d.checkServiceKeys(report, service)
	for name := range d.Headers {
		if name == "" || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
			report.Add("headers", "%q is not the name of a header", name)
		}
	}
	if d.DailyCap != nil && *d.DailyCap < 0 {
		report.Add("daily_cap", "must be 0 (no cap) or more")
	}
	if d.MaxSegments < 0 || d.MaxSegments > 2 {
		report.Add("max_segments", "must be 1 or 2")
	}
	if d.Cooldown != nil && d.Cooldown.Duration > 24*time.Hour {
		report.Add("cooldown", "must be 24h or less")
	}
}

func (d *Destination) checkServiceKeys(report *Report, service string) {
	need := func(key string, set bool, what string) {
		if !set {
			report.Add(key, "%s needs %s", service, what)
		}
	}
	switch service {
	case PresetTelegram:
		need("token", d.Token != "" || d.URL != "", "the bot's token")
		need("chat_id", d.ChatID.Text != "", "the chat to write to")
		need("allowed_users", !d.Answers || len(d.AllowedUsers) > 0, "the numeric ids of the users who may answer")
	case PresetOpenClaw:
		need("token", d.Token != "" || len(d.Headers) > 0, "the gateway's hooks.token")
	case TypeTwilio:
		need("account_sid", d.AccountSID != "", "the account's SID")
		need("auth_token", d.AuthToken != "", "the account's auth token")
		need("from", d.From != "", "one of the account's numbers, or the SID of a messaging service")
	case TypeTocsin:
	default:
		need("url", d.URL != "", "the address to post to")
	}
	// A key that promises safety or a way back must not be ignored in silence.
	if d.Answers && service != PresetTelegram && service != PresetNtfy && service != TypeTwilio {
		report.Add("answers", "only telegram, ntfy and twilio can take answers")
	}
	if len(d.AllowedUsers) > 0 && service != PresetTelegram {
		report.Add("allowed_users", "only telegram knows who answers")
	}
	if d.SigningSecret != "" && service != PresetLark && service != PresetCustom {
		report.Add("signing_secret", "only lark and custom webhooks are signed")
	}
	if d.DailyCap != nil && service != TypeTwilio {
		report.Add("daily_cap", "only twilio has one; see rate_limit")
	}
}
