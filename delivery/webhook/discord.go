package webhook

import (
	"context"
	"fmt"
	"net/http"
	"regexp"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/internal/system/install"
)

const (
	discordLimit          = 2000
	discordNoLinkPreviews = 4
)

type discord struct{ hook }

type discordMessage struct {
	Content         string `json:"content"`
	Flags           int    `json:"flags"`
	AllowedMentions struct {
		// Parse must be present and empty to stop every ping.
		Parse [0]string `json:"parse"`
	} `json:"allowed_mentions"`
}

var (
	discordMarkup = regexp.MustCompile("[\\\\*_~|<>#@:\\[\\]`-]")
	discordList   = regexp.MustCompile(`(?m)^(\s*\d+)\.`)
)

func escapeDiscord(text string) string {
	return discordList.ReplaceAllString(discordMarkup.ReplaceAllString(text, `\$0`), `$1\.`)
}

func discordContent(card remote.Card) string {
	return "**" + escapeDiscord(card.Heading) + "**\n" + escapeDiscord(card.Body)
}

func (d discord) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	address, err := d.address("")
	if err != nil {
		return remote.Verdict(err)
	}
	// Without wait, Discord reports success for a message that it failed to save.
	query := address.Query()
	query.Set("wait", "true")
	address.RawQuery = query.Encode()

	card := d.composer.Compose(m).Fit(func(card remote.Card) bool { return units(discordContent(card)) <= discordLimit })
	message := discordMessage{Content: discordContent(card), Flags: discordNoLinkPreviews}
	header := http.Header{"User-Agent": {"DiscordBot (https://github.com/wakerelay/wakerelay, " + install.Version + ")"}}
	_, err = d.send(ctx, http.MethodPost, address, remote.JSON(message), header, explainDiscord)
	return remote.Verdict(err)
}

func explainDiscord(response remote.Response, failure *remote.Failure) {
	const forumChannel = 220001
	code := response.Get("code").Int()
	if code != 0 {
		failure.Detail += fmt.Sprintf(" (code %d)", code)
	}
	switch {
	case failure.Status == http.StatusNotFound || failure.Status == http.StatusUnauthorized:
		// Discord restricts a sender that goes on trying.
		failure.Halt = true
		failure.Detail += ": Discord does not know this webhook; set a new url"
	case code == forumChannel:
		failure.Detail += ": a forum channel needs ?thread_id= in the url"
	}
}
