package command

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/internal/text/secrets"
	"github.com/wakerelay/wakerelay/wake"
)

// openClaw runs `openclaw agent`, which blocks for the orchestrator's whole turn and aborts it when it is ended.
type openClaw struct{ *command }

// NewOpenClaw makes a destination of type openclaw.
func NewOpenClaw(setup delivery.Setup) delivery.Destination { return openClaw{&command{setup}} }

// Lane is the orchestrator session that an agent wakes.
func (o openClaw) Lane(w wake.Wake) string {
	session := o.setup.Config.AgentFor(w.Session.TmuxSessionName, w.Session.AgentID).OpenClawSessionID
	for _, agent := range o.setup.Config.Agents {
		if agent.AgentID == w.Session.AgentID {
			session = cmp.Or(session, agent.OpenClawSessionID)
		}
	}
	return cmp.Or(session, o.setup.OpenClawSessionID)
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
	program := o.setup.Command
	if len(program) == 0 {
		program = []string{"openclaw"}
	}
	// Its own timeout comes just before ours, so that it can end the turn in good order.
	timeout := max(o.setup.Timeout.Or(defaultTimeout)-5*time.Second, time.Second)
	result := o.run(ctx, Render(o.setup.Destination, m), func(file string) []string {
		return slices.Concat(program, []string{
			"agent", "--session-id", o.Lane(m.Wake), "--message-file", file, "--json", "--timeout", strconv.Itoa(int(timeout.Seconds())),
		})
	})
	reply := gjson.ParseBytes(result.Output)
	if ok := reply.Get("ok"); ok.Exists() && !ok.Bool() {
		return delivery.Result{Outcome: delivery.Again, Detail: "openclaw: " + plain.Clip(plain.Line(secrets.Mask(reply.Get("error.message").Str)), 300)}
	}
	var texts []string
	for _, text := range slices.Concat(reply.Get("payloads.#.text").Array(), reply.Get("result.payloads.#.text").Array()) {
		texts = append(texts, text.Str)
	}
	if texts != nil {
		result.Output = []byte(strings.Join(texts, "\n"))
	}
	return result
}
