package claude

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// The tools that are dialogs.
const (
	ToolAsk  = "AskUserQuestion"
	ToolPlan = "ExitPlanMode"
)

// Call is the tool call that an event is about.
type Call struct {
	Tool string
	// ID is missing from a PermissionRequest.
	ID string
	// Input is JSON. It is cut or missing when Oversized.
	Input      string
	Oversized  bool
	DurationMS int64

	response, suggestions string
}

func (c *Call) set(key string, value gjson.Result) {
	switch key {
	case "tool_name":
		c.Tool = value.Str
	case "tool_use_id":
		c.ID = value.Str
	case "tool_input":
		if value.IsObject() {
			c.Input = value.Raw
		}
	case "tool_response":
		c.response = value.Raw
	case "permission_suggestions":
		if value.Get("#").Int() > 0 {
			c.suggestions = value.Raw
		}
	case "duration_ms":
		c.DurationMS = value.Int()
	}
}

// Effect is what the call would do.
func (c Call) Effect() program.Effect {
	return EffectOf(program.Call{Tool: c.Tool, Input: c.Input, Oversized: c.Oversized})
}

// Created is true for a Write that made a new file.
func (c Call) Created() bool { return gjson.Get(c.response, "type").Str == "create" }

// CanRemember is true when the client offers a rule that "always" can add.
func (c Call) CanRemember() bool { return c.suggestions != "" }

// Subject is what stays the same from a call's request to its result, though the person may amend its input.
func (c Call) Subject() string {
	switch c.Tool {
	case ToolPlan:
		return ""
	case ToolAsk:
		return gjson.Get(c.Input, "questions.#.question").Raw
	}
	return cmp.Or(c.field("command", "file_path", "notebook_path", "url"), c.Input)
}

func (c Call) field(names ...string) string {
	for _, name := range names {
		if value := gjson.Get(c.Input, name).Str; value != "" {
			return value
		}
	}
	return ""
}

// Summary describes the call without its input and output.
func (c Call) Summary(outcome wake.ToolOutcome) *wake.Tool {
	const maxSummary = 160
	summary := plain.Line(plain.Clip(c.field("description", "file_path", "notebook_path"), maxSummary))
	return &wake.Tool{Name: c.Tool, Summary: summary, Outcome: outcome, DurationMS: c.DurationMS}
}

// Prompt is the dialog that the call raises.
func (c Call) Prompt() *wake.Prompt {
	switch c.Tool {
	case ToolAsk:
		return &wake.Prompt{Kind: wake.PromptQuestion, Questions: c.questions(), Truncated: c.Oversized}
	case ToolPlan:
		plan := c.field("plan")
		return &wake.Prompt{Kind: wake.PromptPlan, Plan: plain.Clip(plan, transcript.MaxText), Truncated: c.Oversized || len(plan) > transcript.MaxText}
	}
	prompt := program.PermissionFor(program.Call{Tool: c.Tool, Input: c.Input, Oversized: c.Oversized})
	prompt.SubjectKey, prompt.SubjectSaysAll = subjectOf(c.Tool, c.Input)
	prompt.Always = c.grants()
	return prompt
}

func (c Call) questions() []wake.Question {
	var questions []wake.Question
	for _, asked := range gjson.Get(cmp.Or(c.Input, c.response), "questions").Array() { // A result repeats an input that was too large.
		question := wake.Question{
			Question: asked.Get("question").Str, Header: asked.Get("header").Str,
			MultiSelect: asked.Get("multiSelect").Bool(), Options: []wake.Option{},
		}
		for _, option := range asked.Get("options").Array() {
			question.Options = append(question.Options, wake.Option{Label: option.Get("label").Str, Description: option.Get("description").Str})
		}
		questions = append(questions, question)
	}
	return questions
}

// Answers is what was chosen for a question that has been answered, in the order asked.
func (c Call) Answers() []wake.Answer {
	given := gjson.Get(c.Input, "answers")
	if !given.IsObject() {
		given = gjson.Get(c.response, "answers")
	}
	chosen := given.Map()
	var answers []wake.Answer
	for _, question := range c.questions() {
		if answer, ok := chosen[question.Question]; ok {
			answers = append(answers, wake.Answer{Question: question.Question, Answer: answer.String()})
		}
	}
	return answers
}
