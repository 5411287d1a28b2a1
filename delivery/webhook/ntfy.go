package webhook

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/people/remote"
)

const (
	// ntfyLimit bounds the whole request. It is under ntfy's own limits, and under
	// the 4000 bytes past which a message is cut on its way to a phone.
	ntfyLimit      = 3500
	ntfyMaxActions = 3

	ntfyQuiet, ntfyNormal, ntfyHigh = 2, 3, 4
)

type ntfy struct {
	hook
	offers remote.Offers
}

func newNtfy(h hook) delivery.Destination {
	n := ntfy{h, remote.NewOffers(h.Setup, rand.Text)}
	if h.Answers {
		return ntfyAnswers{n, remote.NewStore[string](h.Setup, "cursor")}
	}
	return n
}

type ntfyMessage struct {
	Topic    string       `json:"topic"`
	Title    string       `json:"title,omitempty"`
	Message  string       `json:"message"`
	Priority int          `json:"priority"`
	Actions  []ntfyAction `json:"actions,omitempty"`
	// SequenceID makes a repeat replace the notification, on servers that know it.
	SequenceID string `json:"sequence_id,omitempty"`
}

type ntfyAction struct {
	Action  string            `json:"action"`
	Label   string            `json:"label"`
	URL     string            `json:"url"`
	Body    string            `json:"body"`
	Headers map[string]string `json:"headers,omitempty"`
	Clear   bool              `json:"clear"`
}

// ntfyServer is a destination's secrets, read for one attempt.
type ntfyServer struct {
	root                          *url.URL
	topic, replyTopic, replyToken string
}

var ntfyTopic = regexp.MustCompile(`^[\w-]{1,64}$`)

func (n ntfy) server() (server ntfyServer, err error) {
	if server.root, err = n.address(""); err != nil {
		return server, err
	}
	server.root.Path, server.topic = path.Split(strings.TrimSuffix(server.root.Path, "/"))
	if !ntfyTopic.MatchString(server.topic) {
		return server, remote.Refusal("url must end in the topic: up to 64 letters, digits, - and _")
	}
	if server.replyToken, err = n.ReplyToken.Reveal(); err != nil {
		return server, err
	}
	if server.replyTopic, err = n.ReplyTopic.Reveal(); err != nil {
		return server, err
	}
	if server.replyTopic == "" {
		server.replyTopic = fmt.Sprintf("%.56s-answers", server.topic)
	}
	if !ntfyTopic.MatchString(server.replyTopic) {
		return server, remote.Refusal("reply_topic must be up to 64 letters, digits, - and _")
	}
	return server, nil
}

// messages is the card, and a second message for a fourth option, because one holds three buttons.
func (s ntfyServer) messages(id string, card remote.Card, offer *remote.Offer) []ntfyMessage {
	first := ntfyMessage{Topic: s.topic, Title: card.Heading, Message: card.Body, Priority: ntfyNormal, SequenceID: id}
	if card.Body == "" {
		first.Title, first.Message = "", card.Heading
	}
	if card.Kind == alert.Warning || card.Kind == alert.Error {
		first.Priority = ntfyHigh
	}
	messages := []ntfyMessage{first}

	// Every subscriber can read a button, so it gets none of the url's credentials.
	target := url.URL{Scheme: s.root.Scheme, Host: s.root.Host, Path: s.root.Path + s.replyTopic}
	for i, choice := range card.Choices {
		part := i / ntfyMaxActions
		if part == len(messages) {
			messages = append(messages, ntfyMessage{
				Topic: s.topic, Title: card.Heading, Message: "More options", Priority: ntfyQuiet, SequenceID: ntfyPart(id, part),
			})
		}
		action := ntfyAction{Action: "http", Label: choice.Label, URL: target.String(), Body: offer.Button(i), Clear: true}
		if s.replyToken != "" {
			action.Headers = map[string]string{"Authorization": "Bearer " + s.replyToken}
		}
		messages[part].Actions = append(messages[part].Actions, action)
	}
	return messages
}

func ntfyPart(id string, part int) string {
	if part == 0 {
		return id
	}
	return fmt.Sprintf("%s-%d", id, part)
}

func (n ntfy) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	server, err := n.server()
	if err != nil {
		return remote.Verdict(err)
	}
	card := n.composer.Compose(m).Fit(func(card remote.Card) bool {
		return len(remote.JSON(server.messages(m.Wake.ID, card, n.offers.Draft(card))[0])) <= ntfyLimit
	})
	offer, err := n.offers.Make(m.Wake.ID, card)
	if err != nil {
		return remote.Verdict(err)
	}
	for _, message := range server.messages(m.Wake.ID, card, offer) {
		if err := n.publish(ctx, server, message); err != nil {
			return remote.Verdict(err)
		}
	}
	return remote.Verdict(nil)
}

func (n ntfy) publish(ctx context.Context, server ntfyServer, message ntfyMessage) error {
	_, err := n.send(ctx, http.MethodPost, server.root, remote.JSON(message), nil, explainNtfy)
	return err
}

func explainNtfy(response remote.Response, failure *remote.Failure) {
	const dailyQuota = 42908
	code := response.Get("code").Int()
	if code != 0 {
		failure.Detail += fmt.Sprintf(" (code %d)", code)
	}
	switch {
	case code == dailyQuota:
		failure.Detail += ": the server's daily quota is spent"
		failure.RetryAfter = max(failure.RetryAfter, time.Hour)
	case failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden:
		failure.Detail += ": set token to one that has access to the topic"
	}
}
