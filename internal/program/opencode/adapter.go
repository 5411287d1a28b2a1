// Package opencode is the adapter for OpenCode: what its plugin reports, what the plugin is to do, and its process.
// OpenCode has no transcript file, so the hook keeps one. The packages below this one are the adapter's other parts.
package opencode

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/opencode/screen"
	"github.com/wakerelay/wakerelay/internal/storage/spool"
	"github.com/wakerelay/wakerelay/internal/text/jsonclip"
	"github.com/wakerelay/wakerelay/transcript"
	"github.com/wakerelay/wakerelay/wake"
)

// Name is a wake's session.program.
const Name = "opencode"

// Adapter is OpenCode with only the parts that the hook needs.
func Adapter() program.Adapter {
	return program.Adapter{
		Name: Name, Events: events{}, Terminal: screen.Terminal{},
		Can: program.Abilities{
			AnswerWithoutKeys: true, AnswerByKeys: true, Type: true, DenyCalls: true, ContinueTurn: true,
			AskQuestions: true, RunSubagents: true, ReportContext: true,
		},
	}
}

// events implements program.Events.
type events struct{}

// payload is one run's input, while it becomes an event.
type payload struct {
	*program.Event
	properties gjson.Result
	// thread is the transcript of the session that the event is from, which may be a subagent's.
	thread *thread
	// endsAgain is true for the twin of the event that has ended the turn.
	endsAgain bool
}

func (ev events) Read(in io.Reader) (*program.Event, error) {
	data, cut, err := jsonclip.Read(bufio.NewReaderSize(in, 16<<10), func(string) jsonclip.Limit {
		return jsonclip.Limit{String: 16 << 20, Member: 16 << 20}
	})
	if err != nil {
		return nil, fmt.Errorf("reading the payload: %w", err)
	}
	fields := gjson.ParseBytes(data).Map()
	root, own := fields["root"].Str, fields["properties"].Get("sessionID").Str
	if !gjson.ValidBytes(data) || fields["type"].Str == "" || root == "" {
		return nil, errors.New("the payload is not valid JSON with a type and a root")
	}
	defer lockTranscript(own)()
	p := payload{properties: fields["properties"], thread: openThread(own), Event: &program.Event{
		Name: fields["type"].Str, SessionID: root, Transcript: transcriptOf(root), Cwd: fields["directory"].Str,
		WindowSize: int(fields["window"].Int()), WaitNotice: `{"waits":true}` + "\n",
	}}
	if own != root {
		p.Subagent = &wake.Subagent{ID: own, Type: fields["agent"].Str}
	}
	p.Render, p.Call.Oversized = p.render, slices.Contains(cut, "properties")
	p.endsAgain = p.thread.takeNotes(fields["notes"].Array())
	p.translate(ev)
	if ids := p.thread.turn().IDs; len(ids) > 0 {
		p.TurnID = ids[len(ids)-1]
	}
	return p.Event, nil
}

// translate sets the event's kind, and the fields that belong to that kind.
func (p payload) translate(ev events) {
	switch p.Name {
	case "session.opened":
		p.opened()
	case "dispose":
		p.disposed(ev.Client(p.Event))
	case "chat.message":
		p.prompted()
	case "session.idle":
		p.rested()
	case "session.status":
		p.retrying()
	case "session.compacting", "session.compacted":
		p.compaction()
	case "tool.execute.before":
		p.proposed()
	case "message.part.updated":
		p.callEnded()
	case "question.asked":
		p.Kind = program.CallWaits
		p.setCall(toolAsk, p.properties.Get("tool.callID").Str, `{"questions":`+p.properties.Get("questions").Raw+`}`, gjson.Result{})
	case "permission.asked":
		// A headless run refuses every request at once.
		if !ev.Client(p.Event).Headless {
			p.permissionAsked()
		}
	case "permission.replied":
		p.Kind, p.Call.ID, p.Outcome = program.CallAnswered, p.properties.Get("requestID").Str, wake.ToolSucceeded
		if p.properties.Get("reply").Str == "reject" {
			p.Outcome = wake.ToolDenied
		}
	}
}

// opened is the plugin's own event. OpenCode has none for a start, nor for a change of session.
func (p payload) opened() {
	p.Kind, p.Cause = program.SessionBegan, spool.Opened
	if p.properties.Get("previous").Str != "" && transcript.Size(p.Transcript) == 0 {
		p.Cause = spool.Cleared
	}
	p.Message = string(p.Cause)
}

// disposed comes for each session when OpenCode exits, and also when it only reloads its settings.
func (p payload) disposed(client program.Client) {
	switch {
	case client.LostTerminal:
		// Its pane was killed, so the relay is to find it lost.
	case client.Shared, client.Headless:
		p.Kind = program.SessionEnded
	default:
		p.Kind, p.Cause = program.SessionEnded, spool.Unloaded
	}
}

func (p payload) prompted() {
	var typed []string
	continues := false
	for _, part := range p.properties.Get("parts").Array() {
		if part.Get("type").Str == "text" && !part.Get("synthetic").Bool() {
			typed, continues = append(typed, part.Get("text").Str), continues || part.Get("metadata."+continuesKey).Bool()
		}
	}
	text, message := strings.TrimSpace(strings.Join(typed, "\n")), p.properties.Get("message")
	p.thread.add(record{Kind: prompt, ID: message.Get("id").Str, Text: text, Agent: message.Get("agent").Str, Continues: continues})
	if p.Subagent == nil {
		p.Kind, p.Submitted, p.Automatic, p.Joins = program.TurnBegan, text, continues || len(typed) == 0, true
	}
}

// rested tells how the turn ended. OpenCode sends the same event after every end, and after some of them twice.
func (p payload) rested() {
	t := p.thread.turn()
	if t.running {
		p.thread.add(record{Kind: end})
	} else if !p.endsAgain {
		return
	}
	switch {
	case t.Failure != "":
		p.Kind, p.Failure, p.Message = program.TurnFailed, t.Failure, t.Text
	case t.stopped:
		p.Kind, p.Message = program.TurnInterrupted, "The turn was stopped."
	case t.compacted && !t.worked:
		// The end of the compaction has told of it.
	case p.Subagent != nil:
		p.Kind, p.Response = program.SubagentEnded, t.Text
	default:
		p.Kind, p.Response, p.Continued = program.TurnEnded, t.Text, t.continues
	}
}

func (p payload) compaction() {
	p.Kind, p.Automatic, p.Message = program.Compacting, p.thread.turn().worked, "manual"
	if p.Automatic {
		p.Message = "auto"
	}
	if p.Name == "session.compacted" {
		p.Kind = program.Compacted
		p.thread.add(record{Kind: compacted})
	} else {
		p.thread.add(record{Kind: compacting})
	}
}
