package webhook

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	rt "github.com/wakerelay/wakerelay/internal/testing/remotetest"
)

// service judges a request by the published rules. It fails the test on what the real one would ping or format.
type service func(t *testing.T, r rt.Request) (status int, body string)

func (s service) serve(t *testing.T) *rt.Server {
	return rt.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		status, body := s(t, rt.Read(r))
		rt.Reply(w, status, body)
	})
}

func isJSON(r rt.Request) bool {
	return r.Method == http.MethodPost && r.Header.Get("Content-Type") == "application/json" && json.Valid([]byte(r.Body))
}

func fakeSlack(t *testing.T, r rt.Request) (int, string) {
	if !isJSON(r) || r.Get("text").Str == "" {
		return 400, "invalid_payload"
	}
	if strings.ContainsAny(r.Body, "<>") || r.Get("mrkdwn").Type != gjson.False {
		t.Errorf("markup in %s", r.Body)
	}
	for _, text := range r.Get("blocks.#.text").Array() {
		if size := rt.Units(text.Get("text").Str); size == 0 || size > 3000 || text.Get("type").Str != "plain_text" {
			return 400, "invalid_blocks"
		}
	}
	return 200, "ok"
}

func fakeDiscord(t *testing.T, r rt.Request) (int, string) {
	content := r.Get("content").Str
	switch {
	case !strings.HasPrefix(r.Header.Get("User-Agent"), "DiscordBot ("):
		return 403, "error code: 1010"
	case !isJSON(r) || content == "" || rt.Units(content) > 2000:
		return 400, `{"code":50035}`
	}
	live := strings.Replace(regexp.MustCompile(`\\.`).ReplaceAllString(content, ""), "**", "", 2)
	if strings.ContainsAny(live, "\\*_~|`<>@#[") || regexp.MustCompile(`(?m)^(\d+\.|-) |://`).MatchString(live) ||
		r.Get("allowed_mentions.parse").Raw != "[]" || !strings.Contains(r.Query, "wait=true") {
		t.Errorf("markup or a ping in %s", r.Body)
	}
	return 200, `{"id":"1"}`
}

func fakeLark(t *testing.T, r rt.Request) (int, string) {
	if !isJSON(r) || len(r.Body) > 20<<10 || r.Get("msg_type").Str != "interactive" || r.Get("card.elements.0.text.content").Str == "" {
		return 400, `{"code":9499}`
	}
	if strings.Contains(r.Body, "<at") || r.Get("card.elements.0.text.tag").Str != "plain_text" {
		t.Errorf("markup or a ping in %s", r.Body)
	}
	stamp := r.Get("timestamp")
	if time.Since(time.Unix(stamp.Int(), 0)).Abs() > time.Hour || r.Get("sign").Str != larkSignature(stamp.Str, rt.Credential) {
		return 200, `{"code":19021,"msg":"sign match fail"}`
	}
	return 200, `{"code":0}`
}

// larkNearItsLimit fails every other message with the internal error, inside HTTP 200.
func larkNearItsLimit() service {
	var messages atomic.Int32
	return func(t *testing.T, r rt.Request) (int, string) {
		if messages.Add(1)%2 == 1 {
			return 200, `{"code":2200,"msg":"internal error"}`
		}
		return fakeLark(t, r)
	}
}

func fakeOpenClaw(_ *testing.T, r rt.Request) (int, string) {
	switch {
	case r.Path != "/hooks/agent":
		return 404, "Not Found"
	case r.Header.Get("Authorization") != "Bearer "+rt.Credential:
		return 401, "Unauthorized"
	case len(r.Body) > 256<<10:
		return 413, "payload too large"
	case !isJSON(r) || r.Get("message").Str == "" || r.Get("channel").Exists() != r.Get("to").Exists():
		return 400, `{"ok":false}`
	}
	return 200, `{"ok":true,"runId":"1"}`
}

func fakeCustom(*testing.T, rt.Request) (int, string) { return 204, "" }

const (
	botToken = "1234:" + rt.Credential
	chat     = -100200
)

// bot is Telegram, with the updates that no poll has confirmed.
type bot struct {
	*rt.Server
	mutex             sync.Mutex
	updates           []string
	lastID, lastReply int
}

func startBot(t *testing.T) *bot {
	b := &bot{}
	b.Server = service(b.answer).serve(t)
	return b
}

var onlyCode = regexp.MustCompile(`^<code>[^<>]+</code>(\n<pre>[^<>]+</pre>)?(\nReply to this message[\w .]+)?$`)

func (b *bot) answer(t *testing.T, r rt.Request) (int, string) {
	const bad = `{"ok":false,"error_code":400}`
	b.mutex.Lock()
	defer b.mutex.Unlock()
	method, known := strings.CutPrefix(r.Path, "/bot"+botToken+"/")
	switch text := r.Get("text").Str; {
	case !known || !isJSON(r):
		return 401, `{"ok":false,"error_code":401}`
	case method == "getUpdates":
		b.updates = slices.DeleteFunc(b.updates, func(update string) bool { return gjson.Get(update, "update_id").Int() < r.Get("offset").Int() })
		return 200, `{"ok":true,"result":[` + strings.Join(b.updates, ",") + `]}`
	case method == "answerCallbackQuery" && (rt.Units(text) > 200 || r.Get("callback_query_id").Str == "old"):
		return 400, bad
	case method == "sendMessage":
		if !onlyCode.MatchString(text) || r.Get("parse_mode").Str != "HTML" {
			t.Errorf("live text in %s", r.Body)
		}
		shown := html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(text, ""))
		tooLong := func(data gjson.Result) bool { return len(data.Str) > 64 }
		if r.Get("chat_id").Int() != chat || rt.Units(shown) > 4096 || slices.ContainsFunc(r.Get("reply_markup.inline_keyboard.#.0.callback_data").Array(), tooLong) {
			return 400, bad
		}
		b.lastReply++
		return 200, fmt.Sprintf(`{"ok":true,"result":{"message_id":%d,"chat":{"id":%d}}}`, b.lastReply, chat)
	}
	return 200, `{"ok":true,"result":true}`
}

func (b *bot) push(format string, args ...any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.lastID++
	b.updates = append(b.updates, fmt.Sprintf(`{"update_id":%d,%s}`, b.lastID, fmt.Sprintf(format, args...)))
}

func (b *bot) press(id string, user int, data string) {
	b.push(`"callback_query":{"id":%q,"from":{"id":%d},"data":%q}`, id, user, data)
}

func (b *bot) reply(user, inChat, to int, text string) {
	b.push(`"message":{"message_id":900,"from":{"id":%d},"chat":{"id":%d},"text":%q,"reply_to_message":{"message_id":%d}}`, user, inChat, text, to)
}

// await returns the calls of a method once there are count.
func (b *bot) await(t *testing.T, method string, count int) []rt.Request {
	t.Helper()
	return rt.Await(t, count, func() []rt.Request {
		return slices.DeleteFunc(b.Requests(), func(r rt.Request) bool { return !strings.HasSuffix(r.Path, "/"+method) })
	})
}
