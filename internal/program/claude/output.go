package claude

import (
	"bytes"
	"encoding/json"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
)

// Output is what a hook prints.
type Output struct {
	Decision      string    `json:"decision,omitempty"`
	Reason        string    `json:"reason,omitempty"`
	SystemMessage string    `json:"systemMessage,omitempty"`
	Specific      *specific `json:"hookSpecificOutput,omitempty"`
}

type specific struct {
	Event              string    `json:"hookEventName"`
	Decision           *decision `json:"decision,omitempty"`
	PermissionDecision string    `json:"permissionDecision,omitempty"`
	Reason             string    `json:"permissionDecisionReason,omitempty"`
	Context            string    `json:"additionalContext,omitempty"`
}

type decision struct {
	Behavior    string          `json:"behavior"`
	Message     string          `json:"message,omitempty"`
	Input       json.RawMessage `json:"updatedInput,omitempty"`
	Permissions json.RawMessage `json:"updatedPermissions,omitempty"`
}

func (p *Payload) render(reply program.Reply) ([]byte, error) {
	output := Guarded(reply.Denial, reply.Advice, reply.Notice)
	if reply.Answer != nil && p.Event == PermissionRequest {
		output = p.Call.Decide(*reply.Answer)
	} else if reply.Answer != nil {
		output = Continue(reply.Answer.Reason)
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(output)
	return text.Bytes(), err
}

// Continue makes a Stop go on with reason as its instruction.
func Continue(reason string) Output { return Output{Decision: "block", Reason: reason} }

// Guarded is a PreToolUse's output. It denies when there is a reason, and never grants.
func Guarded(reason, context, notice string) Output {
	output := Output{SystemMessage: notice}
	switch {
	case reason != "":
		output.Specific = &specific{Event: PreToolUse, PermissionDecision: "deny", Reason: reason, Context: context}
	case context != "":
		output.Specific = &specific{Event: PreToolUse, Context: context}
	}
	return output
}

// Decide is a PermissionRequest's output for an answer.
func (c Call) Decide(answer mailbox.Answer) Output {
	d := &decision{Behavior: "allow"}
	switch {
	case answer.Deny:
		d.Behavior, d.Message = "deny", answer.Reason
	case c.Tool == ToolAsk:
		chosen := map[string]string{}
		for i, question := range gjson.Get(c.Input, "questions.#.question").Array() {
			if i < len(answer.Replies) {
				chosen[question.Str] = answer.Replies[i]
			}
		}
		d.Input, _ = sjson.SetBytes([]byte(c.Input), "answers", chosen) // a plain key in an object cannot fail
	case c.Tool == ToolPlan:
		// The client ignores a plan's allow that comes without its input.
		d.Input = json.RawMessage(c.Input)
		if c.Input == "" {
			d.Input = json.RawMessage("{}")
		}
	case answer.Always:
		d.Permissions = json.RawMessage(c.suggestions)
	}
	return Output{Specific: &specific{Event: PermissionRequest, Decision: d}}
}
