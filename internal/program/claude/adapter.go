// Package claude is the adapter for Claude Code: its payloads, its hook outputs, its transcript and its process.
// The packages screen and setup below it are the adapter's other two parts.
package claude

import (
	"cmp"
	"io"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/claude/screen"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/wake"
)

// OffVariable is set by tools that run the client from a hook of their own, to judge something.
const OffVariable = "CLAUDE_HOOK_JUDGE_MODE"

// Adapter is Claude Code without its set-up, which the hook does not need.
func Adapter() program.Adapter {
	return program.Adapter{
		Name: "claude-code", Events: events{}, Terminal: screen.Terminal{},
		Can: program.Abilities{
			AnswerWithoutKeys: true, AnswerByKeys: true, Type: true, DenyCalls: true, ContinueTurn: true,
			AskQuestions: true, ProposePlans: true, RunSubagents: true, ReportContext: true,
		},
	}
}

// events implements program.Events.
type events struct{}

func (events) Read(in io.Reader) (*program.Event, error) {
	p, err := ReadPayload(in)
	if err != nil {
		return nil, err
	}
	e := &program.Event{
		Name: p.Event, SessionID: p.SessionID, Transcript: p.Transcript, Cwd: p.Cwd, TurnID: p.PromptID,
		WindowSize: p.WindowSize, Subagent: p.Subagent, Unwatched: program.SwitchedOn(OffVariable),
		Call:    program.Call{Kind: KindOf(p.Call.Tool), Tool: p.Call.Tool, ID: p.Call.ID, Input: p.Call.Input, Oversized: p.Call.Oversized},
		Details: &p.Call, Render: p.render,
	}
	p.translate(e)
	return e, nil
}

// translate sets the event's kind, and the fields that belong to that kind.
func (p *Payload) translate(e *program.Event) {
	switch p.Event {
	case SessionStart:
		e.Kind, e.Cause, e.Message = program.SessionBegan, causeOf(p.Cause), p.Cause
	case SessionEnd:
		e.Kind, e.Cause, e.Message = program.SessionEnded, causeOf(p.Cause), p.Cause
	case UserPromptSubmit:
		e.Kind, e.Submitted, e.Automatic = program.TurnBegan, p.Prompt, p.FromTask() || continuesAfterLimit(p.Prompt)
		e.Task = unwrapPastes(p.Prompt)
	case Stop:
		e.Kind, e.Response, e.Continued = program.TurnEnded, p.Response, p.StopHookActive
		e.BackgroundTasks, e.AwaitsTasks = p.BackgroundTasks, p.SubagentsRun()
	case StopFailure:
		e.Kind, e.Failure = program.TurnFailed, errorStatus(p.Error, p.Response+" "+p.ErrorDetails)
		e.Message = cmp.Or(p.Response, p.ErrorDetails, p.Error)
	case Interrupt:
		e.Kind, e.Message = program.TurnInterrupted, p.Interruption()
	case PreToolUse:
		e.Kind = program.CallProposed
	case PermissionRequest:
		e.Kind = program.CallWaits
	case PermissionDenied:
		e.Kind, e.Outcome, e.Message = program.CallEnded, wake.ToolDenied, p.Cause
	case PostToolUse:
		e.Kind, e.Outcome = program.CallEnded, wake.ToolSucceeded
	case PostToolUseFailure:
		e.Kind, e.Outcome, e.Message = program.CallEnded, wake.ToolFailed, p.Error
		if p.IsInterrupt {
			e.Outcome = wake.ToolInterrupted
		}
	case Notification:
		e.Kind, e.Message = p.noticeKind(), p.Message
		if e.Kind == program.FormClosed && !strings.HasSuffix(p.Message, "accept") {
			e.Outcome = wake.ToolDenied
		}
	case SubagentStop:
		if !p.Housekeeping {
			e.Kind, e.Response = program.SubagentEnded, p.Response
		}
	case PreCompact:
		e.Kind, e.Message, e.Automatic = program.Compacting, p.Cause, p.Cause != "manual"
	case PostCompact:
		e.Kind = program.Compacted
	}
}

func causeOf(word string) spool.Cause {
	switch word {
	case "startup":
		return spool.Started
	case "clear":
		return spool.Cleared
	case "resume":
		return spool.Resumed
	case "compact":
		return spool.Compacted
	case "prompt_input_exit":
		return spool.Exited
	}
	return ""
}
