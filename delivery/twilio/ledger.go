package twilio

import (
	"fmt"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/people/sms"
	"github.com/wakerelay/wakerelay/wake"
)

const day = 24 * time.Hour

// ledger is the alerts of the last day, for the cooldown, the cap and the check against texting twice.
type ledger struct {
	Texts []entry `json:"texts"`
	// Problem is the lasting refusal of the last try.
	Problem string `json:"problem,omitempty"`
}

// entry is one text. It is written before the try, and is in doubt while it has a Body.
type entry struct {
	At    time.Time `json:"at"`
	About []subject `json:"about"`
	SID   string    `json:"sid,omitempty"`
	Body  string    `json:"body,omitempty"`
	// InFlight is true until Twilio has answered: it may still be working on the request.
	InFlight bool `json:"in_flight,omitempty"`
}

// subject is a wake that a text stood for.
type subject struct {
	WakeID string   `json:"wake_id"`
	Handle string   `json:"handle"`
	Kind   sms.Kind `json:"kind"`
}

func (e entry) inDoubt() bool { return e.Body != "" }

func (l ledger) since(span time.Duration) []entry {
	return slices.DeleteFunc(slices.Clone(l.Texts), func(e entry) bool { return time.Since(e.At) >= span })
}

func mention(entries []entry, match func(subject) bool) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return slices.ContainsFunc(e.About, match) })
}

func (l ledger) texted(w wake.Wake) bool {
	return mention(l.Texts, func(s subject) bool { return s.WakeID == w.DeliveryKey() })
}

// cooling says why it is too soon for another text of the wake's kind, or nothing.
func (l ledger) cooling(w wake.Wake, cooldown time.Duration) (reason string) {
	kind := sms.KindOf(w)
	if gaveUp := w.Recovery != nil && !w.Recovery.InHand(); w.Prompt == nil && kind != sms.Notice && w.Reminder == 0 && !gaveUp &&
		mention(l.since(cooldown), func(s subject) bool { return s.Handle == w.Session.Handle && s.Kind == kind }) {
		return fmt.Sprintf("a %q text about this agent went out less than %s ago", kind, cooldown)
	}
	return ""
}
