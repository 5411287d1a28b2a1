//go:build linux

package faults

import (
	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/wake"
)

// openCode speaks as its plugin does, and leaves the transcript to the hook.
type openCode struct{}

func (openCode) traits() traits {
	return traits{name: "opencode", command: []string{"opencode"}, silent: true}
}

func (openCode) inputBox(draft string) string {
	return rows("     Ready.", "", "  ┃", "  ┃  "+draft, "  ┃", "  ┃  Build · demo", "  ╹"+rule("▀"), "   ctrl+p commands")
}

func (openCode) dialog(question string) string {
	return rows("     Ready.", "", "  ┃", "  ┃  "+question, "  ┃", "  ┃  1. Yes", "  ┃  2. No", "  ┃", "  ┃  ↑↓ select  enter submit  esc dismiss", "  ┃")
}

func (openCode) event(c *conversation, kind string, properties payload, notes ...payload) payload {
	properties["sessionID"] = c.id
	for i, note := range notes {
		notes[i] = payload{"properties": note}
	}
	return payload{"type": kind, "root": c.id, "directory": c.home.Project, "properties": properties, "notes": notes}
}

// busy is the note that begins each reply of the model.
func (openCode) busy() payload { return payload{"status": payload{"type": "busy"}} }

func (p openCode) opened(c *conversation) payload { return p.event(c, "session.opened", payload{}) }

func (p openCode) prompted(c *conversation, text string) payload {
	return p.event(c, "chat.message", payload{"message": payload{"id": c.turn(), "agent": "build"}, "parts": []payload{{"type": "text", "text": text}}})
}

func (p openCode) callEnded(c *conversation, tool string, state payload) payload {
	state["status"] = "completed"
	return p.event(c, "message.part.updated", payload{"part": payload{"tool": tool, "callID": c.turn() + tool, "state": state}}, p.busy())
}

func (p openCode) toolUsed(c *conversation, subject string) payload {
	return p.callEnded(c, "bash", payload{"input": payload{"command": "true", "description": subject}})
}

func (p openCode) finished(c *conversation, response string) payload {
	return p.event(c, "session.idle", payload{}, p.busy(),
		payload{"part": payload{"type": "text", "id": c.turn() + "-text", "text": response}},
		payload{"part": payload{"type": "step-finish", "id": c.turn() + "-step", "reason": "stop"}})
}

func (openCode) rested(*conversation) {}

func (p openCode) failed(c *conversation, status wake.Status, subject string) payload {
	data := payload{"statusCode": 401, "message": "Invalid API key: " + subject}
	switch status {
	case wake.StatusLimitReached:
		data = payload{"statusCode": 429, "message": "The usage limit is reached: " + subject}
	case wake.StatusAPIOverloaded:
		data = payload{"statusCode": 529, "message": "Overloaded: " + subject}
	}
	return p.event(c, "session.idle", payload{}, p.busy(), payload{"error": payload{"name": "APIError", "data": data}})
}

func (p openCode) ended(c *conversation) payload { return p.event(c, "dispose", payload{}) }

func (p openCode) asked(c *conversation, question string) (announced, waits payload) {
	properties := payload{"id": c.turn() + "-request", "tool": payload{"callID": c.turn() + "question"}, "questions": yesOrNo(question)}
	return nil, p.event(c, "question.asked", properties, p.busy())
}

func (openCode) reply(line, _ string) string { return gjson.Get(line, "posts.0.body.answers.0.0").Str }

func (p openCode) answered(c *conversation, question, reply string) payload {
	return p.callEnded(c, "question", payload{"input": payload{"questions": yesOrNo(question)}, "metadata": payload{"answers": [][]string{{reply}}}})
}
