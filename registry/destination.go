package registry

import (
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/wake"
)

// The types of destination.
const (
	TypeCommand  = "command"
	TypeOpenClaw = "openclaw"
	TypePane     = "pane"
	TypeDesktop  = "desktop"
	TypeWebhook  = "webhook"
	TypeTwilio   = "twilio"
	TypeTocsin   = "tocsin"
)

// The values of format.
const (
	FormatText = "text"
	FormatJSON = "json"
)

// Destination is one [destinations.NAME] table.
type Destination struct {
	Type    string `toml:"type"`
	Enabled *bool  `toml:"enabled"`

	// Agents are globs on agent_id. Naming a trigger or a status also asks for its noise.
	Agents   []string       `toml:"agents"`
	Triggers []wake.Trigger `toml:"triggers"`
	Statuses []wake.Status  `toml:"statuses"`

	// After holds a wake back, to be sent only if nobody has dealt with it by then.
	After       Duration `toml:"after"`
	GiveUpAfter Duration `toml:"give_up_after"`
	// RateLimit is messages a minute; 0 is no limit, and unset is the type's own.
	RateLimit   *int     `toml:"rate_limit"`
	Concurrency int      `toml:"concurrency"`
	Timeout     Duration `toml:"timeout"`

	Format         string `toml:"format"`
	LegacySections bool   `toml:"legacy_sections"`

	// Command is the argv of a command; for openclaw, what stands before "agent".
	Command []string `toml:"command"`
	// OpenClawSessionID serves agents that name none.
	OpenClawSessionID string `toml:"openclaw_session_id"`
	// Target is the handle, agent_id or multiplexer session of a pane's orchestrator.
	Target string `toml:"target"`

	Desktop
	Remote
}

// Off is true for a destination with enabled = false.
func (d Destination) Off() bool { return d.Enabled != nil && !*d.Enabled }

// Accepts applies the filters.
func (d Destination) Accepts(w *wake.Wake) bool {
	fitsAgent := func(name string) bool { return names.Match(name, w.Session) != names.No }
	return (len(d.Agents) == 0 || slices.ContainsFunc(d.Agents, fitsAgent)) &&
		(len(d.Triggers) == 0 || slices.Contains(d.Triggers, w.Trigger)) &&
		(len(d.Statuses) == 0 || slices.Contains(d.Statuses, w.Status))
}

// Names is true when a filter lists the wake's trigger or status.
func (d Destination) Names(w *wake.Wake) bool {
	return slices.Contains(d.Triggers, w.Trigger) || slices.Contains(d.Statuses, w.Status)
}

func (d *Destination) check(report *Report) {
	if d.Type == "" {
		report.Add("type", "every destination needs one")
	}
	if preset := strings.ToLower(d.Type); slices.Contains([]string{PresetSlack, PresetDiscord, PresetTelegram, PresetLark, PresetNtfy}, preset) {
		report.Add("type", `write type = "webhook" and preset = %q`, preset)
		return
	}
	report.Word("type", &d.Type, TypeCommand, TypeOpenClaw, TypePane, TypeDesktop, TypeWebhook, TypeTwilio, TypeTocsin)
	report.Word("format", &d.Format, FormatText, FormatJSON)
	words(report, "triggers", d.Triggers, wake.Triggers())
	words(report, "statuses", d.Statuses, wake.Statuses())
	for _, pattern := range d.Agents {
		report.Glob("agents", pattern)
	}
	if d.Concurrency < 0 {
		report.Add("concurrency", "must be 1 or more")
	}
	if d.RateLimit != nil && *d.RateLimit < 0 {
		report.Add("rate_limit", "must be 0 (no limit) or more")
	}
	switch d.Type {
	case TypeCommand:
		if len(d.Command) == 0 || d.Command[0] == "" {
			report.Add("command", `name the program and its arguments, such as ["my-orchestrator"]`)
		}
	case TypePane:
		if d.Target == "" {
			report.Add("target", "name the orchestrator by its agent_id or multiplexer session")
		}
	case TypeDesktop:
		d.checkDesktop(report)
	case TypeWebhook, TypeTwilio, TypeTocsin:
		d.checkRemote(report)
	}
}

// addDefaultDesktop gives a user who configured no desktop one with the defaults.
func (c *Config) addDefaultDesktop() {
	for name, destination := range c.Destinations {
		if destination.Type == TypeDesktop || name == TypeDesktop {
			return
		}
	}
	if c.Destinations == nil {
		c.Destinations = map[string]Destination{}
	}
	c.Destinations[TypeDesktop] = Destination{Type: TypeDesktop}
}
