package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
)

const sendHelp = `Type an instruction into an agent's pane, or press a key there. To settle a question, permission or plan, use answer instead.
Verbs: "type" (the default) submits text as a prompt, which a busy agent queues; "clear_then" erases the agent's conversation and then submits text; "esc" interrupts the turn or dismisses a dialog; "choose" picks the menu option whose number is in text; "enter" presses Enter; "submit" submits what the input or form holds.
It reads the screen first, and refuses to type into a dialog, over a person's draft, or text that starts with "!". The agent's response comes later, from wait_for_wake; with "wait" it is returned as "reply" too.`

type verb string

type sendInput struct {
	Agent          string   `json:"agent" jsonschema:"a handle, or any name, branch, folder or pane id that fits one agent; or a glob such as api-* or * for several"`
	Verb           verb     `json:"verb,omitempty" jsonschema:"type if left out"`
	Text           string   `json:"text,omitempty" jsonschema:"the instruction for type and clear_then, or the number for choose"`
	Prompt         string   `json:"prompt,omitempty" jsonschema:"the wake id of the permission or plan that choose, enter or submit is meant for"`
	Wait           bool     `json:"wait,omitempty" jsonschema:"block for the wake that ends or blocks the text's turn"`
	Brief          bool     `json:"brief,omitempty" jsonschema:"with wait: that wake in one line"`
	TimeoutSeconds *float64 `json:"timeout_seconds,omitempty" jsonschema:"with wait: up to 3600; 50 if left out"`
	credit
}

type sent struct {
	Handle   string              `json:"handle,omitempty"`
	ID       string              `json:"id,omitempty" jsonschema:"the wake that records the send; the reply lists it in reply_to"`
	Outcome  control.SendOutcome `json:"outcome,omitempty" jsonschema:"taken, queued behind a running turn, or ran as a command of the client"`
	Reply    *told               `json:"reply,omitempty"`
	TimedOut bool                `json:"timed_out,omitempty" jsonschema:"the text arrived, and its turn goes on: do not send it again"`
	Agents   []agentResult       `json:"agents,omitempty" jsonschema:"for a glob, in place of the rest"`
}

func (t tools) send(ctx context.Context, in sendInput) (sent, error) {
	request := control.SendRequest{Verb: cmp.Or(string(in.Verb), fleet.VerbType), Text: in.Text, Prompt: in.Prompt}
	timeout, err := timeoutOf(in.TimeoutSeconds)
	if err = cmp.Or(err, fleet.CheckSend(request.Verb, request.Text)); err != nil {
		return sent{}, err
	}
	if in.Wait && request.Verb != fleet.VerbType && request.Verb != fleet.VerbClearThen {
		return sent{}, errors.New(`"wait" goes with type and clear_then`)
	}
	if request.By, request.Note, err = t.credit(ctx, in.credit); err != nil {
		return sent{}, err
	}
	group, err := t.client.Group(ctx, in.Agent, false)
	if err != nil {
		return sent{}, err
	}
	if group == nil {
		return t.sendTo(ctx, in.Agent, request, in, timeout)
	}
	return sent{Agents: forEach(group, func(agent fleet.Agent) (agentResult, error) {
		one, err := t.sendTo(ctx, agent.Handle, request, in, timeout)
		return agentResult{Outcome: one.Outcome, Reply: one.Reply}, err
	})}, nil
}

func (t tools) sendTo(ctx context.Context, name string, request control.SendRequest, in sendInput, timeout time.Duration) (sent, error) {
	request.Agent = name
	result, err := t.client.Send(ctx, request)
	done := sent{Handle: result.Handle, ID: result.ID, Outcome: result.Outcome}
	if err != nil || !in.Wait {
		return done, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reply, err := t.client.Reply(ctx, result)
	if done.TimedOut = errors.Is(err, context.DeadlineExceeded); done.TimedOut {
		return done, nil
	}
	done.Reply = new(tell(reply, nil, in.Brief))
	return done, err
}
