//go:build linux

package faults

import "github.com/wakerelay/wakerelay/wake"

// codex has no event for an error, so the relay must find that in its transcript.
type codex struct{}

func (codex) traits() traits {
	return traits{name: "codex", command: []string{"codex", "--no-daemon"}, silent: true}
}

func (codex) inputBox(draft string) string {
	return rows("• Ready.", "", rule("─"), "› "+draft, rule("─"), "  default · /project")
}

func (codex) dialog(command string) string {
	return rows("• Ready.", "", "  Would you like to run the following command?", "", "  $ "+command, "",
		"› 1. Yes, proceed (y)", "  2. Yes, and don't ask again for commands that start with `echo` (p)",
		"  3. No, and tell Codex what to do differently (esc)", "", "  Press enter to confirm or esc to cancel")
}

func (codex) event(c *conversation, name string, fields payload) payload {
	fields["transcript_path"], fields["turn_id"] = c.transcript(), c.turn()
	return c.event(name, fields)
}

func (codex) record(c *conversation, kind string, fields payload) {
	fields["type"], fields["turn_id"] = kind, c.turn()
	c.write(payload{"type": "event_msg", "payload": fields})
}

func (p codex) message(c *conversation, kind, text string) {
	p.record(c, "item_completed", payload{"item": payload{"type": kind, "id": c.turn() + kind, "content": []payload{{"text": text}}}})
}

func (codex) opened(c *conversation) payload {
	return c.event("SessionStart", payload{"transcript_path": c.transcript(), "source": c.source()})
}

func (p codex) prompted(c *conversation, text string) payload {
	p.record(c, "task_started", payload{"collaboration_mode_kind": "default"})
	p.message(c, "UserMessage", text)
	return p.event(c, "UserPromptSubmit", payload{"prompt": text})
}

func (p codex) toolUsed(c *conversation, subject string) payload {
	patch := rows("*** Begin Patch", "*** Add File: "+subject, "+text", "*** End Patch")
	return p.event(c, "PostToolUse", payload{"tool_name": "apply_patch", "tool_use_id": c.turn() + "-patch", "tool_input": payload{"command": patch}})
}

func (p codex) finished(c *conversation, response string) payload {
	p.message(c, "AgentMessage", response)
	return p.event(c, "Stop", payload{"last_assistant_message": response})
}

func (p codex) rested(c *conversation) { p.record(c, "task_complete", payload{}) }

func (p codex) failed(c *conversation, status wake.Status, subject string) payload {
	kinds := map[wake.Status]string{wake.StatusLimitReached: "usage_limit_exceeded", wake.StatusAPIOverloaded: "server_overloaded", wake.StatusAPIError: "unauthorized"}
	p.record(c, "task_complete", payload{"error": payload{"message": subject, "codex_error_info": kinds[status]}})
	return nil
}

func (codex) ended(c *conversation) payload {
	return c.event("SessionEnd", payload{"transcript_path": c.transcript(), "reason": "other"})
}

func (p codex) requested(c *conversation, command string) payload {
	return p.event(c, "PermissionRequest", payload{"tool_name": "Bash", "tool_input": payload{"command": command}})
}

func (p codex) ran(c *conversation, command string) payload {
	return p.event(c, "PostToolUse", payload{"tool_name": "Bash", "tool_use_id": c.turn() + "-bash", "tool_input": payload{"command": command}})
}

func (p codex) denied(c *conversation) payload {
	p.record(c, "turn_aborted", payload{"reason": "interrupted"})
	return p.event(c, "Interrupt", payload{})
}
