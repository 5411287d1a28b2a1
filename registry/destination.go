package registry

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/wake"
)

// The values of format.
const (
	FormatText  = "text"
	FormatJSON  = "json"
	FormatBrief = "brief"
)

// Destination is one [destinations.NAME] table. Its fields are the keys that every kind has.
type Destination struct {
	Type    string `toml:"type"`
	Enabled *bool  `toml:"enabled"`

	// Agents are globs on agent_id. Naming a trigger or a status also asks for its noise.
	// An entry that starts with "!" excludes, and a list of only such entries lets all else through.
	Agents   []string       `toml:"agents"`
	Triggers []wake.Trigger `toml:"triggers"`
	Statuses []wake.Status  `toml:"statuses"`

	// After holds a wake back, to be sent only if nobody has dealt with it by then.
	After       Duration `toml:"after"`
	GiveUpAfter Duration `toml:"give_up_after"`
	// RepeatEvery sends a wake again at this interval, until someone has dealt with it.
	RepeatEvery Duration `toml:"repeat_every"`
	// RateLimit is messages a minute; 0 is no limit, and unset is the kind's own.
	RateLimit   *int     `toml:"rate_limit"`
	Concurrency int      `toml:"concurrency"`
	Timeout     Duration `toml:"timeout"`

	Format         string `toml:"format"`
	LegacySections bool   `toml:"legacy_sections"`
	// Conversation adds to each wake what was said and done since the last one about that agent.
	Conversation bool `toml:"conversation"`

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
	// An agent's other names do not count. The config may call the agent in the tmux session "warden" something else on purpose.
	called := wake.Session{AgentID: w.Session.AgentID, Handle: w.Session.Handle, Host: w.Session.Host}
	fitsAgent := func(name string) bool { return names.Selects(name, called) }
	switch {
	case !passes(d.Agents, fitsAgent):
		return describeFilter("agents", d.Agents, w.Session.AgentID)
	case !passes(d.Triggers, func(trigger string) bool { return trigger == string(w.Trigger) }):
		return describeFilter("triggers", d.Triggers, w.Trigger)
	case !passes(d.Statuses, func(status string) bool { return status == string(w.Status) }):
		return describeFilter("statuses", d.Statuses, w.Status)
	}
	return ""
}

// exclusion starts an entry of a filter that leaves out what it names.
const exclusion = "!"

// passes is true when no exclusion fits, and one of the other entries does or there is none.
func passes[W ~string](filter []W, fits func(name string) bool) bool {
	var includes, included bool
	for _, entry := range filter {
		name, excludes := strings.CutPrefix(string(entry), exclusion)
		switch {
		case !excludes:
			includes, included = true, included || fits(name)
		case fits(strings.TrimSpace(name)):
			return false
		}
	}
	return included || !includes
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
	report.Word("format", &d.Format, FormatText, FormatJSON, FormatBrief)
	if d.Conversation && d.Format == FormatBrief {
		report.Warn("conversation", "has no effect, because a brief wake has no room for it")
	}
	filterWords(report, "triggers", d.Triggers, wake.Triggers())
	filterWords(report, "statuses", d.Statuses, wake.Statuses())
	for _, pattern := range d.Agents {
		report.Glob("agents", pattern)
		if strings.TrimSpace(pattern) == exclusion {
			report.Add("agents", `"!" needs the name to leave out, as in "!scratch"`)
		}
	}
	report.List("agents", d.Agents)
	if every := d.RepeatEvery.Duration; every != 0 && every < time.Second {
		report.Add("repeat_every", "must be 1s or longer")
	}
	if d.Concurrency < 0 {
		report.Add("concurrency", "must be 1 or more")
	}
	if d.RateLimit != nil && *d.RateLimit < 0 {
		report.Add("rate_limit", "must be 0 (no limit) or more")
	}
}

// filterWords is words for a filter, whose entries may be exclusions.
func filterWords[W ~string](report *Report, key string, entries, allowed []W) {
	for i, entry := range entries {
		name, excludes := strings.CutPrefix(strings.TrimSpace(string(entry)), exclusion)
		entries[i] = W(name)
		if words(report, key, entries[i:i+1], allowed); excludes {
			entries[i] = exclusion + entries[i]
		}
	}
}
