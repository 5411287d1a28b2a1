// Package gemini is the adapter for Google's Gemini CLI: its payloads, its hook outputs, its transcript and its process.
// The packages below it are the adapter's other parts.
package gemini

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/gemini/screen"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/text/jsonclip"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// Name is a wake's session.program, and the program's command.
const Name = "gemini"

// The hook events that wakerelay acts on. Esc and the end of a compaction have none, so the relay finds those in the transcript.
const (
	SessionStart = "SessionStart"
	SessionEnd   = "SessionEnd"
	BeforeAgent  = "BeforeAgent"
	AfterAgent   = "AfterAgent"
	BeforeTool   = "BeforeTool"
	AfterTool    = "AfterTool"
	Notification = "Notification"
	PreCompress  = "PreCompress"
)

// window is the context window of every Gemini model, in tokens.
const window = 1 << 20

// noResponse is what the program reports in place of an answer, also after an error.
const noResponse = "[no response text]"

const noAnswer = "The turn ended without an answer from the model."

// Adapter is Gemini CLI with only the parts that the hook needs.
func Adapter() program.Adapter {
	return program.Adapter{
		Name: Name, Events: events{}, Terminal: screen.Terminal{},
		// No hook can approve a call, and a dialog is drawn only after its hook has exited.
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
	case "prompt_response", "prompt", "details":
		return jsonclip.Limit{String: transcript.MaxText, Member: 4 * transcript.MaxText}
	case "tool_response":
		return jsonclip.Limit{String: 128 << 10, Member: 4 * transcript.MaxText}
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
	e := &program.Event{
		Name: p["hook_event_name"].Str, SessionID: p["session_id"].Str, Transcript: p["transcript_path"].Str,
		Cwd: p["cwd"].Str, WindowSize: window, Render: render,
	}
	c := newCall(p["tool_name"].Str, p["tool_input"].Raw)
	c.response = p["tool_response"]
	if e.Name == Notification {
		c = awaitedCall(p["details"], p["timestamp"].Str, e.Transcript)
	}
	c.cwd, c.Oversized = e.Cwd, slices.Contains(cut, "tool_input") || slices.Contains(cut, "details")
	e.Call, e.Details = c.Call, c
	p.translate(e, c)
	return e, nil
}

// translate sets the event's kind, and the fields that belong to that kind.
func (p payload) translate(e *program.Event, c call) {
	switch e.Name {
	case SessionStart:
		e.Kind, e.Message, e.Cause = program.SessionBegan, p["source"].Str, causeOf(p["source"].Str)
		if e.Cause == spool.Resumed {
			e.Transcript = resumedTranscript(e.Transcript, e.SessionID)
		}
	case SessionEnd:
		if !outerWasKilled() { // Otherwise the agent is lost, and the relay says so.
			e.Kind, e.Message, e.Cause = program.SessionEnded, p["reason"].Str, causeOf(p["reason"].Str)
			e.Preceding = failureOfHeadlessRun(*e)
		}
	case BeforeAgent:
		e.Kind, e.Submitted = program.TurnBegan, p["prompt"].Str
		e.Task = withoutFiles(e.Submitted)
	case AfterAgent:
		e.Continued = p["stop_hook_active"].Bool()
		turnOver(e, p["prompt_response"].Str)
	case BeforeTool:
		e.Kind = program.CallProposed
		if e.Call.Kind == program.CallPlan {
			e.Call.Kind = program.CallOther // The program may approve a plan by itself, so only its notice opens a prompt.
		}
	case Notification:
		switch {
		case p["notification_type"].Str != "ToolPermission", c.Kind == program.CallAsk:
		case c.Tool == "":
			e.Kind, e.Message = program.FormNoticed, p["details"].Get("title").Str
		default:
			e.Kind = program.CallWaits
		}
	case AfterTool:
		e.Kind, e.Outcome = program.CallEnded, wake.ToolSucceeded
		if e.Message = c.failure(); e.Message != "" {
			e.Outcome = wake.ToolFailed
		}
	case PreCompress:
		// The automatic one fires before every call of the model, whether or not anything is compressed.
		if e.Message = p["trigger"].Str; e.Message == "manual" {
			e.Kind = program.Compacting
		}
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
	case "exit":
		// The program also says this when its terminal has been taken away, which nobody may have asked for.
		if findProcess().Foreground {
			return spool.Exited
		}
	}
	return ""
}

// turnOver asks the transcript how the turn ended. The payload joins all text of the turn, and says nothing of an error.
func turnOver(e *program.Event, allText string) {
	switch t := readTurn(e.Transcript); {
	case t.Failure != "":
		e.Kind, e.Failure, e.Message = program.TurnFailed, t.Failure, t.Text
	case t.cancelled:
		e.Kind, e.Message = program.TurnInterrupted, "The turn was stopped."
	case t.Final:
		e.Kind, e.Response = program.TurnEnded, t.Text
	case allText == noResponse:
		e.Kind, e.Message = program.TurnFailed, noAnswer
	default:
		e.Kind, e.Response = program.TurnEnded, allText
	}
}

// failureOfHeadlessRun is the error of a run that ends in the middle of its turn. Neither an event nor the transcript tells of that.
func failureOfHeadlessRun(e program.Event) *program.Event {
	t := readTurn(e.Transcript)
	if client := (events{}).Client(&e); t.PromptText == "" || t.Final || t.cancelled || !client.Headless || client.LostTerminal {
		return nil
	}
	e.Kind, e.Name, e.Message = program.TurnFailed, AfterAgent, noAnswer
	return &e
}

// output is what a hook prints. The program would show anything but JSON to the person.
type output struct {
	Decision      string `json:"decision,omitempty"`
	Reason        string `json:"reason,omitempty"`
	SystemMessage string `json:"systemMessage,omitempty"`
}

// render has no place for advice on a call that is allowed: before a tool, only a denial's reason reaches the model.
func render(reply program.Reply) ([]byte, error) {
	out := output{SystemMessage: reply.Notice}
	switch {
	case reply.Answer != nil:
		out.Decision, out.Reason = "deny", reply.Answer.Reason
	case reply.Denial != "":
		out.Decision, out.Reason = "deny", reply.Denial
	case reply.Notice == "":
		return nil, nil
	}
	return json.Marshal(out)
}
