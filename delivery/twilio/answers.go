package twilio

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/remote"
)

const (
	defaultPollInterval = 5 * time.Second
	// idleFactor slows the polling while only late replies can come.
	idleFactor = 6
	// maxMisses is how many wrong codes in a day end all open codes: a sender's number can be forged.
	maxMisses = 10
	// maxOutcomes bounds the texts a day that tell an outcome, beyond one for each alert.
	maxOutcomes = 20
)

// answering is an account with answers = true.
type answering struct{ *account }

// inbox remembers the replies that were handled; Twilio's list has no cursor.
type inbox struct {
	Seen   []string    `json:"seen"`
	Misses []time.Time `json:"misses,omitempty"`
	Told   []time.Time `json:"told,omitempty"`
}

// newReplyCode alternates letters and digits, so it is never a word such as STOP, and avoids look-alikes.
func newReplyCode() string {
	const letters, digits = "ABCDEFGHJKLMNPQRSTUVWXYZ", "23456789"
	return randomText(letters, digits, letters, digits, letters)
}

var (
	replyCode  = regexp.MustCompile(`^[A-Z]\d[A-Z]\d[A-Z]$`)
	bareAnswer = regexp.MustCompile(`^(ALLOW|DENY|\d)$`)
)

func replyHint(offer *remote.Offer) string {
	switch {
	case offer == nil:
		return ""
	case offer.Questions > 0:
		return "\nReply: " + offer.Token + " <number>" + strings.Repeat("; <number>", offer.Questions-1)
	case offer.Allows():
		return fmt.Sprintf("\nReply: %s allow or %[1]s deny", offer.Token)
	}
	return "\nReply: " + offer.Token + " deny"
}

func (a answering) Withdraw(_ context.Context, wakeID string, _ fleet.Settlement) {
	a.offers.Close(wakeID)
}

// Listen asks Twilio for nothing until an alert has carried a code.
func (a answering) Listen(ctx context.Context) {
	idle := 0
	remote.Poll(ctx, a.Setup, "reading replies", a.PollInterval.Or(defaultPollInterval), func(ctx context.Context) error {
		offers, err := a.offers.All()
		if len(offers) == 0 {
			return err
		}
		if !slices.ContainsFunc(offers, func(offer remote.Offer) bool { return !offer.Closed }) {
			if idle++; idle%idleFactor != 0 || time.Since(offers[len(offers)-1].Created) > day {
				return nil
			}
		}
		return a.readReplies(ctx, offers[0].Created.Add(-clockSkew))
	})
}

func (a answering) readReplies(ctx context.Context, since time.Time) error {
	paired, err := a.pairing.Read()
	if paired.Phone == "" {
		return err
	}
	twilio, err := a.api(ctx)
	if err != nil {
		return err
	}
	received, err := twilio.receivedFrom(paired.Phone)
	if err != nil {
		return err
	}
	handled, err := a.inbox.Read()
	if err != nil {
		return err
	}
	for _, reply := range slices.Backward(received) {
		if !reply.inbound || reply.created.Before(since) || slices.Contains(handled.Seen, reply.sid) {
			continue
		}
		told, err := a.handle(ctx, reply.body)
		if err != nil || ctx.Err() != nil {
			return err
		}
		if err := a.conclude(twilio, paired.Phone, reply.sid, told); err != nil {
			return err
		}
	}
	return nil
}

// handle is silent about a text that is no answer, which may be STOP or a car's automatic reply.
func (a answering) handle(ctx context.Context, body string) (told string, err error) {
	code, answer := remote.CutWord(body)
	if code = strings.ToUpper(code); bareAnswer.MatchString(code) {
		return "Start your reply with the code in the alert; nothing changed.", nil
	}
	if !replyCode.MatchString(code) {
		return "", nil
	}
	offer, err := a.offers.Find(func(offer remote.Offer) bool { return offer.Token == code })
	if err != nil {
		return "", err
	}
	if offer != nil {
		return code + ": " + a.offers.Reply(ctx, *offer, answer, "sms "+a.Name), nil
	}
	told = "No prompt has the code " + code + "; nothing changed."
	return told, a.inbox.Update(func(i *inbox) error {
		if i.Misses = append(lastDay(i.Misses), time.Now()); len(i.Misses) < maxMisses {
			return nil
		}
		i.Misses = nil
		a.Log.Printf("%s: %d wrong codes came from the paired number, so the open codes were ended", a.Name, maxMisses)
		return a.closeOffers()
	})
}

// conclude marks a reply as handled, and tries once to tell its outcome.
func (a answering) conclude(twilio api, phone, sid, told string) error {
	sent, _ := a.ledger.Read() // without it only maxOutcomes are told
	err := a.inbox.Set(func(i *inbox) {
		i.Seen = append(i.Seen[max(len(i.Seen)-2*pageSize, 0):], sid)
		if i.Told = lastDay(i.Told); len(i.Told) >= len(sent.Texts)+maxOutcomes {
			told = ""
		} else if told != "" {
			i.Told = append(i.Told, time.Now())
		}
	})
	if err != nil || told == "" {
		return err
	}
	fits := func(text string) bool { return fitsSegments(text, 1) }
	if told = simplify(told); !fits(told) {
		told = remote.Shorten(told, fits)
	}
	if _, err := twilio.send(phone, told); err != nil {
		a.Log.Printf("%s: telling the outcome: %v", a.Name, err)
	}
	return nil
}

func lastDay(times []time.Time) []time.Time {
	return slices.DeleteFunc(times, func(at time.Time) bool { return time.Since(at) > day })
}
