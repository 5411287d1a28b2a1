package codex

import (
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/wakerelay/wakerelay/internal/program"
	"github.com/wakerelay/wakerelay/transcript"
)

// How far back a transcript is read: for a whole turn, and for what must be among the newest records.
const (
	turnReach = 64 << 20
	tailReach = 4 << 20
)

// The kinds of record. An item that has been completed has the item's own kind.
const (
	turnStarted   = "task_started"
	turnCompleted = "task_complete"
	turnAborted   = "turn_aborted"
	turnSettings  = "turn_context"
	tokenCount    = "token_count"
	userMessage   = "UserMessage"
	agentMessage  = "AgentMessage"
	proposedPlan  = "Plan"
	commandRun    = "CommandExecution"
	fileChange    = "FileChange"
)

// record is one line of a transcript, which Codex calls a rollout.
type record struct {
	kind string
	mark transcript.Mark
	body gjson.Result
}

// records yields the newest first. Of the messages that were sent to the model, which are most of the file, it gives only the kind.
func records(path string, reach int64) iter.Seq[record] {
	return func(yield func(record) bool) {
		for offset, line := range transcript.Backward(path, reach, "payload") {
			r := record{kind: gjson.GetBytes(line, "type").Str, mark: transcript.Mark{Offset: offset}}
			if r.kind == "event_msg" || r.kind == "response_item" {
				r.kind = gjson.GetBytes(line, "payload.type").Str
			}
			switch r.kind {
			case "", "world_state", "additional_tools", "session_meta", "token_usage_record", "thread_settings_applied":
				continue
			case "message", "reasoning":
			case "item_completed":
				r.body = gjson.GetBytes(line, "payload.item")
				r.kind, r.mark.ID = r.body.Get("type").Str, r.body.Get("id").Str
			default:
				r.body = gjson.GetBytes(line, "payload")
			}
			if r.mark.At = program.Plausible(gjson.GetBytes(line, "timestamp").Time()); !yield(r) {
				return
			}
		}
	}
}

// text is that of a message.
func (r record) text() string {
	var parts []string
	for _, part := range r.body.Get("content.#.text").Array() {
		parts = append(parts, part.Str)
	}
	return strings.Join(parts, "")
}

// isRequest is true for the model's own call of a tool. Most tools run inside a script, and are recorded as items when they end.
func (r record) isRequest() bool { return r.kind == "function_call" || r.kind == "custom_tool_call" }

func (r record) failed() bool {
	status := r.body.Get("status").Str
	return status == "failed" || status == "declined"
}

// toolUse describes a record of a tool that was used. The tool is empty for any other record.
func (r record) toolUse() (kind program.CallKind, tool, subject string) {
	switch r.kind {
	case commandRun:
		// Codex has no tool for reading, but says which commands only read.
		kind = program.CallRead
		if parsed := r.body.Get("parsed_cmd"); parsed.Get("#").Int() == 0 || parsed.Get(`#(type=="unknown")`).Exists() {
			kind = program.CallCommand
		}
		return kind, ToolShell, r.body.Get("command|@reverse|0").Str
	case fileChange:
		var paths []string
		for _, path := range r.body.Get("changes|@keys").Array() {
			paths = append(paths, path.Str)
		}
		return program.CallWrite, ToolPatch, strings.Join(paths, ", ")
	case "WebSearch", "ImageView":
		return program.CallRead, r.kind, r.body.Get("query").Str + r.body.Get("path").Str
	case "McpToolCall", "DynamicToolCall":
		return program.CallOther, r.body.Get("tool").Str, r.body.Get("arguments").Raw
	case "function_call":
		if name := r.body.Get("name").Str; name == ToolAsk || name == "spawn_agent" {
			return kindOf(name), name, r.body.Get("arguments").Str
		}
	}
	return program.CallOther, "", ""
}

// onlyAdds is true for a patch that does nothing but make files.
func (r record) onlyAdds() bool {
	return r.kind == fileChange && !r.failed() && !r.body.Get(`changes|@values|#(type!="add")`).Exists()
}
