package claude

import (
	"cmp"
	"iter"
	"slices"
	"strings"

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

func backward(path string, reach int64) iter.Seq2[int64, []byte] {
	return transcript.Backward(path, reach, "message")
}

func (events) Turn(path string) transcript.Turn { return readTurn(backward(path, maxTurn)) }

func (events) Denied(path string, offset int64, reason string) bool {
	for at, line := range backward(path, maxTurn) {
		if at < offset {
			break
		}
		if r, ok := parse(line); ok && slices.ContainsFunc(r.blocks(), func(b block) bool {
			return b.failed && strings.Contains(b.text, strings.TrimSpace(reason))
		}) {
			return true
		}
	}
	return false
}

// Interruption finds the record that Esc leaves.
func (events) Interruption(path string) (transcript.Mark, bool) {
	for offset, line := range backward(path, maxLookBack) {
		if r, ok := parse(line); ok && r.kind != "system" {
			return r.mark(offset), r.kind == "user" && isInterruption(textOf(r.blocks()))
		}
	}
	return transcript.Mark{}, false
}

func isInterruption(text string) bool { return strings.HasPrefix(text, "[Request interrupted by user") }

func readTurn(lines iter.Seq2[int64, []byte]) transcript.Turn {
	s := scan{results: map[string]result{}}
	for offset, line := range lines {
		if r, ok := parse(line); ok {
			s.take(r, r.mark(offset))
		} else if r.kind == "user" && !r.sidechain && len(s.texts) > 0 {
			s.pastText = true // it is damaged, and may have been the prompt
		}
		if s.begun && (s.ContextTokens > 0 || s.compacted || s.Prompt.Offset-offset > maxLookBack) {
			break
		}
	}
	slices.Reverse(s.texts)
	s.Text = plain.Clip(strings.TrimSpace(strings.Join(s.texts, "\n\n")), transcript.MaxText)
	if s.begun && !s.Prompt.At.IsZero() {
		s.Activity.DurationMS = max(s.Last.At.Sub(s.Prompt.At).Milliseconds(), 0)
	}
	return s.Turn
}

// scan builds a Turn from records that come newest first.
type scan struct {
	transcript.Turn
	texts []string
	// results waits for the calls that they belong to.
	results map[string]result

	seenRecord, seenCall, pastText, begun, compacted bool
}

type result struct{ failed, created bool }

func (s *scan) take(r record, mark transcript.Mark) {
	if r.kind == "system" {
		s.compacted = s.compacted || r.subtype == "compact_boundary"
		return
	}
	if r.kind == "assistant" && s.ContextTokens == 0 && !s.compacted {
		s.ContextTokens = r.contextTokens()
	}
	if s.begun {
		return
	}
	newest := !s.seenRecord
	if newest {
		s.Last, s.seenRecord = mark, true
	}
	if r.kind == "assistant" {
		s.assistant(r, newest)
	} else {
		s.user(r, mark, newest)
	}
}

func (s *scan) assistant(r record, newest bool) {
	if r.fromClient {
		if newest {
			text := textOf(r.blocks())
			s.Failure, s.texts, s.Final = errorStatus(r.apiError, text), []string{text}, true
			if s.Failure == wake.StatusLimitReached {
				s.ResetsAt = cmp.Or(r.resetsAt, limitReset(text, r.at))
			}
		}
		s.pastText = true
		return
	}
	for _, b := range slices.Backward(r.blocks()) {
		switch {
		case b.kind == "tool_use":
			s.call(b)
		case b.kind == "text" && !s.pastText && strings.TrimSpace(b.text) != "":
			s.Final = !s.seenCall
			s.texts = append(s.texts, b.text)
			s.pastText = len(s.texts) > 1000
		}
	}
}

func (s *scan) call(b block) {
	outcome, answered := s.results[b.call]
	delete(s.results, b.call)
	if !s.seenCall && !answered && len(s.texts) == 0 {
		s.Unanswered = KindOf(b.tool).Prompt()
	}
	s.seenCall, s.pastText = true, s.pastText || len(s.texts) > 0
	s.Changed = KindOf(b.tool).Count(&s.Activity, outcome.created, outcome.failed) || s.Changed
}

func (s *scan) user(r record, mark transcript.Mark, newest bool) {
	s.pastText = true
	if r.promptID != "" && !slices.Contains(s.IDs, r.promptID) {
		s.IDs = append(s.IDs, r.promptID)
	}
	blocks, isResult := r.blocks(), r.isResult
	for _, b := range blocks {
		if b.kind == "tool_result" {
			s.results[b.call], isResult = result{b.failed, r.created}, true
		}
	}
	text := textOf(blocks)
	if endsThisTurn := newest && isInterruption(text); !isResult && !r.meta && !endsThisTurn {
		s.Prompt, s.PromptText, s.begun = mark, text, true
	}
}
