// Package registry is the configuration: agents, settings and destinations.
// The hook loads it on every event, so it compiles and allocates nothing at start-up.
package registry

import (
	"path"
	"path/filepath"
	"strconv"
	"time"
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
	Destinations map[string]Destination `toml:"destinations"`
	Guard        Guard                  `toml:"guard"`
	People
}

// Agent gives a name, settings and an orchestrator session to the sessions that it matches.
type Agent struct {
	AgentID string `toml:"agent_id"`
	// TmuxSessionName is a glob on the tmux or zellij session; without one, AgentID is the name.
	TmuxSessionName   string    `toml:"tmux_session_name"`
	OpenClawSessionID string    `toml:"openclaw_session_id"`
	HookSettings      Overrides `toml:"hook_settings"`
	// Enabled = false keeps the agent's wakes in the journal and routes none.
	Enabled *bool `toml:"enabled"`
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
		Guard:  defaultGuard(),
		People: defaultPeople(),
	}
}

// AgentFor finds the entry for a session: an exact name first, then the first glob that fits.
// An unlisted session is named after its multiplexer session, else its folder.
func (c *Config) AgentFor(multiplexerSession, folder string) Agent {
	name := multiplexerSession
	if name == "" {
		name = filepath.Base(folder)
	}
	for _, agent := range c.Agents {
		if agent.TmuxSessionName == name || agent.TmuxSessionName == "" && agent.AgentID == name {
			return agent
		}
	}
	for _, agent := range c.Agents {
		if fits, _ := path.Match(agent.TmuxSessionName, name); fits && multiplexerSession != "" {
			return agent
		}
	}
	return Agent{AgentID: name}
}

// Off is true for an agent whose wakes are not routed.
func (a Agent) Off() bool { return a.Enabled != nil && !*a.Enabled }

func (c *Config) check(report *Report) {
	if c.Version > Version {
		report.Add("version", "format %d is newer than this wakerelay reads (%d): upgrade it", c.Version, Version)
	}
	c.HookSettings.check(report.In("hook_settings"))
	for i, agent := range c.Agents {
		in := report.In("agents." + strconv.Itoa(i))
		if agent.AgentID == "" {
			in.Add("agent_id", "every agent needs one")
		}
		in.Glob("tmux_session_name", agent.TmuxSessionName)
		agent.HookSettings.check(in.In("hook_settings"))
	}
	if c.Relay.MaxWakes < 1 {
		report.Add("relay.max_wakes", "must be 1 or more")
	}
	for name, destination := range c.Destinations {
		destination.check(report.In("destinations." + name))
		c.Destinations[name] = destination
	}
	c.Guard.check(report.In("guard"))
	c.People.check(report)
}
