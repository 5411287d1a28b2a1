// Package codex is the adapter for OpenAI's Codex: its payloads, its hook outputs, its transcript and its process.
// The packages below it are the adapter's other parts.
package codex

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/codex/screen"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/text/jsonclip"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// Name is a wake's session.program.
const Name = "codex"

// The hook events that wakerelay acts on. An API error has none, so the relay finds that in the transcript.
const (
	SessionStart      = "SessionStart"
	SessionEnd        = "SessionEnd"
	UserPromptSubmit  = "UserPromptSubmit"
	PreToolUse        = "PreToolUse"
	PermissionRequest = "PermissionRequest"
	PostToolUse       = "PostToolUse"
	Stop              = "Stop"
	Interrupt         = "Interrupt"
	SubagentStop      = "SubagentStop"
	PreCompact        = "PreCompact"
	PostCompact       = "PostCompact"
)

// Adapter is Codex with only the parts that the hook needs.
func Adapter() program.Adapter {
	return program.Adapter{
		Name: Name, Events: events{}, Terminal: screen.Terminal{},
		// A hook that waited for an answer would hide the dialog.
		Can: program.Abilities{
			AnswerByKeys: true, Type: true, DenyCalls: true, ContinueTurn: true,
			AskQuestions: true, ProposePlans: true, RunSubagents: true, ReportContext: true,
		},
	}
}

// events implements program.Events and program.Observer.
type events struct{ program.Unobserved }

func payloadLimit(key string) jsonclip.Limit {
	switch key {
	case "tool_input":
		return jsonclip.Limit{String: 16 << 20, Member: 16 << 20}
	case "last_assistant_message", "prompt", "tool_response":
		return jsonclip.Limit{String: transcript.MaxText, Member: 2 * transcript.MaxText}
	}
	return jsonclip.Limit{String: 8 << 10, Member: 64 << 10}
}

// payload is a hook's input, by its keys.
type payload map[string]gjson.Result

func (events) Read(in io.Reader) (*program.Event, error) {
	data, cut, err := jsonclip.Read(bufio.NewReaderSize(in, 16<<10), payloadLimit)
	if err != nil {
		return nil, fmt.Errorf("reading the payload: %w", err)
	}
	p := payload(gjson.ParseBytes(data).Map())
	if !gjson.ValidBytes(data) || p["hook_event_name"].Str == "" {
		return nil, errors.New("the payload is not valid JSON with a hook_event_name")
	}
	tool := p["tool_name"].Str
	e := &program.Event{
		Name: p["hook_event_name"].Str, SessionID: p["session_id"].Str, Transcript: p["transcript_path"].Str,
		Cwd: p["cwd"].Str, TurnID: p["turn_id"].Str, Render: render,
		Call: program.Call{Kind: kindOf(tool), Tool: tool, ID: p["tool_use_id"].Str, Input: p["tool_input"].Raw, Oversized: slices.Contains(cut, "tool_input")},
	}
	e.Details = call{e.Call, p["tool_response"].String()}
	if id := p["agent_id"].Str; id != "" {
		e.Subagent = &wake.Subagent{ID: id, Type: p["agent_type"].Str}
	}
	p.translate(e)
	if e.Subagent != nil {
		e.Transcript = "" // It is the subagent's own, whose end must not pass for the agent's.
	}
	return e, nil
}

