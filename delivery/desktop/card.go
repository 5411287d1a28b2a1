package desktop

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/focus"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/wake"
)

const answerTimeout = time.Minute

// card is one alert, with what happens when the person touches it.
type card struct {
	alert.Alert
	wake wake.Wake
	// agent is the place that the card takes: each agent has one.
	agent  string
	screen screen
	// prompts are the ids of the open prompts that it tells of; a digest may have several.
	prompts []string
	// silent is false under WSL without WSLg's audio, where Windows makes the sound in place of a chime.
	silent bool

	// open is nil when a click does nothing.
	open      func()
	openLabel string
	choose    func(fleet.Reply)
	// gone is called when the notification has left the screen by the person's or the server's doing.
	gone func()
}

func (d *destination) cardFor(m delivery.Message) *card {
	c := &card{Alert: d.words.Render(m), wake: m.Wake, agent: cmp.Or(m.Wake.Session.Handle, m.Wake.Session.SessionID, m.Wake.ID)}
	oneAgent := true
	for _, w := range append([]wake.Wake{m.Wake}, m.Earlier...) {
		if w.Prompt != nil {
			c.prompts = append(c.prompts, w.ID)
		}
		oneAgent = oneAgent && w.Session.Handle == m.Wake.Session.Handle
	}
	if !oneAgent {
		c.agent = m.Wake.ID
	}
	if !on(d.Buttons) {
		c.Choices = nil
	}
	c.silent = !d.speaker.wanted(m.Wake.Status) || m.Origin.Env["PULSE_SERVER"] != ""
	c.choose = func(reply fleet.Reply) { d.answer(m, c, reply) }
	c.openLabel = d.words.Phrase(m, "open")
	c.gone = func() { d.board.dismissed(c) }
	if on(d.ClickToFocus) && oneAgent && !m.Wake.Session.Headless && (m.Origin.Pane != nil || m.Origin.Process.PID != 0 && !m.Origin.Shared) {
		c.open = func() {
			if err := focus.Agent(context.Background(), m.Origin, m.Wake.Session, d.Config); err != nil {
				d.Log.Printf("%s: cannot focus %s: %v", d.Name, m.Wake.Session.Handle, err)
			}
		}
	}
	return c
}

// answer tells the person when it fails: the notification has closed, and they believe that the agent goes on.
func (d *destination) answer(m delivery.Message, c *card, reply fleet.Reply) {
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	err := d.Relay.Answer(ctx, m.Wake.ID, reply, d.Name)
	if err == nil || errors.Is(err, fleet.ErrSettled) {
		return
	}
	d.Log.Printf("%s: the answer to %s failed: %v", d.Name, m.Wake.ID, err)
	report := d.cardFor(m)
	report.screen = c.screen
	report.Alert = alert.Alert{Title: d.words.Phrase(m, "not_answered"), Label: c.Label, Summary: alert.Summary(wake.Wake{Message: err.Error()}), Kind: alert.Error}
	ctx, cancel = context.WithTimeout(context.Background(), timeout)
	defer cancel()
	_ = d.board.post(ctx, report) // the log has it already
}
