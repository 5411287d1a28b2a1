package focus_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/wakerelay/wakerelay/focus"
	"github.com/wakerelay/wakerelay/pane"
)

// The error says which step failed. Here no tmux server listens on the socket.
func ExamplePane() {
	ref := pane.Ref{Kind: pane.Tmux, Socket: "testdata/no-such-socket", ID: "%3"}
	if err := focus.Pane(context.Background(), ref); err != nil {
		step, _, _ := strings.Cut(err.Error(), ":")
		fmt.Println(step)
	}
	// Output: the agent's tmux server does not answer
}
