package testrig

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// geminiScenes replace those of scenes.json that Gemini CLI has other tools for. A name with a space is a whole prompt:
// a refusal ends the turn, and its reason comes as the next prompt.
const geminiScenes = `{
"Use the out folder": [[{"type": "text", "text": "The build step is over."}]],
"plan": [[{"type": "tool_use", "name": "Write", "input": {"file_path": "split.md", "content": "# Split the parser\n\n1. Move the lexer\n2. Add tests\n"}}],
  [{"type": "tool_use", "name": "exit_plan_mode", "input": {"plan_filename": "split.md"}}], [{"type": "text", "text": "The plan step is over."}]],
"fail": [[{"type": "tool_use", "name": "Bash", "input": {"command": "rmdir no-such-place"}}], [{"type": "text", "text": "That folder does not exist."}]],
"subagent": [[{"type": "tool_use", "name": "invoke_agent", "input": {"agent_name": "generalist", "prompt": "play:child"}}], [{"type": "text", "text": "The subagent has finished."}]],
"child": [[{"type": "tool_use", "name": "Read", "input": {"file_path": "README.md"}}],
  [{"type": "tool_use", "name": "complete_task", "input": {"result": {"response": "I read the README."}}}]],
"auth-error": [{"status": 400, "error": {"code": 400, "status": "INVALID_ARGUMENT", "message": "API key not valid."}}],
"overloaded": [{"status": 503, "error": {"code": 503, "status": "UNAVAILABLE", "message": "The model is overloaded."}}],
"quota": [{"status": 429, "error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "The daily quota is used up.",
  "details": [{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": "RequestsPerDay"}]}]}}]
}`

// GeminiModel is a scripted Gemini API. It plays the same scenes as Model, with Gemini CLI's tools.
type GeminiModel struct{ *Model }

func newGeminiModel(h *Home) *GeminiModel {
	m := &GeminiModel{&Model{scenes: gjson.Parse(scenes).Map()}}
	maps.Copy(m.scenes, gjson.Parse(geminiScenes).Map())
	server := httptest.NewServer(m)
	h.T.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	m.URL = server.URL
	return m
}

func (m *GeminiModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	if strings.Contains(r.URL.Path, "countTokens") {
		fmt.Fprint(w, `{"totalTokens":100}`)
		return
	}
	step := m.next(gjson.ParseBytes(body))
	select {
	case <-time.After(time.Duration(step.Get("delay").Float() * float64(time.Second))):
	case <-r.Context().Done():
		return
	}
	switch status := step.Get("status"); {
	case status.Exists():
		w.WriteHeader(int(status.Int()))
		fmt.Fprintf(w, `{"error":%s}`, step.Get("error|@ugly").Raw)
	case strings.Contains(r.URL.Path, "streamGenerateContent"):
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: %s\n\n", geminiResponse(step))
	default:
		fmt.Fprint(w, geminiResponse(step))
	}
}

// next is the step that follows the model's messages since the last prompt.
func (m *GeminiModel) next(request gjson.Result) gjson.Result {
	if !request.Get("tools.0.functionDeclarations.0").Exists() {
		return say(`{"next_speaker":"user"}`) // a summary, or another request on the side
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	turns, prompt := 0, ""
	for _, content := range slices.Backward(request.Get("contents").Array()) {
		if content.Get("role").Str == "model" {
			turns++
			continue
		}
		m.heard = append(m.heard, allText(content))
		// The prompts of turns that were stopped come first in the same message.
		if texts := content.Get("parts.#.text").Array(); len(texts) > 0 {
			prompt = strings.TrimSpace(texts[len(texts)-1].Str)
			break
		}
	}
	steps := m.scenes[prompt].Array()
	if names := sceneName.FindAllStringSubmatch(prompt, -1); names != nil {
		steps = m.scenes[names[len(names)-1][1]].Array()
	}
	switch runes := []rune(prompt); {
	case turns >= len(steps):
		return say("Heard: " + string(runes[max(len(runes)-300, 0):]))
	case steps[turns].IsArray():
		return gjson.Parse(`{"blocks":` + steps[turns].Raw + `}`)
	}
	return steps[turns]
}

func geminiResponse(step gjson.Result) string {
	tools := map[string]string{"Bash": "run_shell_command", "Write": "write_file", "Read": "read_file", "AskUserQuestion": "ask_user"}
	var parts []string
	for _, block := range step.Get("blocks").Array() {
		switch name := block.Get("name").Str; block.Get("type").Str {
		case "tool_use":
			input := strings.ReplaceAll(block.Get("input|@ugly").Raw, `"multiSelect":`, `"type":"choice","multiSelect":`)
			parts = append(parts, fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, cmp.Or(tools[name], name), input))
		case "thinking":
			parts = append(parts, `{"thought":true,"text":`+block.Get("thinking").Raw+`}`)
		default:
			parts = append(parts, `{"text":`+block.Get("text").Raw+`}`)
		}
	}
	return fmt.Sprintf(`{"candidates":[{"finishReason":"STOP","content":{"role":"model","parts":[%s]}}],"usageMetadata":{"promptTokenCount":%d}}`,
		strings.Join(parts, ","), cmp.Or(step.Get("tokens").Int(), 20000))
}
