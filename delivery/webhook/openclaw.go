package webhook

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/internal/people/remote"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/registry"
	"github.com/wakerelay/wakerelay/wake"
)

const (
	openClawGateway = "http://127.0.0.1:18789"
	openClawLimit   = 256 << 10
	// openClawTimeout allows for the 15 s that the gateway waits for a busy session before it answers 503.
	openClawTimeout = 30 * time.Second
)

// openClaw uses /hooks/agent, which wraps the text as untrusted; /hooks/wake would not.
type openClaw struct{ hook }

type openClawRun struct {
	Message     string `json:"message"`
	Name        string `json:"name"`
	AgentID     string `json:"agentId,omitempty"`
	SessionKey  string `json:"sessionKey,omitempty"`
	SessionMode string `json:"sessionMode,omitempty"`
	// Deliver posts the orchestrator's reply to the chat that Channel and To name.
	Deliver bool   `json:"deliver"`
	Channel string `json:"channel,omitempty"`
	To      string `json:"to,omitempty"`
}

func (o openClaw) Traits() delivery.Traits {
	traits := o.hook.Traits()
	traits.Timeout = openClawTimeout
	return traits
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
	_, err = o.send(ctx, http.MethodPost, address, o.body(m), http.Header{"Idempotency-Key": {m.Wake.DeliveryKey()}}, explainOpenClaw)
	if err != nil {
		return remote.Verdict(err)
	}
	return delivery.Result{Outcome: delivery.Done, Detail: "admitted; the gateway does not tell how the turn ends"}
}

func (o openClaw) body(m delivery.Message) []byte {
	run := openClawRun{Name: "wakerelay", AgentID: o.OpenClawAgent, SessionKey: o.OpenClawSessionKey}
	run.Deliver, run.Channel, run.To = o.ReplyChannel != "", o.ReplyChannel, o.ReplyTo.Text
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
	w.Conversation = lastEntries(w.Conversation, room)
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

func lastEntries(conversation *wake.Conversation, room int) *wake.Conversation {
	if conversation == nil {
		return nil
	}
	for i, entry := range slices.Backward(conversation.Entries) {
		if room -= len(entry.Text); room < 0 {
			return &wake.Conversation{Entries: conversation.Entries[i+1:], Truncated: true}
		}
	}
	return conversation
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
		failure.Detail += ": the gateway must allow openclaw_agent, openclaw_session_key and reply_channel, where they are set"
	case http.StatusServiceUnavailable:
		failure.Detail += ": the turn did not start; its session may be busy"
	case http.StatusBadGateway:
		failure.Detail += ": the turn did not start; the gateway may not reach its model"
	}
}
