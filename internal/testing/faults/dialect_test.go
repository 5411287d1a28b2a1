//go:build linux

package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
	"github.com/wakerelay/wakerelay/wake"
)

type payload = testrig.Payload

// dialect is how one program looks on its screen, in its payloads and in its transcript.
// The methods that take a conversation write its records, and return the hook's payload. That is nil where no hook fires.
type dialect interface {
	traits() traits
	inputBox(draft string) string
	dialog(subject string) string

	opened(c *conversation) payload
	prompted(c *conversation, text string) payload
	toolUsed(c *conversation, subject string) payload
	finished(c *conversation, response string) payload
	// rested follows the hooks of a finished turn.
	rested(c *conversation)
	failed(c *conversation, status wake.Status, subject string) payload
	ended(c *conversation) payload
}

// asksQuestions is a program whose hook waits for the answer.
type asksQuestions interface {
	// asked has the payload that announces a question, if there is one, and that of the hook which waits.
	asked(c *conversation, question string) (announced, waits payload)
	// reply reads one line of that hook's output. It is empty for a line without an answer.
	reply(line, question string) string
	answered(c *conversation, question, reply string) payload
}

// asksPermission is a program whose dialogs take keys. A denial ends its turn.
type asksPermission interface {
	requested(c *conversation, command string) payload
	ran(c *conversation, command string) payload
	denied(c *conversation) payload
}

type traits struct {
	// name is the adapter's.
	name    string
	command []string
	// silent is true for a program whose first event comes with its first prompt.
	silent bool
}

var dialects = []dialect{claudeCode{}, codex{}, gemini{}, openCode{}}

// conversation is one session of an agent.
type conversation struct {
	home    *testrig.Home
	id      string
	resumed bool
	// turns counts its prompts, and records its transcript's lines.
	turns, records int
}

func (c *conversation) turn() string { return fmt.Sprint(c.id, "-turn", c.turns) }

func (c *conversation) source() string {
	if c.resumed {
		return "resume"
	}
	return "startup"
}

func (c *conversation) transcript() string { return c.home.Root + "/" + c.id + ".jsonl" }

func (c *conversation) write(record payload) {
	c.records++
	record["timestamp"] = time.Now().UTC().Format(time.RFC3339Nano)
	file, err := os.OpenFile(c.transcript(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	check(c.home.T, err)
	defer file.Close()
	check(c.home.T, json.NewEncoder(file).Encode(record))
}

// event has the fields that all programs but OpenCode share.
func (c *conversation) event(name string, fields payload) payload {
	fields["hook_event_name"], fields["session_id"], fields["cwd"] = name, c.id, c.home.Project
	return fields
}

func rule(stroke string) string { return strings.Repeat(stroke, 80) }

func rows(lines ...string) string { return strings.Join(lines, "\n") }

func yesOrNo(question string) []payload {
	return []payload{{"question": question, "header": "Choice", "options": []payload{{"label": "Yes"}, {"label": "No"}}}}
}
