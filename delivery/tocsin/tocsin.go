// Package tocsin reports agents to a tocsin server, which words and limits the texts itself.
package tocsin

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/internal/people/sms"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

const maxText = 500

// account is a tocsin destination. Its calls are made under the lock of its state,
// so that the CLI and the relay never give one agent two sessions.
type account struct {
	delivery.Setup
	*config
	composer remote.Composer
	switches sms.Switches
	store    remote.Store[state]
}

func newAccount(s delivery.Setup) *account {
	c := s.Keys.(*config)
	composer := remote.NewComposer(s, c.Detail, false)
	composer.Terse = true
	return &account{s, c, composer, sms.NewSwitches(s, c.Keys), remote.NewStore[state](s, "tocsin")}
}

// Switches implements sms.Account.
func (a *account) Switches() sms.Switches { return a.switches }

// Traits implements delivery.Destination.
func (*account) Traits() delivery.Traits {
	return delivery.Traits{People: true, Concurrency: 1, Timeout: remote.Timeout}
}

// Decline implements delivery.Chooser.
func (a *account) Decline(w wake.Wake) string {
	if s, err := a.store.Read(); err == nil && s.login() == nil {
		return s.loggedOut().Error()
	}
	return a.switches.Decline(w)
}

// Deliver implements delivery.Destination. The server takes no digest, so a backlog becomes
// the newest event of each kind for each agent.
func (a *account) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	type topic struct {
		handle string
		kind   sms.Kind
	}
	var due []wake.Wake
	var reason string
	seen := map[topic]bool{}
	for _, w := range slices.Backward(append(slices.Clone(m.Earlier), m.Wake)) {
		about := topic{w.Session.Handle, sms.KindOf(w)}
		if reason = a.switches.Decline(w); (reason == "" || m.Test) && !seen[about] {
			due, seen[about] = append(due, w), true
		}
	}
	if len(due) == 0 {
		return delivery.Result{Outcome: delivery.Skipped, Detail: reason}
	}
	return remote.Verdict(a.store.Update(func(s *state) error {
		for _, w := range slices.Backward(due) {
			if err := a.report(ctx, s, w.Session, a.event(delivery.Message{Wake: w, Origin: m.Origin})); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (a *account) report(ctx context.Context, s *state, agent wake.Session, event eventRequest) (err error) {
	// The second round is for a session that the server had forgotten.
	for range 2 {
		if err := a.start(ctx, s, agent); err != nil {
			return err
		}
		if err = a.tell(ctx, s, agent.Handle, "events", remote.JSON(event)); remote.StatusOf(err) != http.StatusNotFound {
			break
		}
	}
	return err
}

func (a *account) event(m delivery.Message) eventRequest {
	card, w := a.composer.Compose(m), remote.Outgoing(m.Wake, a.Detail)
	text := plain.Clip(cmp.Or(card.Body, card.Heading), maxText)
	event := eventRequest{string(sms.KindOf(w)), stamp(w.Timestamp), eventDetails{SessionID: m.Wake.Session.SessionID}}
	switch details := &event.Details; sms.KindOf(w) {
	case sms.Done:
		details.Message = text
	case sms.Error:
		details.ToolName, details.Error, details.Cwd = "unknown", text, w.Session.Cwd
		if w.Tool != nil {
			details.ToolName = w.Tool.Name
		}
	default:
		event.Type = string(sms.Waiting)
		details.Message, details.Title = text, card.Heading
		details.NotificationType, details.Source = "idle_prompt", "notification_hook"
	}
	return event
}
