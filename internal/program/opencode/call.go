package opencode

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/patch"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/wake"
)

// The tools that wakerelay takes apart.
const (
	ToolShell = "bash"
	ToolWrite = "write"
	toolEdit  = "edit"
	toolPatch = "apply_patch"
	toolAsk   = "question"
)

func kindOf(tool string) program.CallKind {
	switch tool {
	case ToolShell:
		return program.CallCommand
	case ToolWrite, toolEdit, toolPatch:
		return program.CallWrite
	case "read", "grep", "glob", "list", "lsp", "webfetch", "websearch":
		return program.CallRead
	case toolAsk:
		return program.CallAsk
	case "todowrite", "skill":
		return program.CallBookkeeping
	}
	return program.CallOther
}

// call implements program.CallDetails.
type call struct {
	program.Call
	// state is that of a call that has ended.
	state gjson.Result
	// always holds the patterns that a request for permission offers to remember.
	always []gjson.Result
}

func (p payload) setCall(tool, id, input string, state gjson.Result) *call {
	p.Call.Kind, p.Call.Tool, p.Call.ID, p.Call.Input = kindOf(tool), tool, id, input
	details := &call{Call: p.Call, state: state}
	p.Details = details
	return details
}

func (p payload) proposed() {
	const kept = 8 << 10
	c := p.setCall(p.properties.Get("tool").Str, p.properties.Get("callID").Str, p.properties.Get("args").Raw, gjson.Result{})
	p.thread.add(record{Kind: called, ID: c.ID, Tool: c.Tool, Text: plain.Clip(c.Subject(), kept)})
	p.Kind = program.CallProposed
	if c.Kind == program.CallAsk {
		p.Call.Kind = program.CallOther // A question that is well formed has an event of its own.
	}
	if folder := c.field("workdir"); c.Tool == ToolShell && folder != "" {
		c.Input, _ = sjson.Set(c.Input, "command", "cd "+plain.Quote(folder)+"\n"+c.field("command"))
	}
}

// permissionAsked describes the request and not its call, because one call can make several.
func (p payload) permissionAsked() {
	input := cmp.Or(p.properties.Get("metadata").Raw, "{}")
	if gjson.Get(input, "command").Str == "" && gjson.Get(input, "filepath").Str == "" {
		input, _ = sjson.SetRaw(input, "patterns", cmp.Or(p.properties.Get("patterns").Raw, "[]"))
	}
	c := p.setCall(p.properties.Get("permission").Str, p.properties.Get("id").Str, input, gjson.Result{})
	c.Kind, c.always = program.CallOther, p.properties.Get("always").Array()
	p.Kind, p.Call.Kind = program.CallWaits, c.Kind
}

func (p payload) callEnded() {
	if !p.thread.turn().running {
		return // A call that was cut off ends after its turn.
	}
	part := p.properties.Get("part")
	c := p.setCall(part.Get("tool").Str, part.Get("callID").Str, part.Get("state.input").Raw, part.Get("state"))
	p.Kind = program.CallEnded
	p.Outcome, p.Message = c.outcome()
	p.thread.add(record{Kind: returned, ID: c.ID, Tool: c.Tool, Created: c.Created(), Failed: p.Outcome != wake.ToolSucceeded})
	if p.Outcome == wake.ToolDenied {
		(&thread{path: p.Transcript}).add(record{Kind: refused, Text: p.Message})
	}
}

func (c *call) outcome() (outcome wake.ToolOutcome, message string) {
	failure, first := c.state.Get("error").Str, c.state.Get("metadata.answers.0.0").Str
	switch {
	case strings.HasPrefix(failure, "The user rejected"), strings.HasPrefix(failure, "The user dismissed"):
		return wake.ToolDenied, failure
	case strings.HasPrefix(first, declined):
		return wake.ToolDenied, first
	case c.state.Get("metadata.interrupted").Bool():
		return wake.ToolInterrupted, failure
	case c.state.Get("status").Str == "error":
		return wake.ToolFailed, failure
	case c.Tool == ToolShell && c.state.Get("metadata.exit").Int() != 0:
		return wake.ToolFailed, c.state.Get("output").Str
	}
	return wake.ToolSucceeded, ""
}

func (c *call) field(name string) string { return gjson.Get(c.Input, name).Str }

func (c *call) Effect() program.Effect {
	file := program.File{Path: cmp.Or(c.field("filePath"), c.field("path"))}
	switch {
	case c.Oversized:
		return program.Effect{}
	case c.Tool == ToolShell:
		return program.Effect{Command: c.field("command")}
	case c.Tool == toolPatch:
		return program.Effect{Files: patch.Files(c.field("patchText"))}
	case c.Tool == ToolWrite:
		file.Content = c.field("content")
	case c.Tool == toolEdit:
		// With no old text, the tool writes the whole file.
		if file.Content = c.field("newString"); c.field("oldString") != "" {
			file.Edits = []program.Edit{{Old: c.field("oldString"), New: file.Content, All: gjson.Get(c.Input, "replaceAll").Bool()}}
		}
	default:
		file.Content, file.Partial = c.Input, true
	}
	return program.Effect{Files: []program.File{file}}
}

func (c *call) Created() bool {
	changes := c.state.Get("metadata.files.#.type").Raw
	return c.state.Get("metadata.exists").Type == gjson.False || strings.Contains(changes, "add") && !strings.Contains(changes, "update")
}

func (c *call) CanRemember() bool { return len(c.always) > 0 }

func (c *call) Subject() string { return cmp.Or(c.field("command"), c.field("filePath"), c.Input) }

func (c *call) Summary(outcome wake.ToolOutcome) *wake.Tool {
	const maxSummary = 160
	return &wake.Tool{
		Name: c.Tool, Summary: plain.Line(plain.Clip(cmp.Or(c.field("description"), c.field("filePath")), maxSummary)),
		Outcome: outcome, DurationMS: max(c.state.Get("time.end").Int()-c.state.Get("time.start").Int(), 0),
	}
}

func (c *call) Prompt() *wake.Prompt {
	if c.Kind == program.CallAsk {
		return &wake.Prompt{Kind: wake.PromptQuestion, Questions: c.questions(), Truncated: c.Oversized}
	}
	asked := program.PermissionFor(c.Call)
	switch {
	case c.field("command") != "":
		asked.SubjectKey, asked.SubjectSaysAll = "command", c.Tool == ToolShell
	case c.field("filepath") != "":
		asked.SubjectKey = "filepath"
	}
	for _, pattern := range c.always {
		asked.Always = append(asked.Always, wake.Grant{Rule: c.Tool + ": " + pattern.Str, Scope: wake.ScopeSession})
	}
	return asked
}

func (c *call) questions() (questions []wake.Question) {
	for _, asked := range gjson.Get(c.Input, "questions").Array() {
		question := wake.Question{
			Question: asked.Get("question").Str, Header: asked.Get("header").Str, MultiSelect: asked.Get("multiple").Bool(), Options: []wake.Option{},
		}
		for _, option := range asked.Get("options").Array() {
			question.Options = append(question.Options, wake.Option{Label: option.Get("label").Str, Description: option.Get("description").Str})
		}
		questions = append(questions, question)
	}
	return questions
}

func (c *call) Answers() (answers []wake.Answer) {
	given, questions := c.state.Get("metadata.answers").Array(), c.questions()
	for i := range min(len(given), len(questions)) {
		var labels []string
		for _, label := range given[i].Array() {
			labels = append(labels, label.Str)
		}
		answers = append(answers, wake.Answer{Question: questions[i].Question, Answer: strings.Join(labels, ", ")})
	}
	return answers
}
