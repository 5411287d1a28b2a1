package program

import (
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/pane"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// NoTranscripts is the Transcripts of a program that writes none.
type NoTranscripts struct{}

// Turn is always empty.
func (NoTranscripts) Turn(string) transcript.Turn { return transcript.Turn{} }

// Interruption finds none.
func (NoTranscripts) Interruption(string) (transcript.Mark, bool) { return transcript.Mark{}, false }

// Denied finds no denial.
func (NoTranscripts) Denied(string, int64, string) bool { return false }

// Pending does not know.
func (NoTranscripts) Pending(string) (Pending, bool) { return Pending{}, false }

// Conversation has no entries.
func (NoTranscripts) Conversation(string, int64, int64) iter.Seq[wake.Entry] {
	return func(func(wake.Entry) bool) {}
}

// PlainTerminal is the Terminal of a program whose screen is not understood. Wakes get its text, and nothing is typed.
type PlainTerminal struct{}

// Read finds no input box and no dialog.
func (PlainTerminal) Read(pane.Capture) Screen { return Screen{ContextPercent: -1} }

// Lines is every row that is not blank.
func (PlainTerminal) Lines(capture pane.Capture) []string {
	return slices.DeleteFunc(plain.Rows(capture.Styled), func(row string) bool { return row == "" })
}

// Habits has none.
func (PlainTerminal) Habits() Habits { return Habits{} }

// Padded adds nothing.
func (PlainTerminal) Padded(text string) string { return text }

// DraftIs knows of no placeholders.
func (PlainTerminal) DraftIs(screen Screen, text string) bool { return screen.DraftSpells(text) }

// DraftWasSent is false.
func (PlainTerminal) DraftWasSent(Screen, []string) bool { return false }

// unknownEvents stands in for a program that is not listed.
type unknownEvents struct{ NoTranscripts }

func (unknownEvents) Read(io.Reader) (*Event, error) {
	return nil, errors.New("--program names a program that this release does not know")
}
func (unknownEvents) Client(*Event) Client     { return Client{} }
func (unknownEvents) IsClient(proc.Info) bool  { return false }
func (unknownEvents) SessionFromEnv() string   { return "" }
func (unknownEvents) OwnsVariable(string) bool { return false }
