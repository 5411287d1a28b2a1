package fleet

import (
	"errors"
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

func (r Reply) String() string {
	return strings.TrimSpace(string(r.Decision) + " " + r.Reason + strings.Join(r.Replies, " | "))
}

var (
	// ErrUnconfirmed marks an answer or a send that went out, but was not seen to arrive.
	ErrUnconfirmed = errors.New("unconfirmed")
	// ErrSettled marks an answer to a prompt that is no longer open.
	ErrSettled = errors.New("already settled")
)
