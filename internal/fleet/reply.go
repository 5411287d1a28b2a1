package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Decision is the kind of a Reply.
type Decision string

// The decisions, named as the flags of `answer`.
const (
	Allow   Decision = "allow"
	Always  Decision = "always"
	Deny    Decision = "deny"
	Respond Decision = "reply"
)

// Reply is an answer to one prompt.
type Reply struct {
	Decision Decision `json:"decision"`
	// Reason goes to the model with a Deny.
	Reason string `json:"reason,omitempty"`
	// Replies has one entry per question: numbers such as "1,3", a label, or free text.
	Replies []string `json:"replies,omitempty"`
}

// Equal is true for the same answer, whoever gave it.
func (r Reply) Equal(other Reply) bool {
	return r.Decision == other.Decision && r.Reason == other.Reason && slices.Equal(r.Replies, other.Replies)
}

func (r Reply) String() string {
	return strings.TrimSpace(string(r.Decision) + " " + r.Reason + strings.Join(r.Replies, " | "))
}

var (
	// ErrUnconfirmed marks an answer or a send that went out, but was not seen to arrive.
	ErrUnconfirmed = errors.New("unconfirmed")
	// ErrInterrupted is ErrUnconfirmed only because a relay left or a link failed, so that asking again may tell more.
	ErrInterrupted = fmt.Errorf("%w", ErrUnconfirmed)
	// ErrSettled marks an answer to a prompt that is no longer open.
	ErrSettled = errors.New("already settled")
)
