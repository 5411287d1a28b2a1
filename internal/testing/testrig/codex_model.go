package testrig

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// codexScenes replace those of scenes.json that Codex has other tools for. A name with a space is a whole prompt:
// in Codex a refusal ends the turn, and its reason comes as the next prompt.
const codexScenes = `{
"plan": [[{"type": "text", "text": "Here is the plan.\n\n<proposed_plan>\n# Split the parser\n\n1. Move the lexer\n2. Add tests\n</proposed_plan>"}]],
"Add a step for docs": [[{"type": "text", "text": "The plan step is over."}]],
"Use the out folder": [[{"type": "text", "text": "The build step is over."}]],
"subagent": [[{"type": "tool_use", "name": "spawn_agent", "namespace": "collaboration", "input": {"task_name": "look", "message": "play:review", "fork_turns": "none"}}],
  [{"type": "tool_use", "name": "wait_agent", "namespace": "collaboration", "input": {}}], [{"type": "text", "text": "The subagent has finished."}]],
"subagent-permission": [[{"type": "tool_use", "name": "spawn_agent", "namespace": "collaboration", "input": {"task_name": "build", "message": "play:permission", "fork_turns": "none"}}],
  [{"type": "text", "text": "The subagent was started."}]],
"ask-aside": [[{"type": "tool_use", "name": "request_user_input_async", "input": {"questions": [{"title": "Which database?", "options": ["Postgres", "SQLite"]}]}}],
  [{"type": "text", "text": "I will go on once you choose."}]],
"secret-file": [[{"type": "tool_use", "name": "Write", "input": {"file_path": "key.txt", "content": "token = ghp_` + `R4k9Zq2LmX7vB1nT8cW3yH6dJ0sF5gA9eP2u\n"}}], [{"type": "text", "text": "The secret step is over."}]],
"usage-limit": [{"status": 429, "error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": 4102444800, "message": "The usage limit has been reached"}}]
}`

// CodexModel is a scripted Responses API. It plays the same scenes as Model, with Codex's tools.
type CodexModel struct{ *Model }

func newCodexModel(h *Home) *CodexModel {
	m := &CodexModel{&Model{scenes: gjson.Parse(scenes).Map()}}
	maps.Copy(m.scenes, gjson.Parse(codexScenes).Map())
	server := httptest.NewServer(m)
	h.T.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	m.URL = server.URL
	return m
}

func (m *CodexModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/v1/responses" {
		http.NotFound(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	step := m.next(gjson.ParseBytes(body))
	select {
	case <-time.After(time.Duration(step.Get("delay").Float() * float64(time.Second))):
	case <-r.Context().Done():
		return
	}
	if status := step.Get("status"); status.Exists() {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(int(status.Int()))
		fmt.Fprintf(w, `{"error":%s}`, step.Get("error").Raw)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	streamResponse(w, step)
}

// next is the step that follows the calls made since the last prompt.
func (m *CodexModel) next(request gjson.Result) gjson.Result {
	if request.Get("text.format").Exists() {
		return say(`{"title":"Scripted session"}`)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	calls, prompt := 0, ""
	for _, item := range slices.Backward(request.Get("input").Array()) {
		if kind := item.Get("type").Str; kind == "function_call" || kind == "custom_tool_call" {
			calls++
		} else if calls == 0 {
			m.heard = append(m.heard, allText(item))
		}
		if prompt = promptIn(item); prompt != "" {
			break
		}
	}
	name := ""
	if names := sceneName.FindAllStringSubmatch(prompt, -1); names != nil {
		name = names[len(names)-1][1]
	} else if strings.Contains(prompt, " ") {
		name = prompt
	}
	switch steps, runes := m.scenes[name].Array(), []rune(prompt); {
	case calls >= len(steps):
		return say("Heard: " + string(runes[max(len(runes)-300, 0):]))
	case steps[calls].IsArray():
		return gjson.Parse(`{"blocks":` + steps[calls].Raw + `}`)
	default:
		return steps[calls]
	}
}

// promptIn is the text of a prompt or of a subagent's task, without the context that Codex adds.
func promptIn(item gjson.Result) string {
	text := allText(item.Get("content.#.text"))
	if item.Get("type").Str == "agent_message" {
		return sceneName.FindString(allText(item))
	}
	if item.Get("role").Str != "user" || strings.HasPrefix(text, "<environment_context") || strings.HasPrefix(text, "<turn_aborted") {
		return ""
	}
	return strings.TrimSpace(text)
}

func streamResponse(out io.Writer, step gjson.Result) {
	send := func(kind, fields string) {
		fmt.Fprintf(out, "event: %s\ndata: {\"type\":%q,%s}\n\n", kind, kind, fields)
	}
	id, tokens := rand.Text(), cmp.Or(step.Get("tokens").Int(), 20000)
	send("response.created", `"response":{"id":"resp_`+id+`"}`)
	blocks := step.Get("blocks").Array()
	for i, block := range blocks {
		switch block.Get("type").Str {
		case "tool_use":
			send("response.output_item.done", `"item":`+codexCall(block))
		case "text":
			phase := map[bool]string{true: "final_answer", false: "commentary"}[i == len(blocks)-1]
			item := fmt.Sprintf(`"item":{"type":"message","id":"msg_%s","role":"assistant","phase":%q,"content":`, rand.Text(), phase)
			send("response.output_item.added", item+`[]}`)
			send("response.output_text.delta", `"delta":`+block.Get("text").Raw)
			send("response.output_item.done", item+`[{"type":"output_text","text":`+block.Get("text").Raw+`}]}`)
		}
	}
	send("response.completed", fmt.Sprintf(`"response":{"id":"resp_%s","usage":{"input_tokens":%d,"output_tokens":40,"total_tokens":%d}}`, id, tokens, tokens+40))
}

// codexCall translates a scene's tool call. The model reaches the shell and the editor only from a script.
func codexCall(block gjson.Result) string {
	name, input := block.Get("name").Str, block.Get("input")
	id, arguments := rand.Text(), input.Raw
	script := func(tool, argument string) string {
		return fmt.Sprintf(`{"type":"custom_tool_call","id":"ctc_%s","call_id":"call_%[1]s","name":"exec","input":%s}`, id, quoted("text(await tools."+tool+"("+argument+"))"))
	}
	switch name {
	case "Bash":
		asks := `,"sandbox_permissions":"require_escalated","justification":` + input.Get("description").Raw
		if strings.HasPrefix(input.Get("command").Str, "echo") {
			asks = ""
		}
		return script("exec_command", `{"cmd":`+input.Get("command").Raw+asks+`}`)
	case "Read":
		return script("exec_command", `{"cmd":`+quoted("cat "+input.Get("file_path").Str)+`}`)
	case "Write":
		return script("apply_patch", quoted("*** Begin Patch\n*** Add File: "+input.Get("file_path").Str+"\n+"+input.Get("content").Str+"*** End Patch"))
	case "AskUserQuestion":
		name = "request_user_input"
		for i := range input.Get("questions").Array() {
			arguments, _ = sjson.Set(arguments, fmt.Sprintf("questions.%d.id", i), fmt.Sprint("q", i))
			arguments, _ = sjson.Delete(arguments, fmt.Sprintf("questions.%d.multiSelect", i))
		}
	}
	return fmt.Sprintf(`{"type":"function_call","id":"fc_%s","call_id":"call_%[1]s","name":%q,"namespace":%s,"arguments":%s}`,
		id, name, cmp.Or(block.Get("namespace").Raw, "null"), quoted(arguments))
}
