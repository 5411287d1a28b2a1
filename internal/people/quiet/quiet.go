// Package quiet decides which alerts a person is spared. Orchestrators get every wake regardless.
package quiet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/focus"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// Rules remembers what each destination was sent. It is safe for concurrent use.
type Rules struct {
	mu      sync.Mutex
	history map[audience]*history
	swept   time.Time
}

// audience is one agent at one destination: agents never repeat each other.
type audience struct{ destination, agent string }

func audienceOf(destination string, w wake.Wake) audience {
	return audience{destination, cmp.Or(w.Session.Handle, w.Session.SessionID)}
}

// New starts with no history, so after a restart a repeat gets through.
func New() *Rules { return &Rules{history: map[audience]*history{}} }

// Hold names the rule that holds the message back, by its key and in words; "" lets it pass.
// A digest passes if any wake in it would.
func (r *Rules) Hold(ctx context.Context, config *registry.Config, destination string, m delivery.Message, now time.Time) (rule string) {
	if m.Test {
		return ""
	}
	if hours := config.Quiet.Hours; hours.Contains(now.Local()) {
		return "quiet.hours: it is within " + hours.String()
	}
	watched := sync.OnceValue(func() string { return looking(ctx, config, destination, m, now) })
	for _, w := range append(slices.Clone(m.Earlier), m.Wake) {
		rule = cmp.Or(unwanted(config, destination, w), r.repeated(config.Quiet, destination, w, now))
		if rule == "" && w.Session.Handle == m.Wake.Session.Handle {
			rule = watched()
		}
		if rule == "" {
			return ""
		}
	}
	return rule
}

// unwanted applies the rules that need only the wake. None of them holds an open prompt.
func unwanted(config *registry.Config, destination string, w wake.Wake) string {
	rules := config.Quiet
	enabled, _ := config.StatusEnabled(w.Status)
	askedFor := enabled && w.Status == wake.StatusSubagentComplete || config.Destinations[destination].Names(&w)
	switch {
	case w.Prompt != nil || w.Trigger == wake.TriggerNotice:
		return ""
	case rules.Headless && w.Session.Headless:
		return "quiet.headless: the run has no terminal"
	case rules.Subagents && (w.Subagent != nil || w.Status == wake.StatusSubagentComplete) && !askedFor:
		return "quiet.subagents: it comes from a subagent"
	case !completion(w) || w.Activity == nil:
		return ""
	case rules.TextOnly && w.Activity.Tools == 0:
		return "quiet.text_only: the turn used no tool"
	case w.Activity.DurationMS > 0 && w.Activity.DurationMS < rules.ShortTurn.Milliseconds():
		return fmt.Sprintf("quiet.short_turn: the turn took less than %s", rules.ShortTurn)
	}
	return ""
}

func completion(w wake.Wake) bool {
	return w.Status == wake.StatusTaskComplete || w.Status == wake.StatusReviewComplete
}

const lookingRule = "quiet.looking"

// Passing is true for the rule that holds only while a person is at the pane, and so is worth asking again.
func Passing(rule string) bool { return strings.HasPrefix(rule, lookingRule) }

// looking never holds an escalation: that nobody dealt with the wake is the better evidence.
func looking(ctx context.Context, config *registry.Config, destination string, m delivery.Message, now time.Time) string {
	within := config.Quiet.Looking
	if within.Duration == 0 || config.Destinations[destination].After.Duration > 0 ||
		m.Wake.Session.Headless || m.Wake.Trigger == wake.TriggerNotice ||
		!focus.Watched(ctx, m.Origin, config, now.Add(-within.Duration)) {
		return ""
	}
	return fmt.Sprintf("%s: the agent's pane is in front and was used within %s", lookingRule, within)
}
