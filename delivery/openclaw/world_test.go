//go:build unix

package openclaw_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// world is all that a gateway talks to: a scripted model, and a stand-in Telegram with the user in chat 42.
//
// The newest prompt picks the model's answer. "play:silent" gets NO_REPLY, "play:fail" an HTTP 400, "play:hang" nothing
// until the caller hangs up, and "play:block" a decision. Any other prompt is answered with "Heard " and its "play:" word.
type world struct {
	*httptest.Server
	fromUser chan string

	mutex  sync.Mutex
	events []string
}

func startWorld(t *testing.T) *world {
	w := &world{fromUser: make(chan string, 1)}
	w.Server = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		out.Header().Set("Content-Type", "application/json")
		switch {
		case strings.HasPrefix(r.URL.Path, "/bot"):
			fmt.Fprintf(out, `{"ok":true,"result":%s}`, w.telegram(path.Base(r.URL.Path), gjson.ParseBytes(body)))
		case len(body) > 0:
			w.model(out, r, gjson.ParseBytes(body))
		default: // a webhook's run first asks whether the model is up
			fmt.Fprint(out, `{"data":[{"id":"scripted"}]}`)
		}
	}))
	t.Cleanup(w.Close)
	return w
}

// note records an event, and numbers it.
func (w *world) note(event string) int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.events = append(w.events, event)
	return len(w.events)
}

// count is how many events start with kind ("prompt", "hangup" or "chat") and hold text.
func (w *world) count(kind, text string) int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return len(slices.DeleteFunc(slices.Clone(w.events), func(event string) bool {
		return !strings.HasPrefix(event, kind) || !strings.Contains(event, text)
	}))
}

func quoted(text string) []byte {
	encoded, _ := json.Marshal(text)
	return encoded
}

func (w *world) telegram(method string, request gjson.Result) string {
	const bot, user = `{"id":1,"is_bot":true,"first_name":"Bot","username":"test_bot"}`, `{"id":42,"is_bot":false,"first_name":"User"}`
	message := func(number int, from, text string) string {
		return fmt.Sprintf(`{"message_id":%d,"date":%d,"from":%s,"chat":{"id":42,"type":"private"},"text":%s}`, number, time.Now().Unix(), from, quoted(text))
	}
	switch method {
	case "getMe":
		return bot
	case "getWebhookInfo":
		return `{"url":""}`
	case "sendMessage", "editMessageText":
		text := request.Get("text").Str
		return message(w.note("chat "+request.Get("chat_id").String()+": "+text), bot, text)
	case "getUpdates":
		select {
		case text := <-w.fromUser:
			number := w.note("user: " + text)
			return fmt.Sprintf(`[{"update_id":%d,"message":%s}]`, number, message(number, user, text))
		case <-time.After(time.Second):
			return "[]"
		}
	}
	return "true"
}

func (w *world) model(out http.ResponseWriter, r *http.Request, request gjson.Result) {
	var prompt, scene string
	for _, message := range request.Get(`messages.#(role=="user")#.content`).Array() {
		// OpenClaw adds messages of its own after the prompt, and they name no scene.
		if text := message.String(); strings.Contains(text, "play:") && !strings.Contains(text[:min(len(text), 120)], "BEGIN_OPENCLAW_INTERNAL") {
			prompt, scene = text, text[strings.LastIndex(text, "play:")+len("play:"):]
		}
	}
	scene = scene[:strings.IndexFunc(scene+" ", func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') })]
	w.note("prompt: " + prompt)
	reply := "Heard " + scene
	switch kind, _, _ := strings.Cut(scene, "-"); kind {
	case "fail":
		http.Error(out, `{"error":{"message":"scripted failure"}}`, http.StatusBadRequest)
		return
	case "hang":
		<-r.Context().Done()
		w.note("hangup: " + scene)
		return
	case "silent":
		reply = "NO_REPLY"
	case "block":
		reply = "Not yet.\n" + `{"decision":"block","reason":"Go on"}`
	}
	out.Header().Set("Content-Type", "text/event-stream")
	for _, choice := range []string{fmt.Sprintf(`"delta":{"role":"assistant","content":%s}`, quoted(reply)), `"delta":{},"finish_reason":"stop"`} {
		fmt.Fprintf(out, "data: {\"id\":\"scripted\",\"choices\":[{\"index\":0,%s}]}\n\n", choice)
	}
	fmt.Fprint(out, "data: [DONE]\n\n")
}
