package registry

import (
	"fmt"
	"slices"

	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/wake"
)

// The values of format.
const (
	FormatText = "text"
	FormatJSON = "json"
)

// Destination is one [destinations.NAME] table. Its fields are the keys that every kind has.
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
	// RateLimit is messages a minute; 0 is no limit, and unset is the kind's own.
	RateLimit   *int     `toml:"rate_limit"`
	Concurrency int      `toml:"concurrency"`
	Timeout     Duration `toml:"timeout"`

	Format         string `toml:"format"`
	LegacySections bool   `toml:"legacy_sections"`

	// Keys are the keys of its kind. They are nil when the config was loaded without that kind.
	Keys Keys `toml:"-"`

	fingerprint string
}

// Fingerprint changes when a value in the destination's table does, and not with comments or the order of keys.
// It is a hash, so it shows no secret. It is empty when the config was loaded without kinds.
func (d Destination) Fingerprint() string { return d.fingerprint }

// Off is true for a destination with enabled = false.
func (d Destination) Off() bool { return d.Enabled != nil && !*d.Enabled }

// Accepts is true when the wake passes every filter.
func (d Destination) Accepts(w *wake.Wake) bool { return d.WhyDropped(w) == "" }

// WhyDropped names the first filter that the wake does not pass, with its values. It is empty when the wake passes all.
func (d Destination) WhyDropped(w *wake.Wake) string {
	fitsAgent := func(name string) bool { return names.Selects(name, w.Session) }
	switch {
	case len(d.Agents) > 0 && !slices.ContainsFunc(d.Agents, fitsAgent):
		return describeFilter("agents", d.Agents, w.Session.AgentID)
	case len(d.Triggers) > 0 && !slices.Contains(d.Triggers, w.Trigger):
		return describeFilter("triggers", d.Triggers, w.Trigger)
	case len(d.Statuses) > 0 && !slices.Contains(d.Statuses, w.Status):
		return describeFilter("statuses", d.Statuses, w.Status)
	}
	return ""
}

func describeFilter[W ~string](key string, values []W, dropped W) string {
	return fmt.Sprintf("the filter %s = [%s] leaves out %q", key, quoteAll(values), dropped)
}

// Names is true when a filter lists the wake's trigger or status.
func (d Destination) Names(w *wake.Wake) bool {
	return slices.Contains(d.Triggers, w.Trigger) || slices.Contains(d.Statuses, w.Status)
}

func (d *Destination) check(report *Report) {
	if d.Type == "" {
		report.Add("type", "every destination needs one")
	}
	report.Word("format", &d.Format, FormatText, FormatJSON)
	words(report, "triggers", d.Triggers, wake.Triggers())
	words(report, "statuses", d.Statuses, wake.Statuses())
	for _, pattern := range d.Agents {
		report.Glob("agents", pattern)
	}
	report.List("agents", d.Agents)
	if d.Concurrency < 0 {
		report.Add("concurrency", "must be 1 or more")
	}
	if d.RateLimit != nil && *d.RateLimit < 0 {
		report.Add("rate_limit", "must be 0 (no limit) or more")
	}
}
