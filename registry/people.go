package registry

import (
	"fmt"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/wake"
)

// People holds the top-level tables about alerts for people.
type People struct {
	Quiet    Quiet                    `toml:"quiet"`
	Statuses map[string]StatusOptions `toml:"statuses"`
	// Templates replaces built-in wording: by language, then by one of TemplateKeys.
	Templates map[string]map[string]string `toml:"templates"`
	Focus     Focus                        `toml:"focus"`
}

// Quiet is the [quiet] table. True or a duration holds alerts back; "0s" switches a rule off.
type Quiet struct {
	SameText                 Duration `toml:"same_text"`
	AttentionAfterCompletion Duration `toml:"attention_after_completion"`
	AttentionAfterAlert      Duration `toml:"attention_after_alert"`
	ToolUsedInterval         Duration `toml:"tool_used_interval"`
	TextOnly                 bool     `toml:"text_only"`
	Subagents                bool     `toml:"subagents"`
	Headless                 bool     `toml:"headless"`
	ShortTurn                Duration `toml:"short_turn"`
	Hours                    Hours    `toml:"hours"`
	// Looking is how lately a person must have used the agent's pane to count as looking at it.
	Looking Duration `toml:"looking"`
}

// StatusOptions is one [statuses.NAME] table.
type StatusOptions struct {
	Enabled *bool  `toml:"enabled"`
	Title   string `toml:"title"`
	// Sound is a built-in chime, a file, or NoSound.
	Sound string `toml:"sound"`
}

// NoSound as a status's sound makes it silent.
const NoSound = "none"

// Focus is the [focus] table.
type Focus struct {
	// BundleID names the terminal application on macOS, where detection gets it wrong.
	BundleID string `toml:"bundle_id"`
}

func defaultPeople() People {
	return People{Quiet: Quiet{
		SameText:                 Duration{180 * time.Second},
		AttentionAfterCompletion: Duration{12 * time.Second},
		AttentionAfterAlert:      Duration{7 * time.Second},
		ToolUsedInterval:         Duration{time.Second},
		Subagents:                true,
		Looking:                  Duration{10 * time.Second},
	}}
}

// StatusEnabled is the per-status switch; set is false when the user has not said.
func (p *People) StatusEnabled(status wake.Status) (enabled, set bool) {
	if setting := p.Statuses[string(status)].Enabled; setting != nil {
		return *setting, true
	}
	// Lifting the rule against subagents asks to hear of them.
	asked := status == wake.StatusSubagentComplete && !p.Quiet.Subagents
	return asked, asked
}

func (p *People) check(report *Report) {
	for written, options := range p.Statuses {
		status, err := oneOf(wake.Status(written), wake.Statuses())
		if err != nil {
			report.In("statuses").Add(written, "%v", err)
		} else if string(status) != written {
			delete(p.Statuses, written)
			p.Statuses[string(status)] = options
		}
	}
	for language, templates := range p.Templates {
		checkTemplates(report.In("templates."+language), templates)
	}
}

// Hours is a daily span of local time, written like "22:00-07:00". The zero value is never.
type Hours struct{ from, until int } // minutes after midnight

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hours) UnmarshalText(text []byte) error {
	*h = Hours{}
	written := strings.NewReplacer(" ", "", "–", "-", "24:00", "00:00").Replace(string(text))
	if written == "" {
		return nil
	}
	first, second, _ := strings.Cut(written, "-")
	from, fromErr := time.Parse("15:04", first)
	until, untilErr := time.Parse("15:04", second)
	if fromErr != nil || untilErr != nil || from.Equal(until) {
		return fmt.Errorf(`%q is not a span between two times of day, such as "22:00-07:00"`, text)
	}
	*h = Hours{minuteOfDay(from), minuteOfDay(until)}
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (h Hours) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

func (h Hours) String() string {
	if h == (Hours{}) {
		return ""
	}
	return fmt.Sprintf("%02d:%02d-%02d:%02d", h.from/60, h.from%60, h.until/60, h.until%60)
}

// Contains reads the clock in the time's own zone.
func (h Hours) Contains(moment time.Time) bool {
	minute := minuteOfDay(moment)
	if h.from <= h.until {
		return h.from <= minute && minute < h.until
	}
	return h.from <= minute || minute < h.until
}

func minuteOfDay(moment time.Time) int { return moment.Hour()*60 + moment.Minute() }
