// Package openclaw is the kind of destination that wakes an OpenClaw session through its CLI.
package openclaw

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/delivery/internal/child"
	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/internal/text/secrets"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

// Kind is type = "openclaw".
func Kind() delivery.Kind {
	return delivery.Kind{Type: "openclaw", NewConfig: func() delivery.Config { return new(config) }}
}

type config struct {
	// Command is what stands before "agent".
	Command []string `toml:"command"`
	// SessionID serves agents that name no session.
	SessionID string `toml:"openclaw_session_id"`
}

func (*config) Check(*registry.Report) {}

func (c *config) New(setup delivery.Setup) delivery.Destination { return openClaw{setup, c} }

func (c *config) program() []string {
	if len(c.Command) == 0 {
		return []string{"openclaw"}
	}
	return c.Command
}

// openClaw runs `openclaw agent`, which blocks for the orchestrator's whole turn.
type openClaw struct {
	setup delivery.Setup
	*config
}

func (openClaw) Traits() delivery.Traits {
	return delivery.Traits{Concurrency: 1, Timeout: child.DefaultTimeout, Decides: true}
}

func (o openClaw) Examine(context.Context, []fleet.Agent) []delivery.Finding {
	return child.Examine(o.program()[0])
}

// Lane is the orchestrator session that an agent wakes.
func (o openClaw) Lane(w wake.Wake) string {
	session := o.setup.Config.AgentFor(w.Session.TmuxSessionName, w.Session.AgentID).OpenClawSessionID
	for _, agent := range o.setup.Config.Agents {
		if agent.AgentID == w.Session.AgentID {
			session = cmp.Or(session, agent.OpenClawSessionID)
		}
	}
	return cmp.Or(session, o.SessionID)
}

func (o openClaw) Decline(w wake.Wake) string {
	if o.Lane(w) == "" {
		return "neither the agent nor the destination has an openclaw_session_id"
	}
	return ""
}

func (o openClaw) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	if reason := o.Decline(m.Wake); reason != "" {
		return delivery.Result{Outcome: delivery.Skipped, Detail: reason}
	}
	// Its own timeout comes just before ours, so that it can end the turn in good order.
	timeout := max(o.setup.Timeout.Or(child.DefaultTimeout)-5*time.Second, time.Second)
	output, err := child.Run(ctx, o.setup, m.Render(o.setup.Destination), func(file string) []string {
		return slices.Concat(o.program(), []string{
			"agent", "--session-id", o.Lane(m.Wake), "--message-file", file, "--json", "--timeout", strconv.Itoa(int(timeout.Seconds())),
		})
	})
	reply := gjson.Parse(output)
	if ok := reply.Get("ok"); ok.Exists() && !ok.Bool() {
		return delivery.Result{Outcome: delivery.Again, Detail: "openclaw: " + plain.Clip(plain.Line(secrets.Mask(reply.Get("error.message").Str)), 300)}
	}
	if err != nil {
		return delivery.Result{Outcome: delivery.Again, Detail: err.Error()}
	}
	var texts []string
	for _, text := range slices.Concat(reply.Get("payloads.#.text").Array(), reply.Get("result.payloads.#.text").Array()) {
		texts = append(texts, text.Str)
	}
	if texts != nil {
		output = strings.Join(texts, "\n")
	}
	return delivery.Result{Outcome: delivery.Done, Instruction: child.Instruction(output)}
}
