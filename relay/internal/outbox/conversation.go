package outbox

import (
	"slices"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/journal"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/internal/text/secrets"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// The bounds of a conversation delta. Sizes are in bytes.
const (
	largestConversation = 32 << 10
	mostEntries         = 200
	longestText         = 4 << 10
	longestCall         = 500
	// mostMarks is how many wakes back the agent's earlier transcripts are looked for.
	mostMarks = 200
)

// passage is the part of an agent's transcripts that one wake tells a destination.
// It follows from the journal alone, so it is the same on a retry and after a restart.
type passage struct {
	// told is the wake that the destination had last, and is zero before its first.
	told journal.Mark
	// marks are those of the later wakes, up to this one. There are none if this one has no mark.
	marks []journal.Mark
}

// addPassage notes what the attempt's next wake is to tell, if its destination asks for that. It needs the lock.
func (o *Outbox) addPassage(t *attempt, entry *journal.Entry) {
	if config := t.instance.config; !config.Conversation || config.Format == registry.FormatBrief {
		return
	}
	var p passage
	if origin, handle := entry.Origin, entry.Wake.Session.Handle; origin != nil && origin.TranscriptEnd > 0 {
		var err error
		p.told, err = o.state.Journal.LastSentMark(t.instance.name, handle, entry.Seq)
		o.state.Journal.Fail(err)
		for i, earlier := range t.passages { // What one message merges is not told twice.
			if last := len(earlier.marks) - 1; last >= 0 && t.jobs[i].Handle == handle && earlier.marks[last].Seq > p.told.Seq {
				p.told = earlier.marks[last]
			}
		}
		p.marks, err = o.state.Journal.MarksBetween(handle, p.told.Seq, entry.Seq, mostMarks)
		o.state.Journal.Fail(err)
		p.marks = append(p.marks, journal.Mark{Seq: entry.Seq, At: entry.Wake.Timestamp, Transcript: origin.Transcript, End: origin.TranscriptEnd})
	}
	t.passages = append(t.passages, p)
}

// addConversations reads transcripts, so it must not hold the lock.
func (o *Outbox) addConversations(m *delivery.Message, passages []passage) {
	m.Earlier = slices.Clone(m.Earlier)
	for i, p := range passages {
		w := &m.Wake
		if i < len(m.Earlier) {
			w = &m.Earlier[i]
		}
		w.Conversation = p.read(o.state.Programs.For(w.Session.Program).Events)
	}
}

// read keeps the newest entries that fit.
func (p passage) read(transcripts program.Transcripts) *wake.Conversation {
	conversation := &wake.Conversation{Entries: []wake.Entry{}, Truncated: len(p.marks) > mostMarks}
	defer func() { slices.Reverse(conversation.Entries) }()
	room := largestConversation
	for _, part := range slices.Backward(p.spans()) {
		for entry := range transcripts.Conversation(part.transcript, part.from, part.to) {
			if part.transcript != p.told.Transcript && !entry.At.IsZero() && entry.At.Before(p.told.At) {
				break // This is the history of a conversation that the agent has resumed.
			}
			cut := shorten(&entry)
			if room -= len(entry.Tool) + len(entry.Text); room < 0 || len(conversation.Entries) == mostEntries {
				conversation.Truncated = true
				return conversation
			}
			conversation.Entries, conversation.Truncated = append(conversation.Entries, entry), conversation.Truncated || cut
		}
	}
	return conversation
}

// span is the records of one transcript that begin between two offsets.
type span struct {
	transcript string
	from, to   int64
}

// spans has one for each time that the agent went on in another transcript, as it does after /clear.
func (p passage) spans() (spans []span) {
	covered := map[string]int64{p.told.Transcript: p.told.End}
	for _, mark := range p.marks {
		if len(spans) == 0 || mark.Transcript != spans[len(spans)-1].transcript {
			spans = append(spans, span{transcript: mark.Transcript, from: covered[mark.Transcript]})
		}
		spans[len(spans)-1].to, covered[mark.Transcript] = mark.End, mark.End
	}
	return spans
}

// shorten masks a text that it cuts, because no later mask would know half a secret.
func shorten(entry *wake.Entry) (cut bool) {
	limit := longestText
	if entry.Kind == wake.EntryToolCall {
		limit = longestCall
	}
	if len(entry.Text) <= limit {
		return false
	}
	entry.Text = plain.Clip(secrets.Mask(entry.Text), limit)
	return true
}
