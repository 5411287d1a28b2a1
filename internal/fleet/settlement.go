package fleet

import (
	"cmp"
	"time"

	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

// Settlement says who or what dealt with a wake.
type Settlement struct {
	By string    `json:"by"`
	At time.Time `json:"at"`
	// Reply is the answer, if it went through wakerelay. Ended is what an event showed of one that was given at the keyboard.
	Reply *Reply    `json:"reply,omitempty"`
	Ended spool.How `json:"ended,omitempty"`
	Note  string    `json:"note,omitempty"`
	// AnswerID is set once the agent is known to have this answer. Its sender recognises it by that.
	AnswerID string `json:"answer_id,omitempty"`
	// Failure is the error of a send that went wrong after its first key.
	Failure string `json:"failure,omitempty"`
}

// Outcome is what became of a prompt.
type Outcome string

// The outcomes. A prompt that ended with its agent, or of which nothing more is known, has none.
const (
	Allowed  Outcome = "allowed"
	Denied   Outcome = "denied"
	Answered Outcome = "answered"
)

var keyboardEndings = map[string]spool.How{"the keyboard (answered)": spool.Ran, "the keyboard (dismissed)": spool.Dismissed}

// Outcome reads the settlement of a prompt of this kind.
func (s Settlement) Outcome(kind wake.PromptKind) Outcome {
	// Earlier releases told how a prompt ended at the keyboard only in these words.
	s.Ended = cmp.Or(s.Ended, keyboardEndings[s.By])
	switch {
	case s.Reply != nil && s.Reply.Decision == Deny, s.Reply == nil && (s.Ended == spool.Dismissed || s.Ended == spool.Passed):
		return Denied
	case s.Reply == nil && s.Ended != spool.Ran:
		return ""
	case kind == wake.PromptQuestion:
		return Answered
	}
	return Allowed
}
