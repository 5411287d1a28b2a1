//go:build linux

package faults

import (
	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/wake"
)

// claudeCode keeps no transcript, since its payloads say all that the soak needs.
type claudeCode struct{}

func (claudeCode) traits() traits { return traits{name: "claude-code", command: []string{"claude"}} }

func (claudeCode) inputBox(draft string) string {
	return rows("● Ready.", "", rule("─"), "❯\u00a0"+draft, rule("─"), "  ? for shortcuts")
}

func (claudeCode) dialog(question string) string {
	return rows(rule("─"), " ☐ Choice", "", question, "", "❯ 1. Yes", "  2. No", "", "Enter to select · Esc to cancel")
}

func (claudeCode) event(c *conversation, name string, fields payload) payload {
	fields["prompt_id"] = c.turn()
	return c.event(name, fields)
}

func (claudeCode) opened(c *conversation) payload {
	return c.event("SessionStart", payload{"source": c.source()})
}

func (p claudeCode) prompted(c *conversation, text string) payload {
	return p.event(c, "UserPromptSubmit", payload{"prompt": text})
}

func (p claudeCode) toolUsed(c *conversation, subject string) payload {
	return p.event(c, "PostToolUse", payload{"tool_name": "Bash", "tool_use_id": c.turn() + "-bash", "tool_input": payload{"command": "true", "description": subject}})
}

func (p claudeCode) finished(c *conversation, response string) payload {
	return p.event(c, "Stop", payload{"last_assistant_message": response})
}

func (claudeCode) rested(*conversation) {}

func (p claudeCode) failed(c *conversation, status wake.Status, subject string) payload {
	kind, text := "authentication_failed", "Invalid API key"
	switch status {
	case wake.StatusLimitReached:
		kind, text = "rate_limit", "You've hit your usage limit"
	case wake.StatusAPIOverloaded:
		kind, text = "overloaded", "API Error: Overloaded"
	}
	return p.event(c, "StopFailure", payload{"error": kind, "last_assistant_message": text + ": " + subject})
}

func (claudeCode) ended(c *conversation) payload {
	return c.event("SessionEnd", payload{"reason": "prompt_input_exit"})
}

func (p claudeCode) asked(c *conversation, question string) (announced, waits payload) {
	input := payload{"questions": yesOrNo(question)}
	return p.event(c, "PreToolUse", payload{"tool_name": "AskUserQuestion", "tool_use_id": c.turn() + "-ask", "tool_input": input}),
		p.event(c, "PermissionRequest", payload{"tool_name": "AskUserQuestion", "tool_input": input})
}

func (claudeCode) reply(line, question string) string {
	return gjson.Get(line, "hookSpecificOutput.decision.updatedInput.answers."+question).Str
}

func (p claudeCode) answered(c *conversation, question, reply string) payload {
	input := payload{"questions": yesOrNo(question), "answers": payload{question: reply}}
	return p.event(c, "PostToolUse", payload{"tool_name": "AskUserQuestion", "tool_use_id": c.turn() + "-ask", "tool_input": input})
}
