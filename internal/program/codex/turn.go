package codex

import (
	"cmp"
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
	window int
	// mode is "default" or "plan", and empty when unknown.
	mode, plan string
	// selfReviewed is true when a model, and not the user, decides on permissions.
	selfReviewed bool
	// asides are the questions and messages that the agent has sent since the last prompt without waiting for an answer.
	asides []string
	// pastAnswer is true once the reading has gone back beyond the final answer.
	pastAnswer bool
}

func (events) Turn(path string) transcript.Turn { return readTurn(path).Turn }

func readTurn(path string) turn {
	var t turn
	for r := range records(path, turnReach) {
		// Until its first request has ended, a turn has no count of tokens, and that of the turn before is the newest.
		if t.IDs == nil || r.kind == tokenCount {
			t.take(r)
		}
		if t.IDs != nil && t.ContextTokens > 0 {
			break
		}
	}
	switch {
	case t.Failure != "":
		t.Final = true
	case t.plan != "":
		t.Unanswered, t.Final = wake.PromptPlan, false
	default:
		t.Text = t.withAsides(t.Text)
	}
	return t
}

// withAsides is the whole answer, as the screen shows it.
func (t *turn) withAsides(answer string) string {
	parts := slices.Concat(t.asides, []string{answer, t.plan})
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// take reads the next older record.
func (t *turn) take(r record) {
	switch r.kind {
	case turnStarted:
		t.IDs, t.mode = []string{r.body.Get("turn_id").Str}, r.body.Get("collaboration_mode_kind").Str
		t.window = cmp.Or(t.window, int(r.body.Get("model_context_window").Int()))
		if !t.Last.At.IsZero() {
			t.Activity.DurationMS = max(t.Last.At.Sub(r.mark.At).Milliseconds(), 0)
		}
	case turnSettings:
		t.selfReviewed = cmp.Or(r.body.Get("approvals_reviewer").Str, "user") != "user"
	case tokenCount:
		t.ContextTokens = cmp.Or(t.ContextTokens, int(r.body.Get("info.last_token_usage.total_tokens").Int()))
		t.window = cmp.Or(t.window, int(r.body.Get("info.model_context_window").Int()))
	case turnCompleted:
		if failure := r.body.Get("error"); failure.IsObject() {
			t.Last, t.Text, t.pastAnswer = r.mark, failure.Get("message").Str, true
			t.Failure, t.ResetsAt = errorStatus(failure.Get("codex_error_info")), limitReset(t.Text, r.mark.At)
		}
	case userMessage:
		t.Last, t.Prompt, t.PromptText, t.pastAnswer = cmp.Or(t.Last, r.mark), r.mark, r.text(), true
	case proposedPlan:
		if t.Last = cmp.Or(t.Last, r.mark); t.PromptText == "" {
			t.plan = cmp.Or(t.plan, r.body.Get("text").Str)
		}
	case agentMessage:
		t.takeMessage(r)
	default:
		t.takeTool(r)
	}
}

func (t *turn) takeMessage(r record) {
	t.Last = cmp.Or(t.Last, r.mark)
	switch {
	case r.body.Get("delivery").Str != "async":
		if !t.pastAnswer {
			t.Text, t.Final, t.pastAnswer = r.text(), true, true
		}
	case t.PromptText == "":
		if t.asides = slices.Insert(t.asides, 0, r.text()); r.body.Get("questions.#").Int() > 0 {
			t.Unanswered = wake.PromptQuestion
		}
	}
}

func (t *turn) takeTool(r record) {
	if r.isRequest() {
		t.Last, t.pastAnswer = cmp.Or(t.Last, r.mark), true
	}
	if kind, tool, _ := r.toolUse(); tool != "" {
		t.Changed = kind.Count(&t.Activity, r.onlyAdds(), r.failed()) || t.Changed
	}
}

// callFailed looks up how a call has just ended, because its event does not say.
func callFailed(path, id string) bool {
	for r := range records(path, tailReach) {
		if r.mark.ID == id || r.isRequest() || r.kind == turnStarted {
			return r.mark.ID == id && r.failed()
		}
	}
	return false
}

// lastEnd is the record that ended the newest turn. It is zero while a turn runs.
func lastEnd(path string) record {
	for r := range records(path, tailReach) {
		switch {
		case r.kind == turnCompleted, r.kind == turnAborted:
			return r
		case r.kind == turnStarted, r.kind == userMessage, r.kind == agentMessage, r.isRequest():
			return record{}
		}
	}
	return record{}
}

func (events) Interruption(path string) (transcript.Mark, bool) {
	end := lastEnd(path)
	return end.mark, end.kind == turnAborted
}

// Ending leaves out a turn that ended in a plan, because its dialog may still be open.
func (events) Ending(client program.Observed) program.Ending {
	if end := lastEnd(client.Transcript); end.kind == turnCompleted && readTurn(client.Transcript).Unanswered != wake.PromptPlan {
		return program.Ending{Mark: end.mark}
	}
	return program.Ending{}
}

// Presence knows only of rest. A turn that has not ended may be waiting at a dialog.
func (events) Presence(client program.Observed) program.Presence {
	if end := lastEnd(client.Transcript); end.kind != "" {
		return program.Presence{Doing: program.Resting, Since: end.mark.At}
	}
	return program.Presence{}
}

// Denied is never asked, because no hook waits for an answer.
func (events) Denied(string, int64, string) bool { return false }

func (events) Pending(path string) (pending program.Pending, known bool) {
	for r := range records(path, tailReach) {
		switch {
		case r.isRequest():
			return program.Pending{Tool: &wake.Tool{Name: r.body.Get("name").Str, Outcome: wake.ToolRunning}, Since: r.mark.At}, true
		case r.kind == userMessage, r.kind == turnStarted, strings.HasSuffix(r.kind, "_call_output"):
			return program.Pending{}, true
		}
	}
	return program.Pending{}, false
}

func (events) Conversation(path string, from, to int64) iter.Seq[wake.Entry] {
	return func(yield func(wake.Entry) bool) {
		for r := range records(path, math.MaxInt64) {
			if r.mark.Offset < from {
				return
			}
			if entry := r.entry(); r.mark.Offset < to && entry.Text+entry.Tool != "" && !yield(entry) {
				return
			}
		}
	}
}

func (r record) entry() wake.Entry {
	switch r.kind {
	case userMessage:
		return wake.Entry{Kind: wake.EntryPrompt, At: r.mark.At, Text: strings.TrimSpace(r.text())}
	case agentMessage, proposedPlan:
		return wake.Entry{Kind: wake.EntryAnswer, At: r.mark.At, Text: strings.TrimSpace(r.text() + r.body.Get("text").Str)}
	}
	_, tool, subject := r.toolUse()
	return wake.Entry{Kind: wake.EntryToolCall, At: r.mark.At, Tool: tool, Text: subject}
}
