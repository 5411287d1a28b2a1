package remotetest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/wakerelay/wakerelay/delivery"
	"github.com/wakerelay/wakerelay/wake"
)

// Credential is part of every url and token that a Subject is given.
const Credential = "Zq7credential"

// Subject is a destination that is ready to deliver, and the service behind it.
type Subject struct {
	delivery.Destination
	Setup  delivery.Setup
	Server *Server
	// Timeout is what the service needs, where that is more than the usual 10 s.
	Timeout time.Duration
}

// Open makes a Subject, with more keys in its table.
type Open func(t *testing.T, keys string) Subject

// Contract is what every remote destination must do. A service's stand-in refuses what
// is too long, and fails the test on a ping or on markup.
func Contract(t *testing.T, open Open) {
	t.Run("statuses", func(t *testing.T) { statuses(t, open) })
	t.Run("network", func(t *testing.T) { network(t, open) })
	t.Run("hostile text", func(t *testing.T) { hostileText(t, open(t, "")) })
	t.Run("secrets in wakes", func(t *testing.T) { secretsInWakes(t, open(t, "")) })
	t.Run("minimal detail", func(t *testing.T) { minimalDetail(t, open(t, `detail = "minimal"`)) })
}

func (s Subject) revealsNothing(t *testing.T, result delivery.Result) {
	t.Helper()
	for _, private := range []string{Credential, Phone[1:], "127.0.0.1"} {
		if shown := result.Detail + Logged(s.Setup); strings.Contains(shown, private) {
			t.Errorf("%q is shown in %q", private, shown)
		}
	}
}

func statuses(t *testing.T, open Open) {
	const then, later = "Mon, 01 Jan 2024 10:00:00 GMT", "Mon, 01 Jan 2024 10:01:30 GMT"
	echo := fmt.Sprintf(`{"message":%[1]q,"error":%[1]q,"description":%[1]q,"msg":%[1]q}`, Credential+" "+Phone)
	type row struct {
		status  int
		body    string
		headers []string
		want    delivery.Outcome
		wait    time.Duration
	}
	rows := []row{
		{429, echo, []string{"Retry-After", "7"}, delivery.Again, 7 * time.Second},
		{503, echo, []string{"Retry-After", later, "Date", then}, delivery.Again, 90 * time.Second},
		{429, `{"retry_after":1.5}`, []string{"Retry-After", "1"}, delivery.Again, 1500 * time.Millisecond},
		{429, `{"parameters":{"retry_after":12}}`, nil, delivery.Again, 12 * time.Second},
		{429, echo, []string{"Retry-After", "soon"}, delivery.Again, 0},
		{500, echo, nil, delivery.Again, 0},
		{502, "<html>" + Credential, nil, delivery.Again, 0},
	}
	for _, status := range []int{301, 302, 307, 308, 400, 401, 403, 404, 408, 410, 413, 422} {
		rows = append(rows, row{status, echo, []string{"Location", "/elsewhere"}, delivery.Refused, 0})
	}
	for _, row := range rows {
		s := open(t, "")
		s.Server.Break(Answering(row.status, row.body, row.headers...))
		result := s.Deliver(t.Context(), delivery.Message{Wake: Done("Finished.")})
		if result.Outcome != row.want || result.RetryAfter != row.wait || result.Detail == "" {
			t.Errorf("%+v gave %+v", row, result)
		}
		if s.Server.Last().Path == "/elsewhere" {
			t.Errorf("followed a %d", row.status)
		}
		s.revealsNothing(t, result)
	}
}

