package mcpserver

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wakerelay/wakerelay/internal/fleet"
	"github.com/wakerelay/wakerelay/internal/fleet/control"
	"github.com/wakerelay/wakerelay/internal/frontend/client"
	"github.com/wakerelay/wakerelay/internal/text/plain"
)

// route is how the journal names these tools.
const route = "mcp"

// credit is the part of a tool's input that says who acts, and why.
type credit struct {
	As   string `json:"as,omitempty" jsonschema:"usually left out; the name that the journal gives you"`
	Note string `json:"note,omitempty" jsonschema:"why, for the user who reads the journal; the agent does not see it"`
}

type clientNameKey struct{}

func withClientName(ctx context.Context, request *mcp.CallToolRequest) context.Context {
	if params := request.Session.InitializeParams(); params != nil && params.ClientInfo != nil {
		return context.WithValue(ctx, clientNameKey{}, params.ClientInfo.Name)
	}
	return ctx
}

// credit names the caller as it asks to be named, or else as the agent that it is, or else as its client.
func (t tools) credit(ctx context.Context, given credit) (by, note string, err error) {
	actor := cmp.Or(given.As, os.Getenv(client.ActorVariable))
	if actor == "" {
		own, _ := t.client.OwnAgent(ctx) // The caller need not be an agent.
		clientName, _ := ctx.Value(clientNameKey{}).(string)
		actor = plain.Clip(plain.Line(cmp.Or(own.AgentID, clientName)), client.MaxActor)
	}
	return client.Credit(route, actor, given.Note)
}

// agentResult is what a call for several agents did to one of them.
type agentResult struct {
	Handle  string              `json:"handle"`
	Error   string              `json:"error,omitempty"`
	Outcome control.SendOutcome `json:"outcome,omitempty"`
	Reply   *told               `json:"reply,omitempty"`
	Acked   int                 `json:"acked,omitempty"`
}

func forEach(agents []fleet.Agent, act func(fleet.Agent) (agentResult, error)) (results []agentResult) {
	client.ForEach(agents, act, func(agent fleet.Agent, result agentResult, err error) {
		if result.Handle = agent.Handle; err != nil {
			result.Error = err.Error()
		}
		results = append(results, result)
	})
	slices.SortFunc(results, func(a, b agentResult) int { return strings.Compare(a.Handle, b.Handle) })
	return results
}
