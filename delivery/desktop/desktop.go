// Package desktop alerts the person at the desk: a notification, a sound and the terminal's bell.
package desktop

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/people/alert"
	"github.com/wakerelay/wakerelay/internal/system/display"
)

const (
	appName = "wakerelay"
	// timeout allows for PowerShell's cold start.
	timeout = 20 * time.Second
	// restartAttempts is how often an alert waits for a notification server that was there before.
	restartAttempts = 4
)

// absence says why there is no desktop, which is no failure.
type absence struct {
	reason string
	// restarting is true when this relay has seen a notification server there.
	restarting bool
}

func (a absence) Error() string { return "no desktop: " + a.reason }

// screen is one system's way to show notifications.
type screen interface {
	name(ctx context.Context) (string, error)
	// show returns what takes the notification down again.
	show(ctx context.Context, c *card) (remove func(context.Context), err error)
}

type destination struct {
	delivery.Setup
	*config
	system  string
	words   *alert.Renderer
	buses   buses
	board   board
	speaker speaker
}

// New makes the destination. It connects when the first alert is due.
func (c *config) New(s delivery.Setup) delivery.Destination {
	d := &destination{Setup: s, config: c, system: runtime.GOOS, words: alert.New(s.Config, s.Log)}
	d.board.log = s.Log
	d.speaker.Setup, d.speaker.config = s, c
	return d
}

func (d *destination) Traits() delivery.Traits {
	return delivery.Traits{People: true, Concurrency: 1, Timeout: timeout}
}

func (d *destination) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	c := d.cardFor(m)
	signal, notified := d.signalTerminal(ctx, m, c.Alert)
	result := func(outcome delivery.Outcome, details ...string) delivery.Result {
		var parts []string
		for _, detail := range append(details, signal) {
			if detail != "" {
				parts = append(parts, detail)
			}
		}
		return delivery.Result{Outcome: outcome, Detail: strings.Join(parts, "; ")}
	}

	var err error
	if on(d.Popup) {
		if c.screen, err = d.screenFor(ctx, m.Origin.Env); err == nil {
			err = d.board.post(ctx, c)
		}
	}
	absent, noDesktop := errors.AsType[absence](err)
	switch {
	case err == nil:
		return result(delivery.Done, d.speaker.play(ctx, m))
	case errors.Is(err, errOutranked), errors.Is(err, fleet.ErrSettled):
		return result(delivery.Skipped, err.Error())
	case !noDesktop, absent.restarting && m.Attempt < restartAttempts && !m.Test:
		return result(delivery.Again, err.Error())
	case notified:
		return result(delivery.Done, err.Error())
	}
	return result(delivery.Skipped, err.Error())
}

func (d *destination) screenFor(ctx context.Context, env display.Env) (screen, error) {
	switch d.system {
	case "darwin":
		return d.macScreen(env), nil
	case "windows":
		return basicScreen{escape: escapeForToast}, nil
	}
	if powershell := findPowerShell(env); powershell != "" {
		return wslScreen{powershell, env}, nil
	}
	return d.buses.screen(ctx, env)
}

// Withdraw closes the alert of a wake that was dealt with.
func (d *destination) Withdraw(ctx context.Context, wakeID string, _ fleet.Settlement) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	d.board.withdraw(ctx, wakeID)
}

// Close leaves the alerts up, without the buttons that nobody would hear any more.
func (d *destination) Close() error {
	d.board.close()
	d.speaker.close()
	d.buses.close()
	return nil
}

// diagnose names what would show a notification for an agent with these display variables, and shows none.
func diagnose(ctx context.Context, env map[string]string) (server string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	d := destination{system: runtime.GOOS}
	defer d.buses.close()
	found, err := d.screenFor(ctx, env)
	if err != nil {
		return "", err
	}
	return found.name(ctx)
}
