package wake

import (
	"strings"
	"time"
)

// Conversation is what was said and done since a destination's last wake about the agent.
type Conversation struct {
	// Entries are in order, oldest first.
	Entries []Entry `json:"entries"`
	// Truncated is true when older entries, or the end of a long one, were left out.
	Truncated bool `json:"truncated,omitempty"`
}

// Entry is one prompt, answer or tool call of a Conversation.
type Entry struct {
	Kind EntryKind `json:"kind"`
	At   time.Time `json:"at,omitzero"`
	// Tool is the name of the tool that was called. Text is then its command, its file or else all of its input.
	Tool string `json:"tool,omitempty"`
	Text string `json:"text"`
}

// EntryKind says who an Entry comes from.
type EntryKind string

// The kinds of entry.
const (
	EntryPrompt   EntryKind = "prompt"
	EntryAnswer   EntryKind = "answer"
	EntryToolCall EntryKind = "tool_call"
)

// lines indents all but the first line of an entry, so that its text cannot pass for another entry.
func (c *Conversation) lines() (lines []string) {
	if c.Truncated {
		lines = append(lines, "(cut to the size limit)")
	}
	for _, entry := range c.Entries {
		text := Printable(entry.Text)
		if entry.Kind == EntryToolCall {
			text = SpelledOut(entry.Tool + " " + entry.Text)
		}
		lines = append(lines, string(entry.Kind)+": "+strings.ReplaceAll(text, "\n", "\n  "))
	}
	return lines
}
