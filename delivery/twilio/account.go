package twilio

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/internal/people/sms"
)

const (
	maxTries  = 5
	maxLogins = 5
)

type pairing struct {
	Phone   string `json:"phone,omitempty"`
	Pending *login `json:"pending,omitempty"`
	// Logins are the times of the latest, which limit new codes and so new tries.
	Logins []time.Time `json:"logins,omitempty"`
}

type login struct {
	Phone   string    `json:"phone"`
	Code    string    `json:"code"`
	Expires time.Time `json:"expires"`
	Tries   int       `json:"tries"`
}

func (p pairing) awaitingCode() bool { return p.Pending != nil && time.Now().Before(p.Pending.Expires) }

func (a *account) phone() (string, error) {
	paired, err := a.pairing.Read()
	if err == nil && paired.Phone == "" {
		err = sms.ErrNotPaired
	}
	return paired.Phone, err
}

// randomText picks one character from each alphabet.
func randomText(alphabets ...string) string {
	var text []byte
	for _, alphabet := range alphabets {
		at, _ := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet)))) // rand.Reader never fails
		text = append(text, alphabet[at.Int64()])
	}
	return string(text)
}

// Login implements sms.Account. A phone that is already paired stays so until the new one is.
func (a *account) Login(ctx context.Context, phone string) error {
	twilio, err := a.api(ctx)
	if err != nil {
		return err
	}
	code := randomText(slices.Repeat([]string{"0123456789"}, 6)...)
	return a.pairing.Update(func(p *pairing) error {
		p.Logins = slices.DeleteFunc(p.Logins, func(at time.Time) bool { return time.Since(at) > sms.CodeLifetime })
		if len(p.Logins) >= maxLogins {
			return fmt.Errorf("%d codes were texted in the last 10 minutes; try again later", maxLogins)
		}
		_, err := twilio.send(phone, "Your wakerelay pairing code is "+code+". It is good for 10 minutes.")
		if failure, failed := errors.AsType[*remote.Failure](err); !failed || !failure.Unsent {
			p.Logins = append(p.Logins, time.Now())
			p.Pending = &login{Phone: phone, Code: code, Expires: time.Now().Add(sms.CodeLifetime)}
		}
		return err
	})
}

// Pair implements sms.Account.
func (a *account) Pair(_ context.Context, code string) error {
	err := a.pairing.Update(func(p *pairing) error {
		if !p.awaitingCode() {
			p.Pending = nil
			return sms.ErrNoLogin
		}
		if code == p.Pending.Code {
			p.Phone, p.Pending = p.Pending.Phone, nil
			return nil
		}
		if p.Pending.Tries++; p.Pending.Tries < maxTries {
			return fmt.Errorf("that is not the code; tries left: %d", maxTries-p.Pending.Tries)
		}
		p.Pending = nil
		return errors.New("that is not the code, and it was the last try; run `wakerelay sms login +NUMBER` for a new one")
	})
	if err != nil {
		return err
	}
	return a.forgetPhone()
}

// Logout implements sms.Account.
func (a *account) Logout(context.Context) error {
	return errors.Join(a.pairing.Set(func(p *pairing) { p.Phone, p.Pending = "", nil }), a.forgetPhone())
}

// forgetPhone ends what belonged to the phone that was paired before.
func (a *account) forgetPhone() error {
	return errors.Join(a.closeOffers(), a.ledger.Set(func(l *ledger) { l.Problem = "" }))
}

func (a *account) closeOffers() error {
	return a.offers.Change(func(offer *remote.Offer) { offer.Closed = true })
}

// Start implements sms.Account.
func (a *account) Start(_ context.Context, agent fleet.Agent, description string) error {
	if _, err := a.phone(); err != nil {
		return err
	}
	return a.switches.Set(agent.Handle, true, description)
}

// Stop implements sms.Account.
func (a *account) Stop(_ context.Context, agent fleet.Agent) error {
	return a.switches.Set(agent.Handle, false, "")
}

// Status implements sms.Account.
func (a *account) Status(ctx context.Context) (sms.Status, error) {
	paired, pairingErr := a.pairing.Read()
	sent, ledgerErr := a.ledger.Read()
	status := sms.Status{
		Paired: paired.Phone != "", PhoneEnding: sms.Ending(paired.Phone), AwaitingCode: paired.awaitingCode(),
		SentToday: len(sent.since(day)), DailyCap: a.dailyCap(), Problem: sent.Problem,
	}
	if status.Problem == "" && status.DailyCap > 0 && status.SentToday >= status.DailyCap {
		status.Problem = "the daily_cap is reached; alerts are skipped until older texts are a day old"
	}
	if status.Problem == "" && status.Paired && status.SentToday > 0 {
		status.Problem = a.lastTextLost(ctx, paired.Phone)
	}
	return status, cmp.Or(pairingErr, ledgerErr)
}

// lastTextLost reports what Twilio learns only after it has accepted a text, such as a carrier's filter.
func (a *account) lastTextLost(ctx context.Context, phone string) string {
	twilio, err := a.api(ctx)
	if err != nil {
		return ""
	}
	if texts, _ := twilio.sentTo(phone); len(texts) > 0 && (texts[0].status == "failed" || texts[0].status == "undelivered") {
		return fmt.Sprintf("the last text did not reach the phone; look up Twilio error %d", texts[0].errorCode)
	}
	return ""
}
