package desktop

import (
	"context"
	"fmt"
	"strings"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/focus"
	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/system/display"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// signalTerminal rings the bell and sends the OSC notification, once however often the desktop is tried.
// notified is true when the terminal was given the text.
func (d *destination) signalTerminal(ctx context.Context, m delivery.Message, a alert.Alert) (detail string, notified bool) {
	if m.Attempt > 1 || m.Wake.Session.Headless {
		return "", false
	}
	var details []string
	send := func(what, tty, sequence string) bool {
		if m.Test { // a sample has no agent
			tty = m.Origin.Env["SSH_TTY"]
		}
		if tty == "" {
			return false
		}
		err := display.WriteTTY(tty, sequence)
		if err != nil {
			details = append(details, fmt.Sprintf("no %s: %v", what, err))
		} else {
			details = append(details, what+" sent to the terminal")
		}
		return err == nil
	}
	// The bell goes to the pane, so that a multiplexer marks the right window. OSC goes
	// past the multiplexer, which would drop it or pass it on only from a visible pane.
	if on(d.Bell) {
		send("bell", focus.AgentTTY(m.Origin), "\a")
	}
	if d.OSC != 0 {
		notified = send(fmt.Sprintf("OSC %d", d.OSC), focus.OuterTTY(ctx, m.Origin), oscSequence(d.OSC, m.Wake.ID, a))
	}
	return strings.Join(details, "; "), notified
}

func oscSequence(code int, id string, a alert.Alert) string {
	// OSC 99 takes 2048 bytes in one piece.
	const longest = 2000
	title, body := plain.Line(a.Heading()), plain.Clip(plain.Line(strings.ReplaceAll(a.Body(), "\n", " · ")), longest)
	// A semicolon starts another field, or in OSC 9 turns a leading number into a command.
	semicolons := strings.NewReplacer(";", "；")
	switch code {
	case 9:
		return "\x1b]9;" + semicolons.Replace(title) + ": " + body + "\a"
	case 777:
		return "\x1b]777;notify;" + semicolons.Replace(title) + ";" + semicolons.Replace(body) + "\a"
	}
	return fmt.Sprintf("\x1b]99;i=%[1]s:d=0:e=1;%[2]s\x1b\\\x1b]99;i=%[1]s:p=body:e=1;%[3]s\x1b\\", id, encode(title), encode(body))
}
