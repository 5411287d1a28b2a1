// Package notebook is a made-up kind of destination, which writes the latest wake to a file.
package notebook

import (
	"context"
	"os"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/registry"
)

// Kind is type = "notebook".
func Kind() delivery.Kind {
	return delivery.Kind{Type: "notebook", NewConfig: func() delivery.Config { return new(config) }}
}

type config struct {
	File string          `toml:"file"`
	Lock registry.Secret `toml:"lock"`
}

func (c *config) Check(report *registry.Report) {
	if c.File == "" {
		report.Add("file", "name the notebook")
	}
}

func (c *config) New(setup delivery.Setup) delivery.Destination { return destination{setup, c.File} }

type destination struct {
	setup delivery.Setup
	file  string
}

func (destination) Traits() delivery.Traits { return delivery.Traits{} }

func (d destination) Deliver(_ context.Context, m delivery.Message) delivery.Result {
	if err := os.WriteFile(d.file, []byte(m.Render(d.setup.Destination)), 0o600); err != nil {
		return delivery.Result{Outcome: delivery.Again, Detail: err.Error()}
	}
	return delivery.Result{Outcome: delivery.Done}
}

func (d destination) Examine(context.Context, []fleet.Agent) []delivery.Finding {
	if _, err := os.Stat(d.file); err != nil {
		return []delivery.Finding{{Summary: "the notebook is empty", Remedy: "wait for a wake"}}
	}
	return nil
}
