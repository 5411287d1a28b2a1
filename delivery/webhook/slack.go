package webhook

import (
	"context"
	"strings"
	"unicode/utf16"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/remote"
)

const slackLimit = 3000

type slack struct{ hook }

type slackMessage struct {
	// Text is what the phone's notification shows.
	Text        string       `json:"text"`
	Markdown    bool         `json:"mrkdwn"`
	UnfurlLinks bool         `json:"unfurl_links"`
	UnfurlMedia bool         `json:"unfurl_media"`
	Blocks      []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

// escapeAngles serves Slack's control sequences and Telegram's HTML.
var escapeAngles = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// units is a text's length in UTF-16, the strictest way in which services count characters.
func units(text string) int { return len(utf16.Encode([]rune(text))) }

func (s slack) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	card := s.composer.Compose(m).Fit(func(card remote.Card) bool { return units(escapeAngles(card.Text())) <= slackLimit })
	message := slackMessage{Text: escapeAngles(card.Text())}
	for _, text := range []string{card.Heading, card.Body} {
		if text != "" {
			message.Blocks = append(message.Blocks, slackBlock{"section", slackText{Type: "plain_text", Text: escapeAngles(text)}})
		}
	}
	_, err := s.post(ctx, remote.JSON(message), nil, explainSlack)
	return remote.Verdict(err)
}

func explainSlack(response remote.Response, failure *remote.Failure) {
	switch word := strings.TrimSpace(string(response.Body)); word {
	case "invalid_payload", "invalid_blocks", "user_not_found", "action_prohibited", "channel_not_found", "channel_is_archived",
		"no_text", "invalid_token", "no_service", "no_active_hooks", "no_team", "team_disabled", "posting_to_general_channel_denied":
		failure.Detail += " (" + word + ")"
	}
}
