package mcpserver

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestALongCallReportsProgressOnlyIfAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := mcp.NewServer(&mcp.Implementation{Name: "server"}, nil)
		add(server, "slow", "", mcp.ToolAnnotations{}, func(context.Context, struct{}) (confirmation, error) {
			time.Sleep(65 * time.Second)
			return confirmation{true}, nil
		})
		reported := make(chan float64, 100)
		client := mcp.NewClient(&mcp.Implementation{Name: "client"}, &mcp.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
				if request.Params.ProgressToken == "mine" {
					reported <- request.Params.Progress
				} else {
					t.Errorf("progress for the token %v", request.Params.ProgressToken)
				}
			},
		})
		serverEnd, clientEnd := mcp.NewInMemoryTransports()
		go func() { _ = server.Run(t.Context(), serverEnd) }()
		session, err := client.Connect(t.Context(), clientEnd, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		for _, meta := range []mcp.Meta{{"progressToken": "mine"}, nil} {
			if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "slow", Meta: meta}); err != nil {
				t.Fatal(err)
			}
		}
		var got []float64
		for synctest.Wait(); len(reported) > 0; {
			got = append(got, <-reported)
		}
		if !slices.Equal(got, []float64{20, 40, 60}) {
			t.Errorf("the progress was %v", got)
		}
	})
}
