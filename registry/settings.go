package registry

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// Values of hook_mode and dedup_mode.
const (
	HookAsync         = "async"
	HookBidirectional = "bidirectional"
	DedupSkip         = "skip"
	DedupLightweight  = "lightweight"
)

// MaxDecisionTimeout bounds decision_timeout; the Stop hook is registered with a longer timeout.
const MaxDecisionTimeout = 15 * time.Minute

// Settings is what holds for one agent once every layer is applied. Each event carries it to the relay.
type Settings struct {
	Language                 string   `json:"language,omitempty"`
	PaneCaptureLines         int      `json:"pane_capture_lines"`
	MinContextLines          int      `json:"min_context_lines"`
	TranscriptExtractChars   int      `json:"transcript_extract_chars"`
	ContextPressureThreshold int      `json:"context_pressure_threshold"`
	ContextWindowSize        int      `json:"context_window_size"`
	HookMode                 string   `json:"hook_mode"`
	DedupMode                string   `json:"dedup_mode"`
	DecisionTimeout          Duration `json:"decision_timeout"`
	StallAfter               Duration `json:"stall_after"`
}

// DefaultSettings is the built-in layer.
func DefaultSettings() Settings {
	return Settings{
		PaneCaptureLines: 100, MinContextLines: 10, TranscriptExtractChars: 4000,
		ContextPressureThreshold: 50, ContextWindowSize: 200_000,
		HookMode: HookAsync, DedupMode: DedupSkip,
		DecisionTimeout: Duration{2 * time.Minute}, StallAfter: Duration{15 * time.Minute},
	}
}

// SettingKeys lists the keys of [hook_settings]. WAKERELAY_<KEY> and the hook's --<key> set them too.
func SettingKeys() []string {
	return []string{
		"language", "pane_capture_lines", "min_context_lines", "transcript_extract_chars",
		"context_pressure_threshold", "context_window_size", "hook_mode", "dedup_mode",
		"decision_timeout", "stall_after",
	}
}

func (s *Settings) set(key, text string) error {
	switch strings.ToLower(key) {
	case "language":
		s.Language = text
		return nil
	case "pane_capture_lines":
		return setNumber(&s.PaneCaptureLines, text, 0, 10_000)
	case "min_context_lines":
		return setNumber(&s.MinContextLines, text, 0, 10_000)
	case "transcript_extract_chars":
		return setNumber(&s.TranscriptExtractChars, text, 1, 1<<20)
	case "context_pressure_threshold":
		return setNumber(&s.ContextPressureThreshold, text, 0, 100)
	case "context_window_size":
		return setNumber(&s.ContextWindowSize, text, 1000, 1<<30)
	case "hook_mode":
		return setWord(&s.HookMode, text, HookAsync, HookBidirectional)
	case "dedup_mode":
		return setWord(&s.DedupMode, text, DedupSkip, DedupLightweight)
	case "decision_timeout":
		return setDuration(&s.DecisionTimeout, text, MaxDecisionTimeout)
	case "stall_after":
		return setDuration(&s.StallAfter, text, 365*24*time.Hour)
	}
	return fmt.Errorf("unknown key%s", Suggest(key, SettingKeys()))
}

func setNumber(field *int, text string, least, most int) error {
	value, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	if err != nil || value < least || value > most {
		return fmt.Errorf("%q is not a whole number from %d to %d", text, least, most)
	}
	*field = value
	return nil
}

func setWord(field *string, text string, allowed ...string) error {
	word, err := oneOf(text, allowed)
	if err == nil {
		*field = word
	}
	return err
}

func setDuration(field *Duration, text string, most time.Duration) error {
	var value Duration
	if err := value.UnmarshalText([]byte(text)); err != nil {
		return err
	}
	if value.Duration > most {
		return fmt.Errorf("%s is longer than %s", text, most)
	}
	*field = value
	return nil
}

// Overrides is one layer of settings, each value as it was written.
type Overrides map[string]Scalar

// Scalar is a TOML string or number, kept as text so that files, variables and flags share one parser.
type Scalar struct{ Text string }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Scalar) UnmarshalText(text []byte) error {
	s.Text = string(text)
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (s Scalar) MarshalText() ([]byte, error) { return []byte(s.Text), nil }

func (o Overrides) check(report *Report) {
	var scratch Settings
	for key, value := range o {
		if err := scratch.set(key, value.Text); err != nil {
			report.Add(key, "%v", err)
		}
	}
}

// The sources of settings, other than an agent's entry.
const (
	SourceUser        = "user file"
	SourceProject     = "project file"
	SourceEnvironment = "environment"
)

// Layer is a source of settings.
type Layer struct {
	Source string
	Values Overrides
}

// Layers lists the sources of an agent's settings; a later one wins.
func (c *Config) Layers(agent Agent, project *Project) []Layer {
	environment := Overrides{}
	for _, key := range SettingKeys() {
		if text := os.Getenv("WAKERELAY_" + strings.ToUpper(key)); text != "" {
			environment[key] = Scalar{text}
		}
	}
	return []Layer{
		{SourceUser, language(c.Language)},
		{SourceUser, c.HookSettings},
		{"agent " + agent.AgentID, agent.HookSettings},
		{SourceProject, language(project.Language)},
		{SourceProject, project.HookSettings},
		{SourceEnvironment, environment},
	}
}

func language(name string) Overrides {
	if name == "" {
		return nil
	}
	return Overrides{"language": {name}}
}

// Resolve applies layers to the defaults. A bad value is reported and changes nothing.
func Resolve(layers ...Layer) (Settings, error) {
	settings := DefaultSettings()
	var mistakes Mistakes
	for _, layer := range layers {
		for key, value := range layer.Values {
			if err := settings.set(key, value.Text); err != nil {
				mistakes = append(mistakes, Mistake{File: layer.Source, Key: key, Problem: err.Error()})
			}
		}
	}
	return settings, mistakes.orNil()
}
