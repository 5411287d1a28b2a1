package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/people/remote"
)

const (
	larkLimit     = 20_000
	larkThrottled = 11232
	// larkInternal shows near the rate limit, and passes on a retry.
	larkInternal = 2200
)

type lark struct{ hook }

type larkMessage struct {
	Timestamp string `json:"timestamp,omitempty"`
	Sign      string `json:"sign,omitempty"`
	Type      string `json:"msg_type"`
	Card      struct {
		Header struct {
			Title  larkText `json:"title"`
			Colour string   `json:"template"`
		} `json:"header"`
		Elements []larkElement `json:"elements"`
	} `json:"card"`
}

type larkElement struct {
	Tag  string   `json:"tag"`
	Text larkText `json:"text"`
}

type larkText struct {
	Tag     string `json:"tag"`
	Content string `json:"content"`
}

var (
	larkColours = map[alert.Kind]string{alert.Info: "blue", alert.Success: "green", alert.Warning: "orange", alert.Error: "red"}
	larkMention = regexp.MustCompile(`(?i)<(at\b)`)
)

// larkPlain also breaks up <at>, for which Lark has no escape.
func larkPlain(text string) larkText {
	return larkText{"plain_text", larkMention.ReplaceAllString(text, "<\u200b$1")}
}

func (m larkMessage) with(card remote.Card) []byte {
	m.Card.Header.Title, m.Card.Header.Colour = larkPlain(card.Heading), larkColours[card.Kind]
	if card.Body == "" {
		card.Body = card.Heading
	}
	m.Card.Elements = []larkElement{{"div", larkPlain(card.Body)}}
	return remote.JSON(m)
}

// larkSignature is Lark's own: the timestamp and the secret are the key, and the message is empty.
func larkSignature(timestamp, secret string) string {
	return base64.StdEncoding.EncodeToString(hmac.New(sha256.New, []byte(timestamp+"\n"+secret)).Sum(nil))
}

func (l lark) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	secret, err := l.SigningSecret.Reveal()
	if err != nil {
		return remote.Verdict(err)
	}
	message := larkMessage{Type: "interactive"}
	if secret != "" {
		message.Timestamp = strconv.FormatInt(time.Now().Unix(), 10)
		message.Sign = larkSignature(message.Timestamp, secret)
	}
	card := l.composer.Compose(m).Fit(func(card remote.Card) bool { return len(message.with(card)) <= larkLimit })
	response, err := l.post(ctx, message.with(card), nil, explainLark)
	if err != nil {
		return remote.Verdict(err)
	}
	// Lark refuses inside HTTP 200.
	if !response.Get("code").Exists() && !response.Get("StatusCode").Exists() {
		return remote.Refusal("the answer is not Lark's; check url").Result
	}
	if larkCode(response) != 0 {
		failure := remote.Refusal("Lark refused the message")
		explainLark(response, failure)
		return failure.Result
	}
	return remote.Verdict(nil)
}

func larkCode(response remote.Response) int64 {
	if code := response.Get("code"); code.Exists() {
		return code.Int()
	}
	return response.Get("StatusCode").Int()
}

var larkRemedies = map[int64]string{
	larkThrottled: ": too many messages",
	larkInternal:  ": an internal error of Lark's",
	19001:         ": it does not know this webhook; check url",
	19021:         ": check signing_secret and this machine's clock",
	19022:         ": this machine's IP address is not on the bot's list",
	19024:         ": the bot requires a keyword; use signing_secret instead",
}

func explainLark(response remote.Response, failure *remote.Failure) {
	code := larkCode(response)
	if code != 0 {
		failure.Detail += fmt.Sprintf(" (code %d)%s", code, larkRemedies[code])
	}
	if code == larkThrottled || code == larkInternal {
		failure.Outcome, failure.RetryAfter = delivery.Again, response.RetryAfter()
	}
}
