package mcpserver

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/wake"
)

// mostBytes bounds what a result holds of wakes, since clients withhold a large result from the model.
const mostBytes = 30_000

// told is a wake as a model gets it: whole or in one line, with the calls that can follow.
type told struct {
	Wake    *wake.Wake        `json:"wake,omitempty"`
	Brief   string            `json:"brief,omitempty"`
	Settled *fleet.Settlement `json:"settled,omitempty"`
	Actions []toolCall        `json:"actions,omitempty"`
}

type toolCall struct {
	Tool      string    `json:"tool"`
	Arguments arguments `json:"arguments"`
}

type arguments struct {
	ID       string         `json:"id,omitempty"`
	Decision fleet.Decision `json:"decision,omitempty"`
	Reason   string         `json:"reason,omitempty"`
	Replies  []string       `json:"replies,omitempty"`
	Agent    string         `json:"agent,omitempty"`
	Verb     string         `json:"verb,omitempty"`
	Text     string         `json:"text,omitempty"`
	Prompt   string         `json:"prompt,omitempty"`
}

func tell(w wake.Wake, settled *fleet.Settlement, brief bool) told {
	calls := toolCalls(w.Actions)
	if !brief {
		w.Response = endOf(w)
		return told{Wake: &w, Settled: settled, Actions: calls}
	}
	// A line comes with only the usual replies to it.
	calls = slices.DeleteFunc(calls, func(c toolCall) bool {
		return c.Tool == "snapshot" || c.Arguments.Verb == fleet.VerbEsc || c.Arguments.Verb == fleet.VerbClearThen
	})
	return told{Brief: w.Brief(), Settled: settled, Actions: calls}
}

func (t told) size() int {
	data, _ := json.Marshal(t) // It was decoded from JSON.
	return len(data)
}

// endOf keeps the conclusion of a long response.
func endOf(w wake.Wake) string {
	over := len(w.Response) - mostBytes
	if over <= 0 {
		return w.Response
	}
	return fmt.Sprintf("(the start is left out; `wakerelay show %s` has it)\n%s", w.ID, strings.ToValidUTF8(w.Response[over:], ""))
}

// toolCalls translates a wake's actions, which are command lines of plain words. One that no tool does is left out.
func toolCalls(actions []string) (calls []toolCall) {
	for _, action := range actions {
		words := strings.Fields(action)
		if len(words) < 3 {
			continue
		}
		switch command, subject, rest := words[1], words[2], words[3:]; {
		case command == "ack":
			calls = append(calls, toolCall{command, arguments{ID: subject}})
		case command == "answer":
			calls = append(calls, toolCall{command, answerArguments(subject, rest)})
		case command != "send" || len(rest) == 0:
		case rest[0] == fleet.VerbSnapshot:
			calls = append(calls, toolCall{"snapshot", arguments{Agent: subject}})
		default:
			rest = append(rest, "", "", "") // The longest is "choose <n> --prompt ID".
			calls = append(calls, toolCall{command, arguments{Agent: subject, Verb: rest[0], Text: rest[1], Prompt: rest[3]}})
		}
	}
	return calls
}

func answerArguments(id string, flags []string) arguments {
	given := arguments{ID: id}
	for pair := range slices.Chunk(flags, 2) {
		switch decision, value := fleet.Decision(strings.TrimPrefix(pair[0], "--")), strings.Join(pair[1:], ""); decision {
		case fleet.Respond:
			given.Replies = append(given.Replies, value)
		default:
			given.Decision, given.Reason = decision, value
		}
	}
	return given
}
