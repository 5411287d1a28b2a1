package opencode

import (
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// turn is the newest turn, with what only this adapter needs of it.
type turn struct {
	transcript.Turn
	running, ended bool
	// worked is true for a turn with a prompt or a reply of the model. A compaction by hand has neither.
	worked bool
	// stopped is true while the turn lacks its last reply, so that an end would be an interruption.
	stopped               bool
	compacting, compacted bool
	// agent and continues are those of the newest prompt.
	agent     string
	continues bool
	// texts are those of the reply that is being written.
	texts []string
	open  []record
}

func turnOf(recent []record) (t turn) {
	for _, r := range recent {
		if t.ended && r.Kind != end && r.Kind != refused {
			t = turn{}
		}
		t.take(r)
	}
	if t.Prompt.ID != "" {
		t.Activity.DurationMS = max(t.Last.At.Sub(t.Prompt.At).Milliseconds(), 0)
	}
	t.Final = t.ended && (!t.stopped || t.Failure != "")
	return t
}

// take reads the next record.
func (t *turn) take(r record) {
	if r.Kind != refused {
		t.Last = r.mark()
	}
	switch r.Kind {
	case prompt:
		if t.IDs == nil {
			t.Prompt, t.PromptText = r.mark(), r.Text
		}
		t.texts = nil // A run that was killed may have left half a reply.
		t.IDs, t.agent, t.continues = append(t.IDs, r.ID), r.Agent, r.Continues
		t.stopped, t.worked = t.stopped || !t.worked, true
	case began:
		t.running = true
	case end:
		t.running, t.ended, t.open = false, true, nil
	case said:
		t.texts = append(t.texts, r.Text)
	case stepped:
		t.Text, t.texts, t.Failure = strings.TrimSpace(strings.Join(t.texts, "\n\n")), nil, ""
		t.worked, t.stopped, t.ContextTokens = true, r.Text == "tool-calls", r.Tokens
	case called:
		t.open = append(t.open, r)
	case returned:
		t.open = slices.DeleteFunc(t.open, func(call record) bool { return call.ID == r.ID })
		t.Changed = kindOf(r.Tool).Count(&t.Activity, r.Created, r.Failed) || t.Changed
	case compacting:
		// It is the answer to an error that says that the context is full.
		t.compacting, t.Failure = true, ""
	case compacted:
		t.compacting, t.compacted, t.ContextTokens = false, true, 0
	case failed:
		t.Failure, t.Text, t.stopped = r.Status, r.Text, true
	}
}

func (events) Turn(path string) transcript.Turn {
	t := turnOf(newestTurn(path))
	// Until its first reply has ended, a turn has no count of tokens, and that of the turn before is the newest.
	for r := range records(path, turnReach) {
		if r.Kind == stepped || r.Kind == compacted {
			t.ContextTokens = r.Tokens
			break
		}
	}
	return t.Turn
}

// Interruption finds none, because every end of a turn has its event.
func (events) Interruption(string) (transcript.Mark, bool) { return transcript.Mark{}, false }

func (events) Denied(path string, offset int64, reason string) bool {
	for r := range records(path, transcript.Size(path)-offset+1) {
		if r.Kind == refused && strings.Contains(r.Text, reason) {
			return true
		}
	}
	return false
}

func (events) Pending(path string) (pending program.Pending, known bool) {
	t := turnOf(newestTurn(path))
	if len(t.open) > 0 {
		pending = program.Pending{Tool: &wake.Tool{Name: t.open[0].Tool, Outcome: wake.ToolRunning}, Since: t.open[0].mark().At}
	}
	return pending, t.Last.Offset > 0 || t.worked
}

func (events) Conversation(path string, from, to int64) iter.Seq[wake.Entry] {
	kinds := map[string]wake.EntryKind{prompt: wake.EntryPrompt, said: wake.EntryAnswer, called: wake.EntryToolCall}
	return func(yield func(wake.Entry) bool) {
		for r := range records(path, math.MaxInt64) {
			if r.offset < from {
				return
			}
			entry := wake.Entry{Kind: kinds[r.Kind], At: r.mark().At, Tool: r.Tool, Text: strings.TrimSpace(r.Text)}
			if r.offset < to && entry.Kind != "" && entry.Text+entry.Tool != "" && !yield(entry) {
				return
			}
		}
	}
}
