package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/shell"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/codex"
	"github.com/wakerelay/wakerelay/internal/storage/mailbox"
	"github.com/wakerelay/wakerelay/wake"
)

// The requests that the daemon makes of its clients.
const (
	askQuestions = "item/tool/requestUserInput"
	approveRun   = "item/commandExecution/requestApproval"
	approveEdit  = "item/fileChange/requestApproval"
)

// requestDelay is how long after its event a request may take to be made, since all hooks must end first.
const requestDelay = 3 * time.Second

// Answer replies to the daemon's open request. The daemon takes the first reply, and closes the dialog in every client.
func (Control) Answer(ctx context.Context, client program.Observed, asked wake.Wake, answer mailbox.Answer) error {
	id := client.SessionID
	if asked.Subagent != nil {
		id = asked.Subagent.ID
	}
	for {
		err := withThread(ctx, client, id, func(t thread) error { return t.answer(ctx, *asked.Prompt, answer) })
		if !errors.Is(err, program.ErrNotOpen) || time.Since(asked.Timestamp).Abs() > requestDelay {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (t thread) answer(ctx context.Context, prompt wake.Prompt, answer mailbox.Answer) error {
	// A plan is open once its turn has ended, and any other prompt while its turn waits.
	if isPlan := prompt.Kind == wake.PromptPlan; isPlan && t.running() || !isPlan && !t.waits() {
		return program.ErrNotOpen
	}
	joined, err := t.ask(ctx, "thread/resume", `,"excludeTurns":true`)
	if err != nil {
		return err
	}
	if prompt.Kind == wake.PromptPlan {
		return t.answerPlan(ctx, joined, answer)
	}
	request, err := t.openRequest(ctx, prompt)
	if err != nil {
		return err
	}
	result, err := resultFor(request, answer)
	if err == nil && answer.Deny && prompt.Kind == wake.PromptPermission {
		// A refusal has no room for a reason. As a prompt that is sent first, it reaches the model together with the refusal.
		_ = t.submit(ctx, answer.Reason, "") // A subagent takes no prompts.
	}
	if err == nil {
		err = t.send(ctx, message{ID: []byte(request.Get("id").Raw), Result: []byte(result)})
	}
	if err == nil {
		_, err = t.await(ctx, func(m gjson.Result) bool {
			return m.Get("method").Str == "serverRequest/resolved" && m.Get("params.requestId").Raw == request.Get("id").Raw
		})
	}
	return err
}

// answerPlan does what the dialog in the terminal does, which the daemon knows nothing of.
func (t thread) answerPlan(ctx context.Context, joined gjson.Result, answer mailbox.Answer) error {
	if answer.Deny {
		return t.submit(ctx, answer.Reason, "")
	}
	return t.submit(ctx, "Implement the plan.", fmt.Sprintf(`,"collaborationMode":{"mode":"default","settings":{"model":%s,"reasoning_effort":%s}}`,
		quoted(joined.Get("model").Str), cmp.Or(joined.Get("reasoningEffort").Raw, "null")))
}

// openRequest finds the one request that is this prompt. The daemon repeats the open ones to a client that has joined.
func (t thread) openRequest(ctx context.Context, prompt wake.Prompt) (gjson.Result, error) {
	if len(t.requests) == 0 {
		if _, err := t.await(ctx, func(gjson.Result) bool { return len(t.requests) > 0 }); err != nil {
			return gjson.Result{}, err
		}
	}
	// Any further requests arrive before the reply to this call.
	if _, err := t.ask(ctx, "thread/read", ""); err != nil {
		return gjson.Result{}, err
	}
	found := slices.DeleteFunc(t.requests, func(request gjson.Result) bool {
		return request.Get("params.threadId").Str != t.id || !isPrompt(request, prompt)
	})
	switch {
	case len(found) == 0:
		return gjson.Result{}, errors.New("what Codex waits for is not this prompt, or cannot be answered through its daemon: answer it in its terminal")
	case len(found) > 1 && prompt.ToolName == codex.ToolPatch:
		return gjson.Result{}, errors.New("several edits wait, and Codex's daemon does not say which is which: answer them in its terminal")
	}
	return found[0], nil
}

func isPrompt(request gjson.Result, prompt wake.Prompt) bool {
	switch params := request.Get("params"); request.Get("method").Str {
	case askQuestions:
		return slices.EqualFunc(codex.Questions(params.Get("questions")), prompt.Questions, func(a, b wake.Question) bool { return a.Question == b.Question })
	case approveRun:
		// The request has the whole command line, such as: /bin/bash -lc 'make test'
		words, _ := shell.Fields(params.Get("command").Str, nil)
		return prompt.ToolName == codex.ToolShell && len(words) > 0 && words[len(words)-1] == gjson.GetBytes(prompt.ToolInput, "command").Str
	case approveEdit:
		return prompt.ToolName == codex.ToolPatch
	}
	return false
}

// resultFor is the JSON of the reply.
func resultFor(request gjson.Result, answer mailbox.Answer) (string, error) {
	switch method, rule := request.Get("method").Str, request.Get("params.proposedExecpolicyAmendment"); {
	case method == askQuestions:
		return answersFor(request.Get("params.questions").Array(), answer), nil
	case answer.Deny:
		return `{"decision":"decline"}`, nil
	case !answer.Always:
		return `{"decision":"accept"}`, nil
	case method == approveEdit:
		return `{"decision":"acceptForSession"}`, nil
	case rule.IsArray():
		return `{"decision":{"acceptWithExecpolicyAmendment":{"execpolicy_amendment":` + rule.Raw + `}}}`, nil
	}
	return "", errors.New("there is no rule that Codex could remember for this command: use --allow")
}

// answersFor words a free reply, and the reason for a refusal, as the dialog in the terminal words a note.
func answersFor(questions []gjson.Result, answer mailbox.Answer) string {
	members := make([]string, len(questions))
	for i, question := range questions {
		reply := answer.Reason
		if !answer.Deny {
			reply = answer.Replies[i]
		}
		list := quoted(reply)
		if answer.Deny || !slices.ContainsFunc(question.Get("options.#.label").Array(), func(label gjson.Result) bool { return label.Str == reply }) {
			list = quoted(codex.OtherOption) + "," + quoted(codex.NotePrefix+reply)
		}
		members[i] = quoted(question.Get("id").Str) + `:{"answers":[` + list + `]}`
	}
	return `{"answers":{` + strings.Join(members, ",") + `}}`
}
