package alert

import (
	"time"

	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// activity is the outcome of a tool call, or what a turn or a session did.
func (words wording) activity(w wake.Wake) string {
	if tool := w.Tool; tool != nil && w.Prompt == nil {
		outcome := words.say("tool", "{tool}", Cut(plain.Line(tool.Name), SummaryLimit/2), "{outcome}", words.say(string(tool.Outcome)))
		return join(separator, outcome, words.duration(tool.DurationMS))
	}
	did := w.Activity
	if did == nil {
		return ""
	}
	var tools, took string
	if did.DurationMS >= 1000 {
		took = words.duration(did.DurationMS)
	}
	if w.Status == wake.StatusSessionEnd {
		tools = words.count("tools", did.Tools)
	}
	return join(separator, tools, words.count("new", did.NewFiles), words.count("edited", did.Edits),
		words.count("commands", did.Commands), took)
}

// duration keeps the two largest units.
func (words wording) duration(milliseconds int64) string {
	if milliseconds < 1000 {
		return words.count("milliseconds", int(milliseconds))
	}
	seconds := int((time.Duration(milliseconds) * time.Millisecond).Round(time.Second).Seconds())
	if seconds < 3600 {
		return join(" ", words.count("minutes", seconds/60), words.count("seconds", seconds%60))
	}
	return join(" ", words.count("hours", seconds/3600), words.count("minutes", seconds/60%60))
}
