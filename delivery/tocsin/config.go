package tocsin

import (
	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/internal/people/sms"
	"github.com/wakerelay/wakerelay/registry"
)

// Kind is type = "tocsin".
func Kind() delivery.Kind {
	return delivery.Kind{Type: "tocsin", NewConfig: func() delivery.Config { return new(config) }}
}

type config struct {
	sms.Keys
	Heartbeat registry.Duration `toml:"heartbeat"`
}

func (c *config) Check(report *registry.Report) {
	c.CheckSMS(report)
	report.Forbid("answers", remote.NoAnswers)
	report.Forbid("daily_cap", remote.NoDailyCap)
}

func (*config) New(setup delivery.Setup) delivery.Destination { return newAccount(setup) }
