// Package twilio texts wakes to one paired phone through the user's Twilio account, and reads its replies.
package twilio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/internal/people/sms"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	defaultCooldown = 30 * time.Minute
	defaultDailyCap = 30
	// listingDelay is how long an unanswered request gets to show in Twilio's list.
	listingDelay = 20 * time.Second
	// clockSkew is allowed between Twilio's dates and ours.
	clockSkew = 10 * time.Minute
)

// account is a twilio destination.
type account struct {
	delivery.Setup
	*config
	composer remote.Composer
	switches sms.Switches
	offers   remote.Offers
	pairing  remote.Store[pairing]
	ledger   remote.Store[ledger]
	inbox    remote.Store[inbox]
}

func newAccount(s delivery.Setup) *account {
	c := s.Keys.(*config)
	composer := remote.NewComposer(s, c.Detail, c.Answers)
	composer.Terse = true
	return &account{
		s, c, composer, sms.NewSwitches(s, c.Keys), remote.NewOffers(s, newReplyCode),
		remote.NewStore[pairing](s, "pairing"), remote.NewStore[ledger](s, "ledger"), remote.NewStore[inbox](s, "inbox"),
	}
}

// Switches implements sms.Account.
func (a *account) Switches() sms.Switches { return a.switches }

// Traits implements delivery.Destination.
func (*account) Traits() delivery.Traits {
	return delivery.Traits{People: true, Concurrency: 1, Timeout: remote.Timeout}
}

// Decline implements delivery.Chooser.
func (a *account) Decline(w wake.Wake) string {
	if _, err := a.phone(); errors.Is(err, sms.ErrNotPaired) {
		return err.Error()
	}
	return a.switches.Decline(w)
}

func (a *account) dailyCap() int {
	if a.DailyCap == nil {
		return defaultDailyCap
	}
	return *a.DailyCap
}

func (a *account) cooldown() time.Duration {
	if a.Cooldown == nil {
		return defaultCooldown
	}
	return a.Cooldown.Duration
}

// Deliver implements delivery.Destination.
func (a *account) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	phone, err := a.phone()
	if err != nil {
		return remote.Verdict(err)
	}
	twilio, err := a.api(ctx)
	if err != nil {
		return remote.Verdict(err)
	}
	sent, err := a.resolveDoubts(twilio, phone)
	if err == nil && !m.Test {
		var settled *delivery.Result
		if m, settled = a.narrow(m, sent); settled != nil {
			return *settled
		}
	}
	if err == nil {
		err = a.text(twilio, phone, m)
	}
	result := remote.Verdict(err)
	if result.Halt {
		result.Detail += fmt.Sprintf(", then run `wakerelay test %s`", a.Name)
		a.record(func(l *ledger) { l.Problem = result.Detail })
	}
	return result
}

// narrow keeps the wakes that are due a text. With none, it has the result.
func (a *account) narrow(m delivery.Message, sent ledger) (delivery.Message, *delivery.Result) {
	var due []wake.Wake
	none := delivery.Result{Outcome: delivery.Skipped}
	for _, w := range append(slices.Clone(m.Earlier), m.Wake) {
		if sent.texted(w) {
			none = delivery.Result{Outcome: delivery.Done}
		} else if reason := cmp.Or(a.switches.Decline(w), sent.cooling(w, a.cooldown())); reason == "" {
			due = append(due, w)
		} else if none.Outcome == delivery.Skipped {
			none.Detail = reason
		}
	}
	if len(due) == 0 {
		return m, &none
	}
	if limit := a.dailyCap(); limit > 0 && len(sent.since(day)) >= limit {
		return m, &delivery.Result{Outcome: delivery.Skipped, Detail: fmt.Sprintf("the daily_cap of %d texts is reached", limit)}
	}
	m.Earlier, m.Wake = due[:len(due)-1], due[len(due)-1]
	return m, nil
}

// resolveDoubts asks Twilio which of the unanswered tries made a text, because it has no idempotency key.
func (a *account) resolveDoubts(twilio api, phone string) (ledger, error) {
	sent, err := a.ledger.Read()
	if err != nil || !slices.ContainsFunc(sent.Texts, entry.inDoubt) {
		return sent, err
	}
	listed, err := twilio.sentTo(phone)
	if err != nil {
		return sent, err
	}
	err = a.ledger.Update(func(l *ledger) error {
		for i, doubt := range l.Texts {
			if !doubt.inDoubt() {
				continue
			}
			at := slices.IndexFunc(listed, func(t text) bool {
				// A trial account puts its own words in front.
				return strings.HasSuffix(t.body, doubt.Body) && t.created.After(doubt.At.Add(-clockSkew)) &&
					!slices.ContainsFunc(l.Texts, func(e entry) bool { return e.SID == t.sid })
			})
			if at >= 0 {
				l.Texts[i] = entry{At: doubt.At, About: doubt.About, SID: listed[at].sid}
			} else if doubt.InFlight && time.Since(doubt.At).Abs() < listingDelay {
				return &remote.Failure{Result: delivery.Result{Outcome: delivery.Waiting, Detail: "checking whether the last try made a text"}}
			}
		}
		l.Texts = slices.DeleteFunc(l.Texts, entry.inDoubt)
		sent = *l
		return nil
	})
	return sent, err
}

func (a *account) text(twilio api, phone string, m delivery.Message) error {
	body, err := a.compose(m)
	if err != nil {
		return err
	}
	try := entry{At: time.Now(), Body: body, InFlight: true}
	if !m.Test {
		for _, w := range append(slices.Clone(m.Earlier), m.Wake) {
			try.About = append(try.About, subject{w.DeliveryKey(), w.Session.Handle, sms.KindOf(w)})
		}
	}
	if err := a.ledger.Set(func(l *ledger) { l.Texts = append(l.since(day), try) }); err != nil {
		return err
	}
	sid, err := twilio.send(phone, body)
	failure, _ := errors.AsType[*remote.Failure](err)
	a.record(func(l *ledger) {
		switch at := slices.IndexFunc(l.Texts, func(e entry) bool { return e.At.Equal(try.At) }); {
		case at < 0:
		case failure == nil:
			l.Texts[at], l.Problem = entry{At: try.At, About: try.About, SID: sid}, ""
		case failure.Unsent:
			l.Texts = slices.Delete(l.Texts, at, at+1)
		default:
			l.Texts[at].InFlight = failure.Status == 0
		}
	})
	return err
}

// record is for a change that must not alter the verdict: an entry left in doubt is resolved later.
func (a *account) record(change func(*ledger)) {
	if err := a.ledger.Set(change); err != nil {
		a.Log.Printf("%s: %v", a.Name, err)
	}
}

func (a *account) compose(m delivery.Message) (string, error) {
	m.Wake.Session.Label = a.switches.Name(m.Wake.Session)
	card := a.composer.Compose(m)
	card.Heading = simplify(card.Heading)
	if !card.Allows() {
		card.Body = simplify(card.Body)
	}
	card = card.Fit(func(card remote.Card) bool {
		return fitsSegments(card.Text()+replyHint(a.offers.Draft(card)), cmp.Or(a.MaxSegments, 2))
	})
	offer, err := a.offers.Make(m.Wake.ID, card)
	return card.Text() + replyHint(offer), err
}
