package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/patch"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// The tools, as hooks name them.
const (
	ToolShell = "Bash"
	ToolPatch = "apply_patch"
	ToolAsk   = "request_user_input"
)

// An answer in the user's own words is recorded as this option, and a note with this prefix.
const (
	OtherOption = "None of the above"
	NotePrefix  = "user_note: "
)

func kindOf(tool string) program.CallKind {
	switch tool {
	case ToolShell:
		return program.CallCommand
	case ToolPatch:
		return program.CallWrite
	case ToolAsk:
		return program.CallAsk
	case "view_image":
		return program.CallRead
	case "update_plan":
		return program.CallBookkeeping
	}
	return program.CallOther
}

// call implements program.CallDetails.
type call struct {
	program.Call
	response string
}

// command is the shell's command, or the patch.
func (c call) command() string { return gjson.Get(c.Input, "command").Str }

func (c call) Effect() program.Effect {
	switch {
	case c.Oversized:
		return program.Effect{}
	case c.Tool == ToolShell:
		return program.Effect{Command: c.command(), Files: patch.InCommand(c.command())}
	case c.Tool == ToolPatch:
		return program.Effect{Files: patch.Files(c.command())}
	}
	return program.Effect{Files: []program.File{{Path: gjson.Get(c.Input, "path").Str, Content: c.Input, Partial: true}}}
}

func (c call) Created() bool {
	return c.Tool == ToolPatch && strings.Contains(c.response, "\nA ") && !strings.Contains(c.response, "\nM ")
}

func (c call) CanRemember() bool { return c.Tool == ToolShell || c.Tool == ToolPatch }

// Subject leaves out the reason that only a request for permission has.
func (c call) Subject() string { return cmp.Or(c.command(), c.Input) }

func (c call) paths() (paths []string) {
	if c.Tool == ToolPatch {
		for _, file := range patch.Files(c.command()) {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

func (c call) Summary(outcome wake.ToolOutcome) *wake.Tool {
	const maxSummary = 160
	return &wake.Tool{Name: c.Tool, Summary: plain.Line(plain.Clip(strings.Join(c.paths(), ", "), maxSummary)), Outcome: outcome}
}

func (c call) Prompt() *wake.Prompt {
	switch c.Kind {
	case program.CallAsk:
		return &wake.Prompt{Kind: wake.PromptQuestion, Questions: Questions(gjson.Get(c.Input, "questions")), Truncated: c.Oversized}
	case program.CallPlan:
		plan := gjson.Get(c.Input, "plan").Str
		return &wake.Prompt{Kind: wake.PromptPlan, Plan: plan, Truncated: len(plan) >= transcript.MaxText}
	}
	prompt := program.PermissionFor(c.Call)
	if c.CanRemember() {
		prompt.SubjectKey, prompt.SubjectSaysAll = "command", true
	}
	if c.Tool == ToolShell {
		// Only the dialog says how much of the command the rule keeps.
		prompt.Always = []wake.Grant{{Rule: "commands that start like one of those in: " + plain.Clip(plain.Line(c.command()), 200), Scope: wake.ScopeUser}}
	}
	for _, path := range c.paths() {
		prompt.Always = append(prompt.Always, wake.Grant{Rule: "edits of " + path, Scope: wake.ScopeSession})
	}
	return prompt
}

// Questions reads the list that the tool for questions takes.
func Questions(list gjson.Result) (questions []wake.Question) {
	for _, asked := range list.Array() {
		question := wake.Question{Question: asked.Get("question").Str, Header: asked.Get("header").Str, Options: []wake.Option{}}
		for _, option := range asked.Get("options").Array() {
			question.Options = append(question.Options, wake.Option{Label: option.Get("label").Str, Description: option.Get("description").Str})
		}
		questions = append(questions, question)
	}
	return questions
}

func (c call) Answers() (answers []wake.Answer) {
	given := gjson.Get(c.response, "answers").Map()
	for _, asked := range gjson.Get(c.Input, "questions").Array() {
		var parts []string
		for _, part := range given[asked.Get("id").Str].Get("answers").Array() {
			parts = append(parts, strings.TrimPrefix(part.Str, NotePrefix))
		}
		if len(parts) > 1 {
			parts = slices.DeleteFunc(parts, func(part string) bool { return part == OtherOption })
		}
		if len(parts) > 0 {
			answers = append(answers, wake.Answer{Question: asked.Get("question").Str, Answer: strings.Join(parts, ": ")})
		}
	}
	return answers
}
