//go:build linux

package faults

import (
	"fmt"

	"github.com/wakerelay/wakerelay/wake"
)

// gemini has no id for a turn or a call, and only its transcript says how a turn ended.
type gemini struct{}

func (gemini) traits() traits { return traits{name: "gemini", command: []string{"gemini"}} }

func (gemini) inputBox(draft string) string {
	if draft == "" {
		draft = "  Type your message"
	}
	return rows("✦ Ready.", "", rule("─"), " ? for shortcuts", rule("▄"), " > "+draft, rule("▀"), " workspace")
}

func (gemini) dialog(command string) string {
	return rows("✦ Ready.", "", "╭"+rule("─")+"╮", "│ ? Shell  "+command+" │", "│ ╭────╮ │", "│ │ "+command+" │ │", "│ ╰────╯ │",
		"│ Allow execution of [Shell]? │", "│ │", "│ ● 1. Allow once │", "│   2. Allow for this session │", "│   3. No, suggest changes (esc) │", "╰"+rule("─")+"╯")
}

func (gemini) event(c *conversation, name string, fields payload) payload {
	fields["transcript_path"] = c.transcript()
	return c.event(name, fields)
}

func (gemini) record(c *conversation, kind, text string) {
	c.write(payload{"id": fmt.Sprint("message", c.records), "type": kind, "content": text})
}

func (p gemini) opened(c *conversation) payload {
	return p.event(c, "SessionStart", payload{"source": c.source()})
}

func (p gemini) prompted(c *conversation, text string) payload {
	p.record(c, "user", text)
	return p.event(c, "BeforeAgent", payload{"prompt": text})
}

func (p gemini) shell(c *conversation, input payload) payload {
	return p.event(c, "AfterTool", payload{"tool_name": "run_shell_command", "tool_input": input, "tool_response": payload{"llmContent": "Output: (empty)"}})
}

func (p gemini) toolUsed(c *conversation, subject string) payload {
	return p.shell(c, payload{"command": "true", "description": subject})
}

func (p gemini) finished(c *conversation, response string) payload {
	p.record(c, "gemini", response)
	return p.event(c, "AfterAgent", payload{"prompt_response": response})
}

func (gemini) rested(*conversation) {}

func (p gemini) failed(c *conversation, status wake.Status, subject string) payload {
	texts := map[wake.Status]string{wake.StatusLimitReached: "Usage limit reached", wake.StatusAPIOverloaded: "The model is overloaded", wake.StatusAPIError: "API key not valid"}
	p.record(c, "error", "[API Error: "+texts[status]+": "+subject+"]")
	return p.event(c, "AfterAgent", payload{"prompt_response": "[no response text]"})
}

func (p gemini) ended(c *conversation) payload {
	return p.event(c, "SessionEnd", payload{"reason": "exit"})
}

func (p gemini) requested(c *conversation, command string) payload {
	return p.event(c, "Notification", payload{"notification_type": "ToolPermission", "details": payload{"type": "exec", "command": command, "rootCommand": "echo"}})
}

func (p gemini) ran(c *conversation, command string) payload {
	return p.shell(c, payload{"command": command})
}

func (p gemini) denied(c *conversation) payload {
	p.record(c, "info", "Request cancelled.")
	return nil
}
