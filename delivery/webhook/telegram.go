package webhook

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/remote"
)

const (
	telegramAPI   = "https://api.telegram.org"
	telegramLimit = 4096
)

type telegram struct {
	hook
	offers remote.Offers
}

func newTelegram(h hook) delivery.Destination {
	t := telegram{h, remote.NewOffers(h.Setup, rand.Text)}
	if h.Answers {
		return telegramAnswers{t}
	}
	return t
}

type telegramSend struct {
	ChatID    string `json:"chat_id"`
	ThreadID  int64  `json:"message_thread_id,omitempty"`
	Text      string `json:"text"`
	ParseMode string `json:"parse_mode"`
	Previews  struct {
		Disabled bool `json:"is_disabled"`
	} `json:"link_preview_options"`
	ReplyTo struct {
		MessageID int64 `json:"message_id"`
	} `json:"reply_parameters,omitzero"`
	Markup struct {
		Rows [][]telegramButton `json:"inline_keyboard"`
	} `json:"reply_markup,omitzero"`
}

type telegramButton struct {
	Text string `json:"text"`
	Data string `json:"callback_data"`
}

// message puts all text in <code> and <pre>, the only places where @names, /commands and links stay text.
func (t telegram) message(heading, body string) telegramSend {
	send := telegramSend{ChatID: t.ChatID.Text, ThreadID: t.ThreadID, ParseMode: "HTML", Text: "<code>" + escapeAngles(heading) + "</code>"}
	send.Previews.Disabled = true
	if body != "" {
		send.Text += "\n<pre>" + escapeAngles(body) + "</pre>"
	}
	return send
}

func telegramHint(offer *remote.Offer) string {
	switch {
	case offer == nil || offer.Questions == 0:
		return ""
	case offer.Questions == 1:
		return "\nReply to this message with numbers or your own words."
	}
	return "\nReply to this message with one line for each question."
}

func (t telegram) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	card := t.composer.Compose(m)
	hint := telegramHint(t.offers.Draft(card))
	card = card.Fit(func(card remote.Card) bool { return units(card.Text()+hint) <= telegramLimit })
	offer, err := t.offers.Make(m.Wake.ID, card)
	if err != nil {
		return remote.Verdict(err)
	}
	send := t.message(card.Heading, card.Body)
	send.Text += hint
	for i, choice := range card.Choices {
		send.Markup.Rows = append(send.Markup.Rows, []telegramButton{{choice.Label, offer.Button(i)}})
	}
	response, err := t.call(ctx, "sendMessage", remote.JSON(send))
	if err != nil || offer == nil {
		return remote.Verdict(err)
	}
	sent := telegramMessageName(response.Get("result.chat.id").Int(), response.Get("result.message_id").Int())
	if err := t.offers.Change(func(stored *remote.Offer) {
		if stored.Token == offer.Token {
			stored.Message = sent
		}
	}); err != nil {
		t.Log.Printf("%s: only the buttons can answer %s: %v", t.Name, m.Wake.ID, err)
	}
	return remote.Verdict(nil)
}

func telegramMessageName(chat, message int64) string { return fmt.Sprintf("%d/%d", chat, message) }

// call takes the bot from token, or from a url that ends in /bot<token> or /bot<token>/sendMessage.
func (t telegram) call(ctx context.Context, method string, body []byte) (remote.Response, error) {
	address, err := t.address(telegramAPI)
	if err != nil {
		return remote.Response{}, err
	}
	token, err := t.Token.Reveal()
	if err != nil {
		return remote.Response{}, err
	}
	address.Path = strings.TrimSuffix(strings.TrimSuffix(address.Path, "/"), "/sendMessage")
	if token != "" {
		address.Path += "/bot" + token
	}
	address.Path += "/" + method
	response, err := t.send(ctx, http.MethodPost, address, body, nil, explainTelegram)
	if err == nil && !response.Get("ok").Bool() {
		err = remote.Refusal("Telegram did not answer ok; check url")
	}
	return response, err
}

func explainTelegram(response remote.Response, failure *remote.Failure) {
	switch moved := response.Get("parameters.migrate_to_chat_id").Int(); {
	case moved != 0:
		failure.Detail += fmt.Sprintf(": the group has become a supergroup; set chat_id = %d", moved)
	case failure.Status == http.StatusBadRequest:
		failure.Detail += ": check chat_id and thread_id, and write to the bot once"
	case failure.Status == http.StatusUnauthorized || failure.Status == http.StatusNotFound:
		failure.Detail += ": Telegram does not know this token"
	case failure.Status == http.StatusForbidden:
		failure.Detail += ": the bot was blocked, or removed from the chat"
	case failure.Status == http.StatusConflict:
		failure.Detail += ": something else reads this bot's updates; give each destination with answers its own bot"
	}
}
