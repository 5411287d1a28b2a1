// Package daemon answers and steers the conversations that Codex's shared daemon runs. They have no known pane to type into.
package daemon

import (
	"context"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/internal/program/codex/screen"
)

// Control implements program.Control.
type Control struct{}

// thread is one conversation, which Codex calls that, over an open connection.
type thread struct {
	*connection
	id     string
	status gjson.Result
}

// withThread refuses a conversation that the daemon has let go of, because to use it would load it again, unseen by anyone.
func withThread(ctx context.Context, client program.Observed, id string, use func(thread) error) error {
	c, err := connect(ctx, client.Control)
	if err != nil {
		return err
	}
	defer c.close()
	t := thread{connection: c, id: id}
	read, err := t.ask(ctx, "thread/read", "")
	if err != nil {
		return err
	}
	if t.status = read.Get("thread.status"); t.status.Get("type").Str == "notLoaded" {
		return errors.New("the conversation is no longer open in Codex")
	}
	return use(t)
}

// ask calls a method on this thread. Each further member starts with a comma.
func (t thread) ask(ctx context.Context, method, members string) (gjson.Result, error) {
	return t.call(ctx, method, `{"threadId":`+quoted(t.id)+members+`}`)
}

func (t thread) running() bool { return t.status.Get("type").Str == "active" }

func (t thread) waits() bool { return t.status.Get("activeFlags.#").Int() > 0 }

// submit joins a running turn, or else starts one.
func (t thread) submit(ctx context.Context, text, members string) error {
	_, err := t.ask(ctx, "turn/start", fmt.Sprintf(`,"input":[{"type":"text","text":%s}]%s`, quoted(text), members))
	return err
}

// WorksOn is false if the daemon cannot be reached.
func (Control) WorksOn(ctx context.Context, client program.Observed) (works bool) {
	_ = withThread(ctx, client, client.SessionID, func(t thread) error {
		works = t.running() && !t.waits()
		return nil
	})
	return works
}

// Submit refuses a slash command, which only the client in the terminal can run.
func (Control) Submit(ctx context.Context, client program.Observed, text string) error {
	if screen.IsCommand(text) {
		return errors.New("a command of Codex must be typed into its pane, which is known only with `codex --no-daemon`")
	}
	return withThread(ctx, client, client.SessionID, func(t thread) error { return t.submit(ctx, text, "") })
}

// Interrupt also dismisses the turn's dialog.
func (Control) Interrupt(ctx context.Context, client program.Observed) error {
	return withThread(ctx, client, client.SessionID, func(t thread) error {
		if !t.running() {
			return nil
		}
		turns, err := t.ask(ctx, "thread/turns/list", `,"limit":1,"sortDirection":"desc","itemsView":"notLoaded"`)
		if err == nil {
			_, err = t.ask(ctx, "turn/interrupt", `,"turnId":`+quoted(turns.Get("data.0.id").Str))
		}
		return err
	})
}
