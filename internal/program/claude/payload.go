package claude

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/text/jsonclip"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// The hook events that wakerelay acts on.
const (
	SessionStart       = "SessionStart"
	SessionEnd         = "SessionEnd"
	UserPromptSubmit   = "UserPromptSubmit"
	PreToolUse         = "PreToolUse"
	PermissionRequest  = "PermissionRequest"
	PermissionDenied   = "PermissionDenied"
	PostToolUse        = "PostToolUse"
	PostToolUseFailure = "PostToolUseFailure"
	Notification       = "Notification"
	Stop               = "Stop"
	StopFailure        = "StopFailure"
	Interrupt          = "Interrupt"
	SubagentStop       = "SubagentStop"
	PreCompact         = "PreCompact"
	PostCompact        = "PostCompact"
)

// The types of Notification that wakerelay acts on.
const (
	noticeIdle       = "idle_prompt"
	noticeDialog     = "permission_prompt"
	noticeForm       = "elicitation_dialog"
	noticeFormClosed = "elicitation_response"
)

// NoticeTypes is the matcher that keeps the client from running the hook for its other notifications.
const NoticeTypes = noticeIdle + "|" + noticeDialog + "|" + noticeForm + "|" + noticeFormClosed

// maxToolInput is the most of a call's input that is read; the guard sees all of that.
const maxToolInput = 16 << 20

// Payload is a hook's input. Fields that an event or a version lacks are zero.
type Payload struct {
	Event, SessionID, Transcript, Cwd string
	// PromptID is the same for all events of one turn.
	PromptID   string
	WindowSize int
	// Subagent is nil on the main thread.
	Subagent *wake.Subagent
	// Housekeeping marks a subagent that the client ran for itself.
	Housekeeping bool

	// Prompt is what was submitted.
	Prompt string
	// Response is last_assistant_message.
	Response        string
	StopHookActive  bool
	BackgroundTasks []wake.BackgroundTask

	Call Call

	// Error is the kind of an API error, or a tool's error text.
	Error, ErrorDetails string
	IsInterrupt         bool
	// Cause is a SessionStart's source, a compaction's trigger, or the reason for an end or a denial.
	Cause            string
	NotificationType string
	Message          string
}

func payloadLimit(key string) jsonclip.Limit {
	switch key {
	case "tool_input":
		return jsonclip.Limit{String: maxToolInput, Member: maxToolInput}
	case "tool_response":
		return jsonclip.Limit{String: 4 << 10, Member: 64 << 10}
	case "last_assistant_message", "prompt", "error", "permission_suggestions", "background_tasks":
		return jsonclip.Limit{String: transcript.MaxText, Member: 2 * transcript.MaxText}
	}
	return jsonclip.Limit{String: 8 << 10, Member: 64 << 10}
}

// ReadPayload reads one payload, and no further.
func ReadPayload(in io.Reader) (*Payload, error) {
	data, cut, err := jsonclip.Read(bufio.NewReaderSize(in, 16<<10), payloadLimit)
	if err != nil {
		return nil, fmt.Errorf("reading the payload: %w", err)
	}
	if !gjson.ValidBytes(data) {
		return nil, errors.New("the payload is not valid JSON")
	}
	p := &Payload{Call: Call{Oversized: slices.Contains(cut, "tool_input")}}
	var subagent wake.Subagent
	gjson.ParseBytes(data).ForEach(func(key, value gjson.Result) bool {
		p.set(key.Str, value, &subagent)
		return true
	})
	if subagent.ID != "" {
		p.Subagent = &subagent
	}
	if p.Event == "" {
		return nil, errors.New("the payload has no hook_event_name")
	}
	return p, nil
}

func (p *Payload) set(key string, value gjson.Result, subagent *wake.Subagent) {
	switch key {
	case "hook_event_name":
		p.Event = value.Str
	case "session_id":
		p.SessionID = value.String()
	case "transcript_path":
		p.Transcript = value.Str
	case "cwd":
		p.Cwd = value.Str
	case "prompt_id":
		p.PromptID = value.Str
	case "context_window":
		p.WindowSize = int(value.Get("context_window_size").Int())
	case "agent_id":
		subagent.ID = value.Str
	case "agent_type":
		subagent.Type, p.Housekeeping = value.Str, value.Str == ""
	case "prompt":
		p.Prompt = value.Str
	case "last_assistant_message":
		p.Response = value.Str
	case "stop_hook_active":
		p.StopHookActive = value.Bool()
	case "background_tasks":
		p.BackgroundTasks = runningTasks(value)
	case "error":
		p.Error = value.String()
	case "error_details":
		p.ErrorDetails = value.String()
	case "is_interrupt":
		p.IsInterrupt = value.Bool()
	case "reason", "trigger":
		p.Cause = value.Str
	case "source":
		if p.Cause == "" {
			p.Cause = value.Str
		}
	case "notification_type":
		p.NotificationType = value.Str
	case "message":
		p.Message = value.Str
	default:
		p.Call.set(key, value)
	}
}

func runningTasks(list gjson.Result) []wake.BackgroundTask {
	var tasks []wake.BackgroundTask
	for _, task := range list.Array() {
		switch task.Get("status").Str {
		case "completed", "failed", "killed", "stopped":
		default:
			tasks = append(tasks, wake.BackgroundTask{ID: task.Get("id").Str, Type: task.Get("type").Str, Description: task.Get("description").Str})
		}
	}
	return tasks
}

// SubagentsRun is true when the turn will go on by itself. A background shell may run for ever, so it does not count.
// A teammate is listed even while it rests, so only the client's Presence tells.
func (p *Payload) SubagentsRun() bool {
	return slices.ContainsFunc(p.BackgroundTasks, func(task wake.BackgroundTask) bool { return task.Type == "subagent" || task.Type == "workflow" })
}

// FromTask is true for the prompt that the client writes itself when a background task ends.
func (p *Payload) FromTask() bool {
	return strings.HasPrefix(strings.TrimSpace(p.Prompt), "<task-notification>")
}

// Interruption says in words why an Interrupt came.
func (p *Payload) Interruption() string {
	if p.Cause == "permission_denied" {
		return "A dialog was dismissed."
	}
	return "The turn was stopped."
}

// noticeKind classifies a Notification. The earliest versions give only its text.
func (p *Payload) noticeKind() program.EventKind {
	untyped := p.NotificationType == ""
	switch {
	case p.NotificationType == noticeIdle, untyped && strings.Contains(p.Message, "waiting for your input"):
		return program.WentIdle
	case p.NotificationType == noticeDialog, untyped && strings.Contains(p.Message, "needs your"):
		return program.DialogNoticed
	case p.NotificationType == noticeForm:
		return program.FormNoticed
	case p.NotificationType == noticeFormClosed:
		return program.FormClosed
	}
	return program.Ignored
}
