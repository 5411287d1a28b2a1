package webhook

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	openClawGateway = "http://127.0.0.1:18789"
	openClawLimit   = 256 << 10
)

// openClaw uses /hooks/agent, which wraps the text as untrusted; /hooks/wake would not.
type openClaw struct{ hook }

type openClawRun struct {
	Message     string `json:"message"`
	Name        string `json:"name"`
	AgentID     string `json:"agentId,omitempty"`
	SessionKey  string `json:"sessionKey,omitempty"`
	SessionMode string `json:"sessionMode,omitempty"`
	// Deliver would post the orchestrator's reply to a chat, and is true when left out.
	Deliver bool `json:"deliver"`
}

func (o openClaw) Deliver(ctx context.Context, m delivery.Message) delivery.Result {
	address, err := o.address(openClawGateway)
	if err != nil {
		return remote.Verdict(err)
	}
	switch strings.Trim(address.Path, "/") {
	case "", "hooks":
		address.Path = "/hooks/agent"
	}
	_, err = o.send(ctx, http.MethodPost, address, o.body(m), http.Header{"Idempotency-Key": {m.Wake.ID}}, explainOpenClaw)
	return remote.Verdict(err)
}

func (o openClaw) body(m delivery.Message) []byte {
	run := openClawRun{Name: "wakerelay", AgentID: o.OpenClawAgent, SessionKey: o.OpenClawSessionKey}
	if run.SessionKey != "" {
		run.SessionMode = "persistent"
	}
	w := o.outgoing(m)
	// Cutting the parts, not the text, keeps the actions at its end.
	for room := openClawLimit / 2; room > 1<<10; room /= 2 {
		if o.Format == registry.FormatJSON {
			run.Message = string(remote.JSON(w))
		} else {
			run.Message = o.wakeText(w, m)
		}
		if body := remote.JSON(run); len(body) <= openClawLimit {
			return body
		}
		w = shrink(w, room)
	}
	run.Message = plain.Clip(run.Message, openClawLimit/3) // escapes can double it
	return remote.JSON(run)
}

// shrink cuts each long part of a wake to room bytes.
func shrink(w wake.Wake, room int) wake.Wake {
	w.Response, w.Message = plain.Clip(w.Response, room), plain.Clip(w.Message, room)
	w.PaneDelta, w.PaneContent = lastLines(w.PaneDelta, room), lastLines(w.PaneContent, room)
	if w.Prompt != nil && len(w.Prompt.Plan)+len(w.Prompt.ToolInput) > room {
		prompt := *w.Prompt
		prompt.Plan, prompt.Truncated = plain.Clip(prompt.Plan, room), true
		if len(prompt.ToolInput) > 0 {
			prompt.ToolInput = json.RawMessage(remote.JSON(map[string]string{"start": plain.Clip(string(prompt.ToolInput), room/2)}))
		}
		w.Prompt = &prompt
	}
	return w
}

func lastLines(lines []string, room int) []string {
	for i := len(lines) - 1; i >= 0; i-- {
		if room -= len(lines[i]) + 1; room < 0 {
			return lines[i+1:]
		}
	}
	return lines
}

func explainOpenClaw(_ remote.Response, failure *remote.Failure) {
	switch failure.Status {
	case http.StatusUnauthorized:
		failure.Detail += ": token must be the gateway's hooks.token"
	case http.StatusNotFound:
		failure.Detail += ": set hooks.enabled in the gateway, and check url"
	case http.StatusBadRequest:
		failure.Detail += ": the gateway must allow openclaw_agent and openclaw_session_key, where they are set"
	}
}
