package gemini

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	// maxTurn is how far from the end a turn is followed, so that cost does not grow with the file.
	maxTurn = 32 << 20
	// maxLookBack is how far before the turn a token count is looked for.
	maxLookBack = 1 << 20
)

// turn is the newest turn. cancelled is true if a person ended it.
type turn struct {
	transcript.Turn
	cancelled bool
}

func (events) Turn(path string) transcript.Turn { return readTurn(path).Turn }

func readTurn(path string) (t turn) {
	begun, compacted := false, false
	for r := range messages(path, maxTurn) {
		if compacted = compacted || r.copied; !compacted {
			t.ContextTokens = cmp.Or(t.ContextTokens, r.tokens)
		}
		if !begun && !r.copied {
			t.take(r)
			begun = r.isPrompt()
		}
		if begun && (t.ContextTokens > 0 || compacted || t.Prompt.Offset-r.Offset > maxLookBack) {
			break
		}
	}
	if begun {
		t.Activity.DurationMS = max(t.Last.At.Sub(t.Prompt.At).Milliseconds(), 0)
	}
	return t
}

// take adds a record of the turn. They come newest first.
func (t *turn) take(r record) {
	if t.Last == (transcript.Mark{}) {
		t.end(r)
	}
	for _, c := range r.calls {
		created := c.name != ToolShell && saysCreated(c.result.Get("0.functionResponse.response.output").Str)
		t.Changed = kindOf(c.name).Count(&t.Activity, created, c.status != "success") || t.Changed
	}
	if r.isPrompt() {
		t.Prompt, t.PromptText = r.Mark, r.text
	}
}

// end notes how the turn ends, unless the record is only a remark of the program.
func (t *turn) end(r record) {
	text := plain.Clip(strings.TrimSpace(r.text), transcript.MaxText)
	switch {
	case r.isCancellation():
		t.cancelled = true
	case r.isAPIError():
		t.Failure, t.Text, t.Final = errorStatus(text), text, true
	case r.kind == fromModel && len(r.calls) == 0:
		t.Text, t.Final = text, true
	case r.kind != fromModel && r.kind != fromUser:
		return
	}
	t.Last = r.Mark
}

func (r record) isAPIError() bool { return r.kind == failure && strings.Contains(r.text, "[API Error") }

// errorStatus classifies the program's text for an error of the API.
func errorStatus(text string) wake.Status {
	text = strings.ToLower(text)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}
	switch {
	case says("daily quota", "exhausted your", "usage limit", "quota will reset"):
		return wake.StatusLimitReached
	case says(`"code":429`, `"code":5`, "resource_exhausted", "unavailable", "overloaded", "high demand", "too many requests",
		"rate limit", "please wait and try again", "fetch failed", "timed out"):
		return wake.StatusAPIOverloaded
	}
	return wake.StatusAPIError
}

// Interruption finds the record that Esc leaves, and also "No" in a dialog.
func (events) Interruption(path string) (transcript.Mark, bool) {
	for r := range records(path, maxTurn) {
		// The calls that were cut short may be written again after the mark.
		if r.isCancellation() || r.isPrompt() || r.kind == fromModel && len(r.calls) == 0 {
			return r.Mark, r.isCancellation()
		}
	}
	return transcript.Mark{}, false
}

// Ending finds the end of a compaction, which is a notice without text, and what else stops a turn with no event.
func (events) Ending(client program.Observed) program.Ending { return endingOf(client.Transcript) }

func endingOf(path string) program.Ending {
	for r := range records(path, maxLookBack) {
		switch {
		case r.kind == notice && r.text == "":
			return program.Ending{Mark: r.Mark, Compacted: true}
		case r.isAPIError():
			return program.Ending{Mark: r.Mark}
		case r.kind == failure && strings.HasPrefix(r.text, "Failed to compress"),
			r.kind != fromUser && r.kind != fromModel && strings.HasPrefix(r.text, "Agent execution stopped"):
			return program.Ending{Mark: r.Mark, Reason: r.text}
		case r.kind == fromUser || r.kind == fromModel:
			return program.Ending{}
		}
	}
	return program.Ending{}
}

// Denied finds nothing, because no hook hands a denial to this program.
func (events) Denied(string, int64, string) bool { return false }

// unfinishedCalls are the calls of the model's newest message that have no result.
func unfinishedCalls(path string) (calls []toolCall, since time.Time, known bool) {
	for r := range records(path, maxTurn) {
		if r.kind == fromUser || r.kind == fromModel {
			return slices.DeleteFunc(r.calls, toolCall.finished), r.At, true
		}
	}
	return nil, time.Time{}, false
}

func (events) Pending(path string) (program.Pending, bool) {
	calls, since, known := unfinishedCalls(path)
	if len(calls) == 0 {
		return program.Pending{}, known
	}
	return program.Pending{Tool: newCall(calls[0].name, calls[0].args.Raw).Summary(wake.ToolRunning), Since: since}, true
}

// Conversation puts a message's text where it first stood, and its calls where they first stood, so that no range repeats them.
func (events) Conversation(path string, from, to int64) iter.Seq[wake.Entry] {
	return func(yield func(wake.Entry) bool) {
		var later record
		for r := range records(path, math.MaxInt64) {
			if later.ID != "" && later.Offset < to {
				for _, entry := range slices.Backward(later.entriesSince(r)) {
					if !yield(entry) {
						return
					}
				}
			}
			if later = r; r.Offset < from {
				return
			}
		}
		if later.Offset < to && later.isPrompt() && !later.copied {
			yield(wake.Entry{Kind: wake.EntryPrompt, At: later.At, Text: later.text})
		}
	}
}

// entriesSince is what a record adds to the one before it, which may be an earlier form of the same message.
func (r record) entriesSince(before record) (entries []wake.Entry) {
	if before.ID != r.ID {
		before = record{}
	}
	switch text := strings.TrimSpace(r.text); {
	case r.copied:
		return nil
	case text == "" || before.text != "":
	case r.isPrompt():
		entries = append(entries, wake.Entry{Kind: wake.EntryPrompt, At: r.At, Text: text})
	case r.kind == fromModel:
		entries = append(entries, wake.Entry{Kind: wake.EntryAnswer, At: r.At, Text: text})
	}
	for _, c := range r.calls[min(len(before.calls), len(r.calls)):] {
		subject := cmp.Or(c.args.Get("command").Str, c.args.Get("file_path").Str, c.args.Raw)
		entries = append(entries, wake.Entry{Kind: wake.EntryToolCall, At: r.At, Tool: c.name, Text: subject})
	}
	return entries
}
