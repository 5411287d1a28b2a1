package remote

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// maxBody is more bytes than any service takes, and bounds the work of Fit.
const maxBody = 32 << 10

// Card is a message for a person who cannot see the terminal: masked, and plain text.
type Card struct {
	Heading string
	Body    string
	Kind    alert.Kind
	// Prompt is set when the reader may answer it, by Choices or in words.
	Prompt  *wake.Prompt
	Choices []alert.Choice
}

// Composer makes the cards of one destination.
type Composer struct {
	renderer *alert.Renderer
	detail   string
	answers  bool
	// Terse shortens a question and leaves out descriptions, so that the options fit an SMS.
	Terse bool
}

// NewComposer follows the destination's detail and answers.
func NewComposer(setup delivery.Setup, detail string, answers bool) Composer {
	return Composer{renderer: alert.New(setup.Config, setup.Log), detail: detail, answers: answers}
}

// Compose masks and words a message.
func (c Composer) Compose(m delivery.Message) Card {
	const longestHeading = 140
	m.Wake = Outgoing(m.Wake, c.detail)
	m.Earlier = changed(m.Earlier, func(w *wake.Wake) { *w = Outgoing(*w, c.detail) })
	rendered := c.renderer.Render(m)
	card := Card{Heading: rendered.Heading(), Body: rendered.Body(), Kind: rendered.Kind}

	switch prompt := m.Wake.Prompt; {
	case len(m.Earlier) > 0:
	case c.detail == DetailMinimal:
		card.Body = ""
	case m.Wake.Status == wake.StatusNotice && m.Wake.Message != "":
		card.Body = strings.TrimSpace(plain.Text(m.Wake.Message))
	case prompt == nil:
	case prompt.Kind == wake.PromptQuestion && len(prompt.Questions) > 0:
		card.Body, card.Prompt, card.Choices = c.questions(prompt.Questions), prompt, rendered.Choices
	case prompt.Kind == wake.PromptPlan && c.answers:
		card.Body, card.Prompt = strings.TrimSpace(plain.Text(prompt.Plan)), prompt
		if !prompt.Truncated && card.Body != "" {
			card.Choices = []alert.Choice{{Label: c.renderer.Phrase(m, "allow"), Reply: fleet.Reply{Decision: fleet.Allow}}}
		}
		card.Choices = append(card.Choices, alert.Choice{Label: c.renderer.Phrase(m, "deny"), Reply: fleet.Reply{Decision: fleet.Deny}})
	case len(rendered.Choices) > 0:
		card.Body, card.Prompt, card.Choices = rendered.Summary, prompt, rendered.Choices
	}
	if !c.answers {
		card.Prompt, card.Choices = nil, nil
	}
	// Taking out Markdown can join the parts of a key.
	if body := plain.Clip(Mask(card.Body), maxBody); body != card.Body {
		card = card.WithBody(body)
	}
	if runes := []rune(card.Heading); len(runes) > longestHeading {
		card.Heading = string(runes[:longestHeading-1]) + "…"
	}
	return card
}

// Label names an agent as a card's heading does.
func (c Composer) Label(agent wake.Session) string {
	return c.renderer.Render(delivery.Message{Wake: Outgoing(wake.Wake{Session: agent}, c.detail)}).Label
}

func (c Composer) questions(questions []wake.Question) string {
	var lines []string
	for _, question := range questions {
		text := plain.Line(question.Question)
		if c.Terse {
			text = alert.Cut(text, alert.SummaryLimit)
		}
		lines = append(lines, text)
		for i, option := range question.Options {
			line := fmt.Sprintf("%d) %s", i+1, plain.Line(option.Label))
			if description := plain.Line(option.Description); description != "" && !c.Terse {
				line += ": " + alert.Cut(description, alert.SummaryLimit)
			}
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

// WithBody shows something other than the request as it is, so it takes Allow away.
func (c Card) WithBody(body string) Card {
	c.Body = body
	c.Choices = slices.DeleteFunc(slices.Clone(c.Choices), func(choice alert.Choice) bool { return grants(choice.Reply) })
	return c
}

// Allows is true while the card offers Allow.
func (c Card) Allows() bool {
	return slices.ContainsFunc(c.Choices, func(choice alert.Choice) bool { return grants(choice.Reply) })
}

func grants(reply fleet.Reply) bool {
	return reply.Decision == fleet.Allow || reply.Decision == fleet.Always
}

// Text is the heading over the body.
func (c Card) Text() string { return strings.TrimSpace(c.Heading + "\n" + c.Body) }

// Fit cuts the body, and if that is not enough the heading, until a service can take the card.
func (c Card) Fit(fits func(Card) bool) Card {
	if fits(c) {
		return c
	}
	c = c.WithBody(Shorten(c.Body, func(body string) bool { return fits(c.WithBody(body)) }))
	if !fits(c) {
		c.Heading = Shorten(c.Heading, func(heading string) bool {
			trial := c
			trial.Heading = heading
			return fits(trial)
		})
	}
	return c
}

// Shorten is the longest start of text that fits with "..." after it, or "".
func Shorten(text string, fits func(string) bool) string {
	runes := []rune(text)
	start := func(count int) string { return string(runes[:count]) + "..." }
	tooLong := sort.Search(len(runes), func(count int) bool { return !fits(start(count)) })
	if tooLong <= 1 {
		return ""
	}
	return start(tooLong - 1)
}
