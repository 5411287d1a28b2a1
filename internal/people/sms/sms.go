// Package sms is what Twilio and tocsin share: the account behind the `sms` commands,
// the kinds of text, and the switch for each agent.
package sms

import (
	"context"
	"errors"
	"regexp"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/wake"
)

// Account is an SMS destination as the commands see it. They work without the relay.
type Account interface {
	// Login texts a code to phone, and Pair confirms it.
	Login(ctx context.Context, phone string) error
	Pair(ctx context.Context, code string) error
	Logout(ctx context.Context) error
	// Start and Stop switch texting for one agent.
	Start(ctx context.Context, agent fleet.Agent, description string) error
	Stop(ctx context.Context, agent fleet.Agent) error
	Status(ctx context.Context) (Status, error)
	Switches() Switches
}

// Status is `sms status`. It holds no token, and only the end of the phone number.
type Status struct {
	Destination string `json:"destination"`
	Type        string `json:"type"`
	Paired      bool   `json:"paired"`
	PhoneEnding string `json:"phone_ending,omitempty"`
	// AwaitingCode is true between login and pair.
	AwaitingCode bool      `json:"awaiting_code"`
	Expires      time.Time `json:"expires,omitzero"`
	// SentToday counts the last 24 hours. It and DailyCap are Twilio's.
	SentToday int `json:"sent_today"`
	DailyCap  int `json:"daily_cap,omitempty"`
	// Problem says why texts do not arrive, with the remedy.
	Problem string  `json:"problem,omitempty"`
	Agents  []Agent `json:"agents"`
}

// Agent says whether a living agent is texted about.
type Agent struct {
	Handle  string `json:"handle"`
	AgentID string `json:"agent_id"`
	Switch
}

// CodeLifetime is how long a pairing code is good.
const CodeLifetime = 10 * time.Minute

// Errors of both services.
var (
	ErrNotPaired error = remote.Refusal("no phone is paired; run `wakerelay sms login +NUMBER`")
	ErrNoLogin         = errors.New("no code is awaited, or it has expired; run `wakerelay sms login +NUMBER`")
)

var (
	e164       = regexp.MustCompile(`^\+[1-9]\d{6,14}$`)
	codeDigits = regexp.MustCompile(`^\d{6}$`)
)

// ValidPhone is true for a number in E.164.
func ValidPhone(phone string) bool { return e164.MatchString(phone) }

// ValidCode is true for what can be a pairing code.
func ValidCode(code string) bool { return codeDigits.MatchString(code) }

// Ending is as much of a number as may be shown.
func Ending(phone string) string { return phone[max(len(phone)-2, 0):] }

// Kind groups wakes for the cooldown. The first three are tocsin's event types.
type Kind string

// The kinds.
const (
	Done    Kind = "done"
	Waiting Kind = "waiting"
	Error   Kind = "error"
	// Notice is a message that was written for a person.
	Notice Kind = "notice"
	// Other is texted only when a filter of the destination names it.
	Other Kind = "other"
)

// KindOf groups a wake. The relay routes only those tool failures that block.
func KindOf(w wake.Wake) Kind {
	switch w.Status {
	case wake.StatusTaskComplete, wake.StatusReviewComplete:
		return Done
	case wake.StatusQuestion, wake.StatusPlanReady, wake.StatusPermission, wake.StatusAttention, wake.StatusStalled, wake.StatusLooping, wake.StatusStartupBlocked:
		return Waiting
	case wake.StatusAPIError, wake.StatusAPIOverloaded, wake.StatusLimitReached, wake.StatusToolFailure, wake.StatusSessionLost, wake.StatusHostLost:
		return Error
	case wake.StatusNotice:
		return Notice
	}
	return Other
}
