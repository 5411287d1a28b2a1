package gemini

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/plain"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// The tools, as hooks name them.
const (
	ToolShell   = "run_shell_command"
	ToolWrite   = "write_file"
	ToolReplace = "replace"
	ToolAsk     = "ask_user"
	toolPlan    = "exit_plan_mode"
)

func kindOf(tool string) program.CallKind {
	switch tool {
	case ToolShell:
		return program.CallCommand
	case ToolWrite, ToolReplace:
		return program.CallWrite
	case ToolAsk:
		return program.CallAsk
	case toolPlan:
		return program.CallPlan
	case "read_file", "read_many_files", "glob", "grep_search", "list_directory", "web_fetch", "google_web_search",
		"get_internal_docs", "read_mcp_resource", "list_mcp_resources":
		return program.CallRead
	case "write_todos", "update_topic", "enter_plan_mode", "activate_skill", "complete_task":
		return program.CallBookkeeping
	}
	return program.CallOther
}

// call implements program.CallDetails.
type call struct {
	program.Call
	cwd      string
	response gjson.Result
	// commandNames are the programs that a command runs, which only its notice lists.
	commandNames string
}

func newCall(tool, input string) call {
	return call{Call: program.Call{Kind: kindOf(tool), Tool: tool, Input: input}}
}

func (c call) field(name string) string { return gjson.Get(c.Input, name).Str }

func (c call) Effect() program.Effect {
	file := program.File{Path: c.field("file_path")}
	switch {
	case c.Oversized:
		return program.Effect{}
	case c.Tool == ToolShell && c.field("dir_path") != "":
		return program.Effect{Command: "cd " + plain.Quote(c.field("dir_path")) + "\n" + c.field("command")}
	case c.Tool == ToolShell:
		return program.Effect{Command: c.field("command")}
	case c.Tool == ToolWrite:
		file.Content = c.field("content")
	case c.Tool == ToolReplace && c.field("old_string") == "": // This makes a new file.
		file.Content = c.field("new_string")
	case c.Tool == ToolReplace:
		file.Content = c.field("new_string")
		file.Edits = []program.Edit{{Old: c.field("old_string"), New: file.Content, All: gjson.Get(c.Input, "allow_multiple").Bool()}}
	case c.Kind != program.CallRead:
		file.Content, file.Partial = c.Input, true
	}
	return program.Effect{Files: []program.File{file}}
}

// result is what the model was told of the call.
func (c call) result() string { return textOf(c.response.Get("llmContent")) }

// failure is the error of a call that has ended, or else empty. A command that fails says so only at the end of its result.
func (c call) failure() string {
	if failed := c.response.Get("error"); failed.IsObject() {
		return cmp.Or(failed.Get("message").Str, "The tool failed.")
	}
	if c.Tool != ToolShell {
		return ""
	}
	result := strings.TrimSuffix(strings.TrimPrefix(c.result(), "<untrusted_context>\n"), "\n</untrusted_context>")
	if at := strings.LastIndex(result, "\nProcess Group PGID: "); at >= 0 {
		result = result[:at]
	}
	if strings.HasPrefix(result[strings.LastIndexByte(result, '\n')+1:], "Exit Code: ") {
		return strings.TrimPrefix(result, "Output: ")
	}
	return ""
}

func (c call) Created() bool { return c.Kind == program.CallWrite && saysCreated(c.result()) }

func saysCreated(result string) bool {
	return strings.HasPrefix(result, "Successfully created") || strings.HasPrefix(result, "Created new file")
}

func (c call) CanRemember() bool { return c.Kind.Prompt() == "" }

// Subject is the same in a call and in its notice, which has only a part of the input, and the whole path.
func (c call) Subject() string {
	switch path := c.field("file_path"); {
	case c.Kind == program.CallAsk:
		return gjson.Get(c.Input, "questions.#.question").Raw
	case c.Kind != program.CallWrite:
		return c.field("command")
	case filepath.IsAbs(path):
		return path
	default:
		return filepath.Join(c.cwd, path)
	}
}

func (c call) Summary(outcome wake.ToolOutcome) *wake.Tool {
	const maxSummary = 160
	summary := plain.Line(plain.Clip(cmp.Or(c.field("description"), c.field("file_path")), maxSummary))
	return &wake.Tool{Name: c.Tool, Summary: summary, Outcome: outcome}
}

func (c call) Prompt() *wake.Prompt {
	switch c.Kind {
	case program.CallAsk:
		return &wake.Prompt{Kind: wake.PromptQuestion, Questions: c.questions(), Truncated: c.Oversized}
	case program.CallPlan:
		plan := c.field("plan")
		return &wake.Prompt{Kind: wake.PromptPlan, Plan: plain.Clip(plan, transcript.MaxText), Truncated: len(plan) > transcript.MaxText}
	}
	prompt, rule := program.PermissionFor(c.Call), c.Tool
	switch c.Kind {
	case program.CallCommand:
		prompt.SubjectKey, prompt.SubjectSaysAll = "command", c.field("dir_path") == ""
		rule += "(" + c.commandNames + ")"
	case program.CallWrite:
		prompt.SubjectKey, rule = "file_path", "edits of all files"
	}
	prompt.Always = []wake.Grant{{Rule: rule, Scope: wake.ScopeSession}}
	return prompt
}

func (c call) questions() (questions []wake.Question) {
	for _, asked := range gjson.Get(c.Input, "questions").Array() {
		question := wake.Question{Question: asked.Get("question").Str, Header: asked.Get("header").Str, Options: []wake.Option{}}
		switch asked.Get("type").Str {
		case "text":
		case "yesno":
			question.Options = []wake.Option{{Label: "Yes"}, {Label: "No"}}
		default:
			question.MultiSelect = asked.Get("multiSelect").Bool()
			for _, option := range asked.Get("options").Array() {
				question.Options = append(question.Options, wake.Option{Label: option.Get("label").Str, Description: option.Get("description").Str})
			}
		}
		questions = append(questions, question)
	}
	return questions
}

func (c call) Answers() (answers []wake.Answer) {
	given := gjson.Get(c.result(), "answers").Map()
	for i, question := range c.questions() {
		if answer, ok := given[strconv.Itoa(i)]; ok {
			answers = append(answers, wake.Answer{Question: question.Question, Answer: answer.String()})
		}
	}
	return answers
}
