package testrig

import (
	"cmp"
	"crypto/rand"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

//go:embed scenes.json
var scenes string

// Model is a scripted Messages API. A prompt with "play:NAME" plays that scene, one step for each
// assistant turn, and any other prompt is answered with "Heard: " and its end.
// A step is a list of content blocks, or an object with blocks or status, headers and error, and maybe delay and tokens.
type Model struct {
	URL string
	// lastTextOnly is for a program that sends the prompts of failed turns again, before the new one.
	lastTextOnly bool

	// paused keeps every reply back while it is locked.
	paused sync.RWMutex

	mutex    sync.Mutex
	scenes   map[string]gjson.Result
	heard    []string
	released chan struct{}
}

// Model starts this user's scripted model on first use.
func (h *Home) Model() *Model {
	if h.model == nil {
		h.model = &Model{scenes: gjson.Parse(scenes).Map(), released: make(chan struct{}, 8)}
		server := httptest.NewServer(h.model)
		h.T.Cleanup(func() { server.CloseClientConnections(); server.Close() })
		h.model.URL = server.URL
	}
	return h.model
}

// Scene adds a scene, written as in scenes.json.
func (m *Model) Scene(name, steps string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.scenes[name] = gjson.Parse(steps)
}

// Hold adds a scene that says text only once release is called, each time that it is played.
func (m *Model) Hold(name, text string) (release func()) {
	m.Scene(name, `[{"held":true,"blocks":[{"type":"text","text":`+quoted(text)+`}]}]`)
	return func() { m.released <- struct{}{} }
}

// Heard is true once text was in a prompt, a tool result or a hook's feedback.
func (m *Model) Heard(text string) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.ContainsFunc(m.heard, func(said string) bool { return strings.Contains(said, text) })
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	request := gjson.ParseBytes(body)
	w.Header().Set("Content-Type", "application/json")
	if !strings.HasSuffix(r.URL.Path, "/messages") {
		fmt.Fprint(w, `{"input_tokens":100}`)
		return
	}
	m.paused.RLock()
	step := m.step(request)
	m.paused.RUnlock()
	var released chan struct{}
	delay := time.Duration(step.Get("delay").Float() * float64(time.Second))
	if step.Get("held").Bool() {
		released, delay = m.released, time.Hour
	}
	select {
	case <-released:
	case <-time.After(delay):
	case <-r.Context().Done():
		return
	}
	if status := step.Get("status"); status.Exists() {
		for name, value := range step.Get("headers").Map() {
			w.Header().Set(name, value.String())
		}
		w.WriteHeader(int(status.Int()))
		fmt.Fprintf(w, `{"type":"error","error":%s}`, step.Get("error").Raw)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	stream(w, step, request.Get("model").String())
}

var (
	sceneName = regexp.MustCompile(`play:([\w-]+)`)
	planFile  = regexp.MustCompile(`/[\w/.-]*/plans/[\w-]+\.md`)
)

func (m *Model) step(request gjson.Result) gjson.Result {
	if request.Get("tools.#").Int() == 0 {
		return say("ok") // a title, or another request on the side
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	messages := request.Get("messages")
	turns, prompt := 0, ""
	for _, message := range slices.Backward(messages.Array()) {
		if message.Get("role").Str == "assistant" {
			turns++
			continue
		}
		if turns == 0 {
			m.heard = append(m.heard, allText(message))
		}
		if message.Get("role").Str == "user" {
			content := message.Get("content")
			if m.lastTextOnly && content.IsArray() {
				content = content.Get("#.text|@reverse|0")
			}
			if prompt = typedText(content); prompt != "" {
				break
			}
		}
	}
	var steps []gjson.Result
	if names := sceneName.FindAllStringSubmatch(prompt, -1); names != nil {
		steps = m.scenes[names[len(names)-1][1]].Array()
	}
	if turns >= len(steps) {
		runes := []rune(prompt)
		return say("Heard: " + string(runes[max(len(runes)-300, 0):]))
	}
	step := steps[turns].Raw
	if plans := planFile.FindAllString(messages.Raw, -1); plans != nil {
		step = strings.ReplaceAll(step, "{plan_file}", plans[len(plans)-1])
	}
	if steps[turns].IsArray() {
		step = `{"blocks":` + step + `}`
	}
	return gjson.Parse(step)
}

func allText(value gjson.Result) string {
	if value.Type != gjson.JSON {
		return value.Str + "\n"
	}
	var text strings.Builder
	value.ForEach(func(_, inner gjson.Result) bool {
		text.WriteString(allText(inner))
		return true
	})
	return text.String()
}

// typedText leaves out tool results and the client's reminders.
func typedText(content gjson.Result) string {
	blocks := []gjson.Result{content}
	if content.IsArray() {
		blocks = content.Get("#.text").Array()
	}
	var texts []string
	for _, block := range blocks {
		if !strings.HasPrefix(block.Str, "<system-reminder>") {
			texts = append(texts, block.Str)
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}

func quoted(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func say(text string) gjson.Result {
	return gjson.Parse(`{"blocks":[{"type":"text","text":` + quoted(text) + `}]}`)
}

func stream(out io.Writer, step gjson.Result, model string) {
	send := func(kind, fields string) {
		fmt.Fprintf(out, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fields)
	}
	usage := fmt.Sprintf(`"usage":{"input_tokens":12,"cache_creation_input_tokens":300,"cache_read_input_tokens":%d,"output_tokens":40}`,
		cmp.Or(step.Get("tokens").Int(), 20000))
	send("message_start", fmt.Sprintf(`,"message":{"id":"msg_%s","type":"message","role":"assistant","model":%q,"content":[],"stop_reason":null,%s}`,
		rand.Text(), model, usage))
	reason := ""
	for index, block := range step.Get("blocks").Array() {
		var start string
		var deltas []string
		reason = "end_turn"
		switch block.Get("type").Str {
		case "tool_use":
			reason = "tool_use"
			start = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%s,"input":{}}`, rand.Text(), block.Get("name").Raw)
			deltas = []string{`"input_json_delta","partial_json":` + quoted(block.Get("input").Raw)}
		case "thinking":
			start = `{"type":"thinking","thinking":"","signature":""}`
			deltas = []string{`"thinking_delta","thinking":` + block.Get("thinking").Raw, `"signature_delta","signature":"c2lnbmVk"`}
		default:
			start = `{"type":"text","text":""}`
			deltas = []string{`"text_delta","text":` + block.Get("text").Raw}
		}
		at := fmt.Sprintf(`,"index":%d`, index)
		send("content_block_start", at+`,"content_block":`+start)
		for _, delta := range deltas {
			send("content_block_delta", at+`,"delta":{"type":`+delta+`}`)
		}
		send("content_block_stop", at)
	}
	send("message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%q},%s`, reason, usage))
	send("message_stop", "")
}
