// Package transcript reads a JSONL file backwards from its end, so that the cost does not grow with the file.
// It also defines Turn, which is what an agent's transcript says about its newest turn, whatever program wrote it.
package transcript

import (
	"os"
	"time"

	"github.com/wakerelay/wakerelay/wake"
)

// Turn is what the file holds since the last prompt. The zero value is a turn with nothing written yet.
type Turn struct {
	Prompt Mark
	// PromptText is what began the turn.
	PromptText string
	// IDs are the program's ids for this turn, if it writes any. A prompt that joins a running turn adds one.
	IDs []string
	// Last is the newest user or assistant record.
	Last Mark

	// Text is what the assistant wrote after the last tool result. Final is true when no tool call follows it.
	Text  string
	Final bool
	// Failure is set when an error of the model's API ended the turn. Text is then the error's message.
	Failure wake.Status
	// ResetsAt is when the usage limit that is the Failure resets. It is zero when unknown.
	ResetsAt time.Time
	// Unanswered is set when the turn ends in a question or a plan that has no answer yet.
	Unanswered wake.PromptKind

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

// Size is 0 for a file that does not exist yet.
func Size(path string) int64 {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	return info.Size()
}