func network(t *testing.T, open Open) {
	s := open(t, "")
	if timeout := s.Traits().Timeout; timeout != cmp.Or(s.Timeout, 10*time.Second) {
		t.Errorf("the timeout is %s", timeout)
	}
	s.Server.Break(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
	s.revealsNothing(t, Deliver(t, s, Done("Finished."), delivery.Again))

	s = open(t, "")
	s.Server.Break(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	result := s.Deliver(ctx, delivery.Message{Wake: Done("Finished.")})
	if result.Outcome != delivery.Again || result.Detail != "timed out" {
		t.Errorf("a silent service gave %+v", result)
	}
}

// everywhere puts text into each part of a wake that can reach a service.
func everywhere(text string) []wake.Wake {
	busy := Done(text)
	busy.PaneDelta = strings.Split(text, "\n")
	busy.BackgroundTasks = []wake.BackgroundTask{{Description: text}}
	busy.Answers = []wake.Answer{{Question: text, Answer: text}}
	busy.Task, busy.Conversation = text, &wake.Conversation{Entries: []wake.Entry{{Kind: wake.EntryPrompt, Text: text}}}
	asking := Permission(text)
	asking.Prompt.Always = []wake.Grant{{Rule: text, Scope: wake.ScopeSession}}
	failed := Said(wake.StatusToolFailure, text)
	failed.Tool = &wake.Tool{Name: "Bash", Summary: text, Outcome: wake.ToolFailed}
	short := string([]rune(text)[:min(len([]rune(text)), 200)])
	named := Question("Which?", short, "Other")
	named.Session.Label, named.Session.GitBranch, named.Session.Cwd = short, short, "/srv/"+short
	named.Session.AgentID = short
	return []wake.Wake{Done(text), busy, failed, named, Said(wake.StatusNotice, text), Question(short, "A", "B"), asking, Plan(text)}
}

func hostileText(t *testing.T, s Subject) {
	for _, text := range []string{
		`<!channel> <@U123> @everyone <@&42> <at user_id="all">x</at> <https://example.com|click> /start`,
		"*b* _i_ ~s~ ||x|| `c` ```\n# h\n> q\n- l\n1. n\n[a](https://example.com) </pre></code><b>&amp; \\",
		"\"}],\"x\":\"\r\nX-Injected: 1\x00\x1b[31m\u202e\xff&To=1 {{.Token}} %s",
		strings.Repeat("<&*😀\"", 40_000),
		strings.Repeat("한", 1500),
	} {
		wakes := everywhere(text)
		for _, w := range wakes {
			Deliver(t, s, w, delivery.Done)
		}
		digest := delivery.Message{Wake: Done(text), Earlier: everywhere(text)}
		if result := s.Deliver(t.Context(), digest); result.Outcome != delivery.Done {
			t.Errorf("a digest gave %+v", result)
		}
	}
}

func (s Subject) sent() string {
	var all strings.Builder
	for _, request := range s.Server.Requests() {
		form, _ := url.QueryUnescape(request.Body)
		all.WriteString(request.Body + form)
	}
	return all.String()
}

func secretsInWakes(t *testing.T, s Subject) {
	const mark = "R4k9"
	key := "ghp" + "_" + strings.Repeat(mark, 9)
	for _, text := range []string{
		key,
		strings.Repeat("word ", 26) + key, // a summary is cut inside this key
		key[:10] + "\x1b[1m" + key[10:],
		"psql postgres://app:" + mark + "pw@db/shop",
		"-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat(strings.Repeat(mark, 16)+"\n", 2) + "-----END " + "PRIVATE KEY-----",
	} {
		for _, w := range everywhere(text) {
			Deliver(t, s, w, delivery.Done)
		}
		s.Deliver(t.Context(), delivery.Message{Wake: Done("Finished."), Earlier: everywhere(text)})
		if sent := s.sent(); strings.Contains(sent, mark) || !strings.Contains(sent, "secret") {
			t.Fatalf("%q was not masked in %s", text, sent)
		}
	}
}

func minimalDetail(t *testing.T, s Subject) {
	for _, w := range everywhere("confidential") {
		w.Session.Label = "warden"
		Deliver(t, s, w, delivery.Done)
	}
	sent := s.sent()
	for _, private := range []string{"confidential", "shop", "trunk", "Bash"} {
		if strings.Contains(sent, private) {
			t.Errorf("%q is in %s", private, sent)
		}
	}
	if !strings.Contains(sent, "warden") {
		t.Errorf("the label is not in %s", sent)
	}
}
