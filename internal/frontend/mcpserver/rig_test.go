package mcpserver

import (
	"context"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

// orchestrator is the SDK's client, talking to the built program.
type orchestrator struct {
	*testrig.Home
	session *mcp.ClientSession
	server  *exec.Cmd
}

func newHome(t *testing.T) *testrig.Home {
	t.Parallel()
	return testrig.NewHome(t)
}

func connect(h *testrig.Home, env ...string) orchestrator {
	h.T.Helper()
	server := h.Command("wakerelay", "mcp")
	server.Env = append(server.Env, env...)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(h.T.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		h.T.Fatal(err)
	}
	h.T.Cleanup(func() { _ = session.Close() })
	return orchestrator{h, session, server}
}

func (o orchestrator) try(ctx context.Context, tool, arguments string) (text string, failed bool) {
	result, err := o.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return "protocol error", true
	}
	return result.Content[0].(*mcp.TextContent).Text, result.IsError
}

func (o orchestrator) call(tool, arguments string) string {
	o.T.Helper()
	text, failed := o.try(o.T.Context(), tool, arguments)
	if failed {
		o.T.Fatalf("%s %s: %s", tool, arguments, text)
	}
	return text
}

func (o orchestrator) refuses(tool, arguments, why string) {
	o.T.Helper()
	if text, failed := o.try(o.T.Context(), tool, arguments); !failed || !strings.Contains(text, why) {
		o.T.Errorf("%s %s gave %q, want a refusal with %q", tool, arguments, text, why)
	}
}

func (o orchestrator) wait(arguments string) waited {
	o.T.Helper()
	return testrig.Decode[waited](o.Home, o.call("wait_for_wake", arguments))
}

// drains checks the responses of all the wakes that are queued.
func (o orchestrator) drains(arguments, want string) {
	o.T.Helper()
	var got []string
	for range 10 {
		if next := o.wait(`{"timeout_seconds":0` + arguments + `}`); !next.TimedOut {
			got = append(got, next.Wake.Response)
			continue
		}
		break
	}
	if strings.Join(got, " ") != want {
		o.T.Fatalf("with {%s} came %q, want %q", arguments, got, want)
	}
}

// finish ends a turn of the agent that works in the folder of that name.
func finish(h *testrig.Home, agent, response string) {
	h.T.Helper()
	h.Hook(h.Event(agent, "Stop", testrig.Payload{"cwd": h.Root + "/" + agent, "prompt_id": response, "last_assistant_message": response}))
}
