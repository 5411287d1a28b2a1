package remotetest

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/testing/testrig"
)

// Ntfy is a real ntfy server, and a phone that is subscribed to it.
type Ntfy struct {
	*Server
	t     testing.TB
	proxy http.HandlerFunc
	// Token is the phone's, on a server with accounts.
	Token string
}

// StartNtfy runs ntfy on a private socket, behind a Server. Settings are its NTFY_ variables.
func StartNtfy(t testing.TB, settings ...string) *Ntfy {
	t.Helper()
	program := testrig.Need(t, "ntfy")
	dir, err := os.MkdirTemp("/tmp", "ntfy") // short enough for a socket
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "socket")
	Must(t, os.WriteFile(filepath.Join(dir, "server.yml"), nil, 0o600))
	serve := exec.Command(program, "serve", "--config", "server.yml", "--listen-http", "-", "--listen-unix", socket)
	serve.Dir, serve.Env = dir, append([]string{"HOME=" + dir, "NTFY_VISITOR_REQUEST_LIMIT_BURST=100000"}, settings...)
	Must(t, serve.Start())
	t.Cleanup(func() { _ = serve.Process.Kill(); _ = serve.Wait() })

	dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }
	testrig.Eventually(t, "ntfy to listen", func() bool {
		connection, err := dial(t.Context(), "", "")
		return err == nil && connection.Close() == nil
	})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "localhost"})
	proxy.Transport, proxy.ErrorLog = &http.Transport{DialContext: dial}, log.New(io.Discard, "", 0)
	return &Ntfy{Server: Serve(t, proxy.ServeHTTP), t: t, proxy: proxy.ServeHTTP}
}

// Another is a second Server before the same ntfy.
func (n *Ntfy) Another(t testing.TB) *Server { return Serve(t, n.proxy) }

func (n *Ntfy) do(method, address, body, authorization string) string {
	n.t.Helper()
	request, err := http.NewRequest(method, address, strings.NewReader(body))
	Must(n.t, err)
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	response, err := http.DefaultClient.Do(request)
	Must(n.t, err)
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		n.t.Fatalf("ntfy answered %s", answer)
	}
	return string(answer)
}

// Events lists a topic's events of one kind, such as "message".
func (n *Ntfy) Events(topic, kind string) (events []gjson.Result) {
	n.t.Helper()
	authorization := ""
	if n.Token != "" {
		authorization = "Bearer " + n.Token
	}
	for line := range strings.Lines(n.do(http.MethodGet, n.URL+"/"+topic+"/json?poll=1", "", authorization)) {
		if event := gjson.Parse(line); event.Get("event").Str == kind {
			events = append(events, event)
		}
	}
	return events
}

// Await waits for a topic's nth message, from 1.
func (n *Ntfy) Await(topic string, nth int) gjson.Result {
	n.t.Helper()
	return Await(n.t, nth, func() []gjson.Result { return n.Events(topic, "message") })[nth-1]
}

// Post publishes as anyone could.
func (n *Ntfy) Post(topic, body string) { n.do(http.MethodPost, n.URL+"/"+topic, body, "") }

// Press does what the app does for a message's button.
func (n *Ntfy) Press(message gjson.Result, label string) {
	n.t.Helper()
	action := message.Get(`actions.#(label=="` + label + `")`)
	if action.Get("action").Str != "http" || !strings.HasPrefix(action.Get("url").Str, n.URL+"/") {
		n.t.Fatalf("no button %q for this server in %s", label, message.Raw)
	}
	n.do(http.MethodPost, action.Get("url").Str, action.Get("body").Str, action.Get("headers.Authorization").Str)
}
