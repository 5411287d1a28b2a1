// Package registry reads wakerelay's configuration: the agents, their layers of settings, and the destinations.
//
// [Load] reads the user's file and reports each [Mistake] by line and key. [Config.AgentFor] finds the entry for a session,
// and [Resolve] gives the [Settings] that hold for it. Of a [Destination] the package knows the keys that all have;
// a [Kind] brings the rest.
//
// The hook loads the configuration on every event, so the package does no work at start-up.
package registry

import (
	"strconv"
	"time"

	guard "github.com/wakerelay/wakerelay/internal/guard/settings"
)

// Version is the newest config format; a file without `version` is format 1.
const Version = 1

// Config is the user's config.toml, over the defaults.
type Config struct {
	Version      int                    `toml:"version"`
	Language     string                 `toml:"language"`
	HookSettings Overrides              `toml:"hook_settings"`
	Agents       []Agent                `toml:"agents"`
	Relay        Relay                  `toml:"relay"`
	Recovery     Recovery               `toml:"recovery"`
	Destinations map[string]Destination `toml:"destinations"`
	Guard        guard.Guard            `toml:"guard"`
	People
	// Warnings are the likely slips in the file. They do not make it bad.
	Warnings Mistakes `toml:"-"`
}

// Relay holds the settings of routing and of the journal.
type Relay struct {
	IdleExit     Duration `toml:"idle_exit"`
	GiveUpAfter  Duration `toml:"give_up_after"`
	SubagentHold Duration `toml:"subagent_hold"`
	Retention    Duration `toml:"retention"`
	MaxWakes     int      `toml:"max_wakes"`
	// BlockingErrors are the phrases that make a tool failure worth routing.
	BlockingErrors []string `toml:"blocking_errors"`
}

// Defaults is the configuration of a user who has no file.
func Defaults() *Config {
	return &Config{
		Version: Version,
		Relay: Relay{
			IdleExit:     Duration{5 * time.Minute},
			GiveUpAfter:  Duration{24 * time.Hour},
			SubagentHold: Duration{10 * time.Minute},
			Retention:    Duration{30 * 24 * time.Hour},
			MaxWakes:     500_000,
			BlockingErrors: []string{
				"permission denied", "rate limit", "fatal", "crash",
				"connection refused", "unauthorized", "authentication failed",
			},
		},
		Recovery: defaultRecovery(),
		Guard:    guard.Defaults(),
		People:   defaultPeople(),
	}
}

func (c *Config) check(report *Report) {
	if c.Version > Version {
		report.Add("version", "format %d is newer than this wakerelay reads (%d): upgrade it", c.Version, Version)
	}
	c.HookSettings.check(report.In("hook_settings"))
	for i, agent := range c.Agents {
		in := report.In("agents." + strconv.Itoa(i))
		agent.check(in)
		defaultRecovery().With(agent.Recovery).check(in.In("recovery"))
	}
	c.Recovery.check(report.In("recovery"))
	if c.Relay.MaxWakes < 1 {
		report.Add("relay.max_wakes", "must be 1 or more")
	}
	report.List("relay.blocking_errors", c.Relay.BlockingErrors)
	for name, destination := range c.Destinations {
		destination.check(report.In("destinations." + name))
		c.Destinations[name] = destination
	}
	checkGuard(report.In("guard"), &c.Guard)
	c.People.check(report)
}
