package opencode

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/wake"
)

// declined begins the answer that stands for a denied question. OpenCode's own refusal would end the turn, and has no reason.
const declined = "The user declined to answer: "

// continuesKey is in the metadata of a prompt that the hook gave.
const continuesKey = "wakerelay"

// output is a line that the plugin acts on.
type output struct {
	// Denial is thrown, which stops the tool.
	Denial string `json:"denial,omitempty"`
	Posts  []post `json:"posts,omitempty"`
}

// post is a call of OpenCode's API.
type post struct {
	URL  string `json:"url"`
	Body body   `json:"body"`
}

type body struct {
	Reply   string     `json:"reply,omitempty"`
	Message string     `json:"message,omitempty"`
	Variant string     `json:"variant,omitempty"`
	Answers [][]string `json:"answers,omitempty"`
	Agent   string     `json:"agent,omitempty"`
	Parts   []textPart `json:"parts,omitempty"`
}

type textPart struct {
	Type     string          `json:"type"`
	Text     string          `json:"text"`
	Metadata map[string]bool `json:"metadata"`
}

// render leaves out advice, because a plugin can say nothing to the model about a call that it lets pass.
func (p payload) render(reply program.Reply) ([]byte, error) {
	out := output{Denial: reply.Denial}
	if reply.Notice != "" {
		out.Posts = append(out.Posts, post{"/tui/show-toast", body{Message: reply.Notice, Variant: "warning"}})
	}
	if reply.Answer != nil {
		out.Posts = append(out.Posts, p.answer(*reply.Answer))
	}
	line, err := json.Marshal(out)
	return append(line, '\n'), err
}

func (p payload) answer(answer mailbox.Answer) post {
	request := url.PathEscape(p.properties.Get("id").Str)
	switch {
	case p.Kind == program.TurnEnded:
		// Without the agent, the prompt would run as "build" even in Plan mode.
		return post{"/session/" + url.PathEscape(p.SessionID) + "/prompt_async", body{
			Agent: p.thread.turn().agent, Parts: []textPart{{"text", answer.Reason, map[string]bool{continuesKey: true}}},
		}}
	case p.Call.Kind == program.CallAsk:
		return post{"/question/" + request + "/reply", body{Answers: chosen(p.Details.Prompt().Questions, answer)}}
	}
	reply := body{Reply: "once"}
	if answer.Deny {
		reply = body{Reply: "reject", Message: answer.Reason}
	} else if answer.Always {
		reply.Reply = "always"
	}
	return post{"/permission/" + request + "/reply", reply}
}

// chosen has a list for each question. The labels of one that takes several are taken apart again.
func chosen(questions []wake.Question, answer mailbox.Answer) (lists [][]string) {
	if answer.Deny {
		return slices.Repeat([][]string{{declined + answer.Reason}}, len(questions))
	}
	for i, reply := range answer.Replies[:min(len(answer.Replies), len(questions))] {
		list := strings.Split(reply, ", ")
		isFree := func(part string) bool {
			return !slices.ContainsFunc(questions[i].Options, func(o wake.Option) bool { return o.Label == part })
		}
		if !questions[i].MultiSelect || slices.ContainsFunc(list, isFree) {
			list = []string{reply}
		}
		lists = append(lists, list)
	}
	return lists
}
