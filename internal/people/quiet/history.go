package quiet

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	// memory and rememberedTexts bound the history of a relay that runs for months.
	memory          = 24 * time.Hour
	rememberedTexts = 256
)

// history is when one audience was last sent each sort of alert.
type history struct {
	alert, completion, toolUsed time.Time
	texts                       []sentText
}

type sentText struct {
	sum [sha256.Size]byte
	at  time.Time
}

// textOf covers all of the text, so two answers that merely open alike are not the same.
func textOf(w wake.Wake) [sha256.Size]byte {
	data, _ := json.Marshal(wake.Wake{
		Status: w.Status, Response: w.Response, Message: w.Message, Prompt: w.Prompt, Answers: w.Answers, Tool: w.Tool, Recovery: w.Recovery,
	})
	return sha256.Sum256(data)
}

// Sent records a delivery.
func (r *Rules) Sent(destination string, m delivery.Message, now time.Time) {
	if m.Test {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.swept) > memory {
		maps.DeleteFunc(r.history, func(_ audience, past *history) bool { return now.Sub(past.alert) > memory })
		r.swept = now
	}
	for _, w := range append(slices.Clone(m.Earlier), m.Wake) {
		who := audienceOf(destination, w)
		if r.history[who] == nil {
			r.history[who] = &history{}
		}
		r.history[who].record(w, now)
	}
}

func (h *history) record(w wake.Wake, now time.Time) {
	h.alert = now
	if completion(w) || w.Trigger == wake.TriggerResponseComplete { // A turn may end in a question.
		h.completion = now
	}
	if w.Status == wake.StatusToolUsed {
		h.toolUsed = now
	}
	h.texts = append(h.texts[max(len(h.texts)+1-rememberedTexts, 0):], sentText{textOf(w), now})
}

// repeated applies the rules about what came before. An open prompt is a repeat only as a second firing of itself.
// A reminder is a repeat that the user has asked for.
func (r *Rules) repeated(rules registry.Quiet, destination string, w wake.Wake, now time.Time) string {
	if w.Prompt != nil && !w.Repeat || w.Reminder > 0 {
		return ""
	}
	sum := textOf(w)
	r.mu.Lock()
	defer r.mu.Unlock()
	past := r.history[audienceOf(destination, w)]
	if past == nil {
		return ""
	}
	within := func(then time.Time, window registry.Duration) bool {
		return window.Duration > 0 && now.Sub(then).Abs() < window.Duration
	}
	generic := w.Status == wake.StatusAttention && w.Prompt == nil
	switch {
	case slices.ContainsFunc(past.texts, func(text sentText) bool { return text.sum == sum && within(text.at, rules.SameText) }):
		return fmt.Sprintf("quiet.same_text: the same was sent within %s", rules.SameText)
	case generic && within(past.completion, rules.AttentionAfterCompletion):
		return fmt.Sprintf("quiet.attention_after_completion: a completion was sent within %s", rules.AttentionAfterCompletion)
	case generic && within(past.alert, rules.AttentionAfterAlert):
		return fmt.Sprintf("quiet.attention_after_alert: an alert was sent within %s", rules.AttentionAfterAlert)
	case w.Status == wake.StatusToolUsed && within(past.toolUsed, rules.ToolUsedInterval):
		return fmt.Sprintf("quiet.tool_used_interval: another was sent within %s", rules.ToolUsedInterval)
	}
	return ""
}
