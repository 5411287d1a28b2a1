package hooks_test

import (
	"bufio"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/system/proc"
	"github.com/wakerelay/wakerelay/wake"
)

// quill is the adapter of a made-up program. Its events are one line each, a verb and a query string,
// and it reads words in reply. It has no transcript, no turn ids, and a screen that nobody understands.
var quill = program.Adapter{
	Name: "quill", Events: quillEvents{}, Terminal: program.PlainTerminal{},
	Can: program.Abilities{AnswerWithoutKeys: true, DenyCalls: true},
}

type quillEvents struct{ program.NoTranscripts }

func (quillEvents) Read(in io.Reader) (*program.Event, error) {
	line, err := bufio.NewReader(in).ReadString('\n')
	if err != nil {
		return nil, err
	}
	verb, query, _ := strings.Cut(strings.TrimSpace(line), " ")
	values, err := url.ParseQuery(query)
	command := quillCommand(values.Get("sh"))
	return &program.Event{
		Kind: map[string]program.EventKind{
			"rest": program.TurnEnded, "intend": program.CallProposed, "beg": program.CallWaits, "did": program.CallEnded,
		}[verb],
		Name: verb, SessionID: values.Get("scroll"), Response: values.Get("said"), Outcome: wake.ToolSucceeded,
		Call:    program.Call{Kind: program.CallCommand, Tool: "sh", Input: command.input()},
		Details: command, Render: renderForQuill,
	}, err
}

func renderForQuill(reply program.Reply) ([]byte, error) {
	switch {
	case reply.Denial != "":
		return []byte("NAY " + reply.Denial), nil
	case reply.Answer == nil:
		return nil, nil
	case reply.Answer.Deny:
		return []byte("NAY " + reply.Answer.Reason), nil
	}
	return []byte("AYE"), nil
}

func (quillEvents) Client(*program.Event) program.Client { return program.Client{HookMayWait: true} }
func (quillEvents) IsClient(proc.Info) bool              { return false }
func (quillEvents) SessionFromEnv() string               { return "" }
func (quillEvents) OwnsVariable(name string) bool        { return strings.HasPrefix(name, "QUILL_") }

// quillCommand is a call of the program's only tool.
type quillCommand string

func (c quillCommand) input() string          { return fmt.Sprintf(`{"line":%q}`, string(c)) }
func (c quillCommand) Effect() program.Effect { return program.Effect{Command: string(c)} }
func (c quillCommand) Subject() string        { return string(c) }
func (quillCommand) CanRemember() bool        { return false }
func (quillCommand) Answers() []wake.Answer   { return nil }
func (quillCommand) Created() bool            { return false }

func (c quillCommand) Prompt() *wake.Prompt {
	return &wake.Prompt{Kind: wake.PromptPermission, ToolName: "sh", ToolInput: []byte(c.input()), SubjectKey: "line", SubjectSaysAll: true}
}

func (c quillCommand) Summary(outcome wake.ToolOutcome) *wake.Tool {
	return &wake.Tool{Name: "sh", Summary: string(c), Outcome: outcome}
}
