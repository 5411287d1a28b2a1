// Package intopane delivers wakes to an orchestrator that is itself an agent in a pane.
package intopane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/names"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// Kind is type = "pane".
func Kind() delivery.Kind {
	return delivery.Kind{Type: "pane", NewConfig: func() delivery.Config { return new(config) }}
}

type config struct {
	// Target is the handle, agent_id or multiplexer session of the orchestrator.
	Target string `toml:"target"`
}

func (c *config) Check(report *registry.Report) {
	if c.Target == "" {
		report.Add("target", "name the orchestrator by its agent_id or multiplexer session")
	}
}

func (c *config) New(setup delivery.Setup) delivery.Destination { return destination{setup, c.Target} }

type destination struct {
	setup  delivery.Setup
	target string
}

func (d destination) Examine(_ context.Context, agents []fleet.Agent) []delivery.Finding {
	if _, err := fleet.Find(agents, d.target); err != nil {
		return []delivery.Finding{{Summary: err.Error(), Remedy: "start that agent, or change `target`; its wakes wait meanwhile"}}
	}
	return nil
}

func (destination) Traits() delivery.Traits {
	return delivery.Traits{Concurrency: 1, Timeout: time.Minute, Merge: true}
}

// Decline keeps the orchestrator from waking itself for ever.
func (d destination) Decline(w wake.Wake) string {
	if !w.Session.Headless && d.mayBeOn(w.Session) && names.Selects(d.target, w.Session) {
		return "it is the orchestrator's own wake"
	}
	return ""
}

// mayBeOn keeps another host from getting the wakes by giving one of its agents the orchestrator's name.
func (d destination) mayBeOn(session wake.Session) bool {
	_, host := names.SplitHost(d.target)
	return !names.IsRemote(session.Handle) || host == session.Host
}

func (d destination) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	// A headless run in the orchestrator's folder can share its name, and has no pane.
	agents := slices.DeleteFunc(d.setup.Relay.Agents(), func(a fleet.Agent) bool { return a.Headless || !d.mayBeOn(a.Session) })
	target, err := fleet.Find(agents, d.target)
	if err == nil && target.State != wake.StateIdle && target.State != wake.StateError {
		err = fmt.Errorf("%s is %s; its wakes wait until it is idle", target.Handle, target.State)
	}
	if err != nil {
		return delivery.Result{Outcome: delivery.Waiting, Detail: err.Error()}
	}
	text, deferred := d.merge(m)
	switch err := d.setup.Relay.Type(ctx, target.Handle, text, "destination "+d.setup.Name); {
	case err == nil:
		return delivery.Result{Outcome: delivery.Done, Deferred: deferred}
	case errors.Is(err, fleet.ErrNotNow):
		return delivery.Result{Outcome: delivery.Waiting, Detail: err.Error()}
	default:
		return delivery.Result{Outcome: delivery.Again, Detail: err.Error()}
	}
}

// merge joins as many wakes as one paste holds, oldest first, and counts the rest.
func (d destination) merge(m delivery.Message) (text string, deferred int) {
	wakes := append(slices.Clone(m.Earlier), m.Wake)
	var parts []string
	room := fleet.MaxTyped
	for _, w := range wakes {
		part := delivery.Message{Wake: w, Origin: m.Origin}.Render(d.setup.Destination)
		if len(part) >= room && len(parts) > 0 {
			break
		}
		if len(part) >= room {
			rest := "\n(cut; `wakerelay show " + w.ID + "` has all of it)\n"
			part = plain.Clip(part, room-len(rest)-1) + rest
		}
		parts, room = append(parts, part), room-len(part)-1
	}
	return strings.TrimSpace(strings.Join(parts, "\n")), len(wakes) - len(parts)
}