// translate sets the event's kind, and the fields that belong to that kind.
func (p payload) translate(e *program.Event) {
	switch e.Name {
	case SessionStart:
		sessionStarted(e, p["source"].Str)
	case SessionEnd:
		sessionEnded(e)
	case UserPromptSubmit:
		if e.Subagent == nil {
			e.Kind, e.Submitted = program.TurnBegan, p["prompt"].Str
		}
	case Stop:
		e.Kind, e.Response, e.Continued = program.TurnEnded, p["last_assistant_message"].Str, p["stop_hook_active"].Bool()
		stopped(e)
	case Interrupt:
		e.Kind, e.Message, e.WindowSize = program.TurnInterrupted, "The turn was stopped.", readTurn(e.Transcript).window
	case PreToolUse:
		e.Kind = program.CallProposed
		if e.Call.Kind == program.CallAsk {
			asked(e)
		}
	case PermissionRequest:
		// The event comes also where Codex decides by itself, and shows no dialog.
		if t := readTurn(e.Transcript); !t.selfReviewed && findHost().role != headless {
			e.Kind, e.WindowSize = program.CallWaits, t.window
		}
	case PostToolUse:
		e.Kind, e.Outcome = program.CallEnded, wake.ToolSucceeded
		if e.Call.Kind != program.CallAsk && callFailed(e.Transcript, e.Call.ID) {
			e.Outcome, e.Message = wake.ToolFailed, p["tool_response"].String()
		}
	case SubagentStop:
		e.Kind, e.Response = program.SubagentEnded, p["last_assistant_message"].Str
	case PreCompact, PostCompact:
		e.Kind, e.Message, e.Automatic = program.Compacting, p["trigger"].Str, p["trigger"].Str != "manual"
		if e.Name == PostCompact {
			e.Kind = program.Compacted
		}
	}
}

// sessionStarted comes only with a conversation's first prompt, and again with the first after a compaction.
func sessionStarted(e *program.Event, source string) {
	e.Kind, e.Message, e.Cause = program.SessionBegan, source, spool.Opened
	switch source {
	case "compact":
		e.Kind = program.Ignored
	case "clear":
		e.Cause = spool.Cleared
	case "resume":
		e.Cause = spool.Resumed
	}
}

func sessionEnded(e *program.Event) {
	e.Kind, e.Cause = program.SessionEnded, spool.Unloaded
	switch findHost().role {
	case server:
		e.Cause = spool.Exited
	case headless:
		e.Cause = ""
		// The run ends before the relay could find its error.
		if t := readTurn(e.Transcript); t.Failure != "" {
			failed := *e
			failed.Kind, failed.Failure, failed.Message, failed.WindowSize = program.TurnFailed, t.Failure, t.Text, t.window
			failed.TurnID, e.Preceding = strings.Join(t.IDs, ""), &failed
		}
	}
}

// stopped adds what the payload leaves out: a plan, whose dialog follows, and what the agent said without waiting for an answer.
func stopped(e *program.Event) {
	t := readTurn(e.Transcript)
	if !slices.Contains(t.IDs, e.TurnID) {
		return
	}
	e.WindowSize = t.window
	if t.plan != "" && findHost().role != headless {
		input, _ := json.Marshal(map[string]string{"plan": t.plan})
		e.Kind, e.Call = program.CallWaits, program.Call{Kind: program.CallPlan, Tool: "plan", ID: e.TurnID, Input: string(input)}
		e.Details = call{Call: e.Call}
		return
	}
	e.Response = t.withAsides(e.Response)
}

// asked makes an ordinary call of a question that Codex is about to refuse, as it does outside Plan mode.
func asked(e *program.Event) {
	t := readTurn(e.Transcript)
	e.WindowSize = t.window
	if h := findHost(); e.Subagent != nil || h.role == headless || t.mode == "default" && !h.asksInEveryMode() {
		e.Call.Kind = program.CallOther
	}
}

// output is what a hook prints. Codex shows an error for any other key.
type output struct {
	Decision      string    `json:"decision,omitempty"`
	Reason        string    `json:"reason,omitempty"`
	SystemMessage string    `json:"systemMessage,omitempty"`
	Specific      *specific `json:"hookSpecificOutput,omitempty"`
}

type specific struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
	Context  string `json:"additionalContext,omitempty"`
}

func render(reply program.Reply) ([]byte, error) {
	out := output{SystemMessage: reply.Notice}
	switch {
	case reply.Answer != nil:
		out.Decision, out.Reason = "block", reply.Answer.Reason
	case reply.Denial != "":
		out.Specific = &specific{Event: PreToolUse, Decision: "deny", Reason: reply.Denial, Context: reply.Advice}
	case reply.Advice != "":
		out.Specific = &specific{Event: PreToolUse, Context: reply.Advice}
	}
	return json.Marshal(out)
}
