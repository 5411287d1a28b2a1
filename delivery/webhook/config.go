package webhook

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/registry"
)

// The values of preset.
const (
	presetSlack    = "slack"
	presetDiscord  = "discord"
	presetTelegram = "telegram"
	presetLark     = "lark"
	presetNtfy     = "ntfy"
	presetOpenClaw = "openclaw"
	presetCustom   = "custom"
)

// Kind is type = "webhook".
func Kind() delivery.Kind {
	advice := map[string]string{}
	for _, preset := range []string{presetSlack, presetDiscord, presetTelegram, presetLark, presetNtfy} {
		advice[preset] = fmt.Sprintf(`write type = "webhook" and preset = %q`, preset)
	}
	return delivery.Kind{Type: "webhook", Advice: advice, NewConfig: func() delivery.Config { return new(config) }}
}

type config struct {
	// Preset is custom when it is not set.
	Preset string `toml:"preset"`
	remote.Service
	// Answers lets people settle prompts from a phone.
	Answers bool `toml:"answers"`

	// Token is a Telegram bot's; for other presets it is sent as a bearer token.
	Token         registry.Secret            `toml:"token"`
	SigningSecret registry.Secret            `toml:"signing_secret"`
	Headers       map[string]registry.Secret `toml:"headers"`

	ChatID       registry.Scalar `toml:"chat_id"`
	ThreadID     int64           `toml:"thread_id"`
	AllowedUsers []int64         `toml:"allowed_users"`

	// ReplyTopic is where ntfy's buttons post, with ReplyToken, which every subscriber can read.
	ReplyTopic registry.Secret `toml:"reply_topic"`
	ReplyToken registry.Secret `toml:"reply_token"`

	OpenClawAgent      string `toml:"openclaw_agent"`
	OpenClawSessionKey string `toml:"openclaw_session_key"`
	// ReplyChannel and ReplyTo name the chat that gets OpenClaw's reply.
	ReplyChannel string          `toml:"reply_channel"`
	ReplyTo      registry.Scalar `toml:"reply_to"`
}

func (c *config) Check(report *registry.Report) {
	report.Word("preset", &c.Preset, presetSlack, presetDiscord, presetTelegram, presetLark, presetNtfy, presetOpenClaw, presetCustom)
	c.Preset = cmp.Or(c.Preset, presetCustom)
	c.CheckService(report, remote.ParseAddress)
	c.checkNeededKeys(report)
	for name := range c.Headers {
		if name == "" || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "" {
			report.Add("headers", "%q is not the name of a header", name)
		}
	}
	if c.Preset != presetTelegram && c.Preset != presetNtfy {
		report.Forbid("answers", remote.NoAnswers)
	}
	if c.Preset != presetTelegram {
		report.Forbid("allowed_users", remote.NoAllowedUsers)
	}
	if c.Preset != presetLark && c.Preset != presetCustom {
		report.Forbid("signing_secret", remote.NoSigningSecret)
	}
	report.Forbid("daily_cap", remote.NoDailyCap)
}

func (c *config) checkNeededKeys(report *registry.Report) {
	need := func(key string, set bool, what string) {
		if !set {
			report.Add(key, "%s needs %s", c.Preset, what)
		}
	}
	switch c.Preset {
	case presetTelegram:
		need("token", c.Token != "" || c.URL != "", "the bot's token")
		need("chat_id", c.ChatID.Text != "", "the chat to write to")
		need("allowed_users", !c.Answers || len(c.AllowedUsers) > 0, "the numeric ids of the users who may answer")
	case presetOpenClaw:
		need("token", c.Token != "" || len(c.Headers) > 0, "the gateway's hooks.token")
		need("reply_to", c.ReplyChannel == "" || c.ReplyTo.Text != "", "the chat in that reply_channel")
		need("reply_channel", c.ReplyChannel != "" || c.ReplyTo.Text == "", `the channel of that chat, such as "telegram"`)
	default:
		need("url", c.URL != "", "the address to post to")
	}
}
