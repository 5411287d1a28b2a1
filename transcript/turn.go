// Package transcript reads the current turn of a Claude Code transcript, backwards from the end of the file.
package transcript

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// MaxTurn is how far from the end a turn is followed, so that cost does not grow with the file.
const MaxTurn = 32 << 20

// maxLookBack is how far before the turn a token count is looked for.
const maxLookBack = 1 << 20

// Turn is what the file holds since the last prompt. The zero value is a turn with nothing written yet.
type Turn struct {
	Prompt Mark
	// PromptText is what began the turn.
	PromptText string
	// PromptIDs are the client's ids on the turn's user records; old versions write none.
	PromptIDs []string
	// Last is the newest user or assistant record.
	Last Mark

	// Text is what the assistant wrote after the last tool result. Final is true when no tool call follows it.
	Text  string
	Final bool
	// APIError is set when the turn ends in a record that the client made itself; Text is then its message.
	APIError string
	// Unanswered is the last tool called, when it has no result yet.
	Unanswered string

	Activity wake.Activity
	// Changed is true when a tool that does more than read was called.
	Changed bool
	// ContextTokens is 0 when unknown.
	ContextTokens int
}

// Mark is the place of a record.
type Mark struct {
	ID     string
	Offset int64
	At     time.Time
}

// Read never fails: a file that is missing or unreadable has an empty turn.
func Read(path string) Turn {
	file, size, ok := open(path)
	if !ok {
		return Turn{}
	}
	defer file.Close()
	return defaultWindow.read(file, size)
}

// Size is 0 for a file that does not exist yet.
func Size(path string) int64 {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	return info.Size()
}

// open takes the size first, which also keeps it from blocking on a pipe.
func open(path string) (*os.File, int64, bool) {
	size := Size(path)
	if size == 0 {
		return nil, 0, false
	}
	file, err := os.Open(path)
	return file, size, err == nil
}

// Rejected is true when a tool call failed with reason in its result, at or after offset.
func Rejected(path string, offset int64, reason string) bool {
	file, size, ok := open(path)
	if !ok {
		return false
	}
	defer file.Close()
	for at, line := range defaultWindow.lines(file, max(size-MaxTurn, 0), size) {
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

// Interruption finds the mark that Esc leaves, if the file ends with one.
func Interruption(path string) (Mark, bool) {
	file, size, ok := open(path)
	if !ok {
		return Mark{}, false
	}
	defer file.Close()
	for offset, line := range defaultWindow.lines(file, max(size-maxLookBack, 0), size) {
		if r, ok := parse(line); ok && r.kind != "system" {
			return Mark{r.id, offset, r.at}, r.kind == "user" && isInterruption(textOf(r.blocks()))
		}
	}
	return Mark{}, false
}

func isInterruption(text string) bool { return strings.HasPrefix(text, "[Request interrupted by user") }

func (w window) read(file io.ReaderAt, size int64) Turn {
	s := scan{results: map[string]result{}}
	for offset, line := range w.lines(file, max(size-MaxTurn, 0), size) {
		if r, ok := parse(line); ok {
			s.take(r, Mark{r.id, offset, r.at})
		} else if r.kind == "user" && !r.sidechain && len(s.texts) > 0 {
			s.pastText = true // it is damaged, and may have been the prompt
		}
		if s.begun && (s.ContextTokens > 0 || s.compacted || s.Prompt.Offset-offset > maxLookBack) {
			break
		}
	}
	slices.Reverse(s.texts)
	s.Text = plain.Clip(strings.TrimSpace(strings.Join(s.texts, "\n\n")), MaxText)
	if s.begun && !s.Prompt.At.IsZero() {
		s.Activity.DurationMS = max(s.Last.At.Sub(s.Prompt.At).Milliseconds(), 0)
	}
	return s.Turn
}

// scan builds a Turn from records that come newest first.
type scan struct {
	Turn
	texts []string
	// results waits for the calls that they belong to.
	results map[string]result

	seenRecord, seenCall, pastText, begun, compacted bool
}

type result struct{ failed, created bool }

func (s *scan) take(r record, mark Mark) {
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
			s.APIError, s.texts, s.Final = cmp.Or(r.apiError, "unknown"), []string{textOf(r.blocks())}, true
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
		s.Unanswered = b.tool
	}
	s.seenCall, s.pastText = true, s.pastText || len(s.texts) > 0
	s.Changed = Count(&s.Activity, b.tool, outcome.created, outcome.failed) || s.Changed
}

func (s *scan) user(r record, mark Mark, newest bool) {
	s.pastText = true
	if r.promptID != "" && !slices.Contains(s.PromptIDs, r.promptID) {
		s.PromptIDs = append(s.PromptIDs, r.promptID)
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

// Count adds one call to activity, and says whether the tool does more than read.
func Count(activity *wake.Activity, tool string, created, failed bool) (changes bool) {
	activity.Tools++
	switch tool {
	case "Read", "Grep", "Glob", "LS", "NotebookRead", "WebFetch", "WebSearch", "LSP":
		activity.Reads++
		return false
	case "TodoWrite", "ToolSearch":
		return false
	case "Bash", "PowerShell":
		activity.Commands++
	case "Write", "Edit", "MultiEdit", "NotebookEdit":
		if created {
			activity.NewFiles++
		} else if !failed {
			activity.Edits++
		}
	}
	return true
}
