package twilio

import (
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/sms"
	"github.com/wakerelay/wakerelay/registry"
)

// Kind is type = "twilio".
func Kind() delivery.Kind {
	return delivery.Kind{Type: "twilio", NewConfig: func() delivery.Config { return new(config) }}
}

type config struct {
	sms.Keys
	// Answers lets the phone's replies settle prompts.
	Answers    bool            `toml:"answers"`
	AccountSID registry.Secret `toml:"account_sid"`
	AuthToken  registry.Secret `toml:"auth_token"`
	// From is a Twilio number, or the SID of a messaging service.
	From        registry.Secret    `toml:"from"`
	Cooldown    *registry.Duration `toml:"cooldown"`
	DailyCap    *int               `toml:"daily_cap"`
	MaxSegments int                `toml:"max_segments"`
	// PollInterval is the time between looks for replies.
	PollInterval registry.Duration `toml:"poll_interval"`
}

func (c *config) Check(report *registry.Report) {
	c.CheckSMS(report)
	if c.AccountSID == "" {
		report.Add("account_sid", "twilio needs the account's SID")
	}
	if c.AuthToken == "" {
		report.Add("auth_token", "twilio needs the account's auth token")
	}
	if c.From == "" {
		report.Add("from", "twilio needs one of the account's numbers, or the SID of a messaging service")
	}
	if c.DailyCap != nil && *c.DailyCap < 0 {
		report.Add("daily_cap", "must be 0 (no cap) or more")
	}
	if c.MaxSegments < 0 || c.MaxSegments > 2 {
		report.Add("max_segments", "must be 1 or 2")
	}
	if c.Cooldown != nil && c.Cooldown.Duration > 24*time.Hour {
		report.Add("cooldown", "must be 24h or less")
	}
}

func (c *config) New(setup delivery.Setup) delivery.Destination {
	if c.Answers {
		return answering{newAccount(setup)}
	}
	return newAccount(setup)
}
