package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	// keepOffers is how long a late reply is still told what became of its prompt.
	keepOffers = 7 * 24 * time.Hour
	maxOffers  = 500
)

// Offer is the right to answer one prompt, once, in the ways that its message showed.
type Offer struct {
	Token  string `json:"token"`
	WakeID string `json:"wake_id"`
	// Questions is 0 for a permission or a plan.
	Questions int       `json:"questions,omitempty"`
	Choices   []Choice  `json:"choices,omitempty"`
	Created   time.Time `json:"created"`
	// Message is the service's name for the message that carries the offer.
	Message string `json:"message,omitempty"`
	Closed  bool   `json:"closed,omitempty"`
}

// Choice is one button, as it is stored.
type Choice struct {
	Label string      `json:"label"`
	Reply fleet.Reply `json:"reply"`
}

// Offers are those of one destination.
type Offers struct {
	store    Store[[]Offer]
	setup    delivery.Setup
	newToken func() string
}

// NewOffers takes the source of random tokens, whose form suits the channel.
func NewOffers(setup delivery.Setup, newToken func() string) Offers {
	return Offers{NewStore[[]Offer](setup, "offers"), setup, newToken}
}

// Draft is an offer that is not stored, for measuring a message. It is nil for a card without a prompt.
func (o Offers) Draft(card Card) *Offer {
	if card.Prompt == nil {
		return nil
	}
	offer := &Offer{Token: o.newToken(), Created: time.Now()}
	if card.Prompt.Kind == wake.PromptQuestion {
		offer.Questions = len(card.Prompt.Questions)
	}
	for _, choice := range card.Choices {
		offer.Choices = append(offer.Choices, Choice(choice))
	}
	return offer
}

// Make stores the offer of a card before that is sent. Another try at the same card gets the same token.
func (o Offers) Make(wakeID string, card Card) (*Offer, error) {
	offer := o.Draft(card)
	if offer == nil {
		return nil, nil
	}
	offer.WakeID = wakeID
	return offer, o.store.Set(func(all *[]Offer) {
		for _, old := range *all {
			if old.WakeID == wakeID && string(JSON(old.Choices)) == string(JSON(offer.Choices)) {
				*offer = old
				return
			}
		}
		for slices.ContainsFunc(*all, func(old Offer) bool { return old.Token == offer.Token }) {
			offer.Token = o.newToken()
		}
		kept := slices.DeleteFunc(*all, func(old Offer) bool { return time.Since(old.Created) > keepOffers })
		*all = append(kept[max(len(kept)-maxOffers+1, 0):], *offer)
	})
}

// All lists the offers, oldest first.
func (o Offers) All() ([]Offer, error) { return o.store.Read() }

// Find returns the offer that match picks, or nil.
func (o Offers) Find(match func(Offer) bool) (*Offer, error) {
	all, err := o.All()
	if at := slices.IndexFunc(all, match); at >= 0 {
		return &all[at], nil
	}
	return nil, err
}

// Change applies change to every offer.
func (o Offers) Change(change func(*Offer)) error {
	return o.store.Set(func(all *[]Offer) { *all = changed(*all, change) })
}

// Close ends the offers for a wake, and returns one of them, or nil if it had none.
func (o Offers) Close(wakeID string) *Offer {
	offer, err := o.Find(func(offer Offer) bool { return offer.WakeID == wakeID })
	if offer != nil {
		err = o.Change(func(offer *Offer) { offer.Closed = offer.Closed || offer.WakeID == wakeID })
	}
	if err != nil {
		o.setup.Log.Printf("%s: %v", o.setup.Name, err)
	}
	return offer
}

// Button is what the button for a choice sends back.
func (o Offer) Button(choice int) string { return fmt.Sprintf("%s.%d", o.Token, choice) }

// Press answers with the choice that Button gave data to. told is empty for data that is none of ours.
func (o Offers) Press(ctx context.Context, data, by string) (told string, err error) {
	all, err := o.All()
	for _, offer := range all {
		for i, choice := range offer.Choices {
			if offer.Button(i) == data {
				return o.answer(ctx, offer, choice.Reply, choice.Label, by), nil
			}
		}
	}
	return "", err
}

const tooLate = "That prompt was already dealt with; nothing changed."

// Reply answers with what a person wrote, and returns what to tell them.
func (o Offers) Reply(ctx context.Context, offer Offer, text, by string) (told string) {
	reply, err := offer.Interpret(text)
	if err != nil && !offer.Closed {
		return "Not answered: " + err.Error() + "."
	}
	return o.answer(ctx, offer, reply, strings.TrimSpace(text), by)
}

// answer spends the offer only afterwards: the relay settles a prompt once, and a refused reply may be corrected.
func (o Offers) answer(ctx context.Context, offer Offer, reply fleet.Reply, said, by string) (told string) {
	if offer.Closed {
		return tooLate
	}
	switch err := o.setup.Relay.Answer(ctx, offer.WakeID, reply, by); {
	case err == nil:
		told = "Answered: " + said
	case errors.Is(err, fleet.ErrSettled):
		told = tooLate
	case errors.Is(err, fleet.ErrUnconfirmed):
		told = "The answer went out, but the agent has not confirmed it."
	default:
		return Mask("Not answered: " + err.Error())
	}
	o.Close(offer.WakeID)
	return Mask(told)
}

// Allows is true when the message showed all of the request.
func (o Offer) Allows() bool {
	return slices.ContainsFunc(o.Choices, func(choice Choice) bool { return grants(choice.Reply) })
}

// Interpret reads a reply in words. Only "allow" alone allows: "allow if the tests pass" does not.
func (o Offer) Interpret(text string) (fleet.Reply, error) {
	text = strings.TrimSpace(text)
	if o.Questions > 0 {
		return o.interpretAnswers(text)
	}
	word, reason := CutWord(text)
	switch word = strings.ToLower(word); {
	case word == "deny":
		return fleet.Reply{Decision: fleet.Deny, Reason: reason}, nil
	case !o.Allows():
		return fleet.Reply{}, errors.New("the request was not shown whole, so the only reply is deny, with a reason if you like")
	case word == "allow" && reason == "":
		return fleet.Reply{Decision: fleet.Allow}, nil
	}
	return fleet.Reply{}, errors.New("reply allow, or deny with a reason if you like")
}

func (o Offer) interpretAnswers(text string) (fleet.Reply, error) {
	separator := ';'
	if strings.Contains(text, "\n") {
		separator = '\n'
	}
	var replies []string
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == separator && o.Questions > 1 }) {
		if part = strings.TrimSpace(part); part != "" {
			replies = append(replies, part)
		}
	}
	switch {
	case len(replies) == o.Questions:
		return fleet.Reply{Decision: fleet.Respond, Replies: replies}, nil
	case o.Questions == 1:
		return fleet.Reply{}, errors.New("reply with an option's number, or your own words")
	}
	return fleet.Reply{}, fmt.Errorf("give %d answers, with ; between them", o.Questions)
}

// CutWord splits off the first word, without the punctuation that people and keyboards put after it.
func CutWord(text string) (word, rest string) {
	const ends = " \t\r\n\u00a0.,:!"
	text = strings.TrimSpace(text)
	end := strings.IndexAny(text, ends)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimSpace(strings.TrimLeft(text[end:], ".,:!"))
}
