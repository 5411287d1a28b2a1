package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

// connection speaks JSON-RPC with the daemon, one call at a time.
type connection struct {
	socket *websocket.Conn
	calls  int64
	// requests are those that the daemon has made of its clients, such as for an approval.
	requests []gjson.Result
}

// message is a call, a notification or a reply. The last two fields hold JSON.
type message struct {
	ID     json.RawMessage `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params json.RawMessage `json:"params,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
}

// connect needs a close afterwards, unless it fails.
func connect(ctx context.Context, path string) (*connection, error) {
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}}
	socket, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}}) //nolint:bodyclose // The socket owns the body.
	if err != nil {
		return nil, fmt.Errorf("reaching Codex's daemon: %w", err)
	}
	socket.SetReadLimit(64 << 20)
	c := &connection{socket: socket}
	if _, err = c.call(ctx, "initialize", `{"clientInfo":{"name":"wakerelay","version":"1"},"capabilities":{"experimentalApi":true}}`); err == nil {
		err = c.send(ctx, message{Method: "initialized"})
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *connection) close() { _ = c.socket.CloseNow() }

func (c *connection) send(ctx context.Context, m message) error {
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return c.socket.Write(ctx, websocket.MessageText, data)
}

// await reads up to the first message that fits.
func (c *connection) await(ctx context.Context, fits func(gjson.Result) bool) (gjson.Result, error) {
	for {
		_, data, err := c.socket.Read(ctx)
		if err != nil {
			return gjson.Result{}, fmt.Errorf("waiting for Codex's daemon: %w", err)
		}
		m := gjson.ParseBytes(data)
		if m.Get("method").Exists() && m.Get("id").Exists() {
			c.requests = append(c.requests, m)
		}
		if fits(m) {
			return m, nil
		}
	}
}

func (c *connection) call(ctx context.Context, method, params string) (gjson.Result, error) {
	c.calls++
	if err := c.send(ctx, message{ID: fmt.Append(nil, c.calls), Method: method, Params: []byte(params)}); err != nil {
		return gjson.Result{}, err
	}
	reply, err := c.await(ctx, func(m gjson.Result) bool { return !m.Get("method").Exists() && m.Get("id").Int() == c.calls })
	if err == nil && reply.Get("error").Exists() {
		err = fmt.Errorf("%s was refused by Codex's daemon: %s", method, reply.Get("error.message").Str)
	}
	return reply.Get("result"), err
}

// quoted is text as a JSON string.
func quoted(text string) string { return string(gjson.AppendJSONString(nil, text)) }
